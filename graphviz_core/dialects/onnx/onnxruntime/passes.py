"""What each of ONNX Runtime's passes is for, and how to turn it off."""

import re
from collections.abc import Sequence

from graphviz_core.ir.recordings import RealPass

LOADING = "loading"  # our name for what happens with every pass turned off

# The rules of the passes that are bundles, each with the ops that a model must have for it to apply.
BUNDLES = {
    "Level1_RuleBasedTransformer": {
        "EliminateIdentity": ("Identity", "Removes an Identity."),
        "EliminateSlice": ("Slice", "Removes a Slice that keeps everything."),
        "UnsqueezeElimination": (
            "Unsqueeze",
            "Puts the new axes of an Unsqueeze into the constant that it reads.",
        ),
        "EliminateDropout": ("Dropout", "Removes a Dropout, which does nothing outside training."),
        "ExpandElimination": ("Expand", "Removes an Expand to the shape that its input has."),
        "CastElimination": ("Cast", "Removes a Cast to the type that its input has."),
        "PreShapeNodeElimination": ("Cast", "Removes a Cast of which only the shape is read."),
        "NoopElimination": ("Add Sub Mul Div", "Removes arithmetic with a neutral 0 or 1."),
        "DivMulFusion": ("Div", "Turns a product with 1 / x into a division by x."),
        "FuseReluClip": ("Clip", "Puts a Relu into the lower bound of the Clip after it."),
        "GemmSumFusion": ("Sum", "Makes the other operand of a Sum the bias of the Gemm before it."),
        "GemmTransposeFusion": ("Gemm", "Turns a Transpose next to a Gemm into one of its flags."),
        "NotWhereFusion": ("Not", "Swaps the choices of a Where in place of negating its condition."),
        "ConvBNFusion": (
            "BatchNormalization",
            "Puts a batch normalization into the weights of a convolution.",
        ),
        "ConvMulFusion": ("Conv", "Puts a constant factor into the weights of a convolution."),
        "ConvAddFusion": ("Conv", "Puts a constant addend into the bias of a convolution."),
        "Pad_Fusion": ("Pad", "Puts a Pad into the padding of the convolution or pooling after it."),
        "MatMul_BatchNormalization_Fusion": (
            "BatchNormalization",
            "Makes one Gemm of a product and a batch normalization.",
        ),
        "LabelEncoderFusion": ("ai.onnx.ml.LabelEncoder", "Makes one table of two LabelEncoders in a row."),
    },
}

PURPOSES = {
    LOADING: "Makes initializers of constants, and expands or casts the ops that have no kernel.",
    "Level1_RuleBasedTransformer": "A bundle of small rules that remove or join neighbouring nodes.",
    "Level2_RuleBasedTransformer": "A bundle of small rules, mostly for a Clip or Relu before quantization.",
    "ConstantSharing": "Keeps one of several small constants that are equal.",
    "CommonSubexpressionElimination": "Merges nodes that do the same to the same inputs.",
    "ConstantFolding": "Computes what depends only on constants and known shapes.",
    "TransposeOptimizer": "Pushes transposes through other ops, so that they meet and cancel.",
    "ReshapeFusion": "Makes a constant of a Reshape’s computed target, and joins reshapes in a row.",
    "MatMulAddFusion": "Makes one Gemm of a MatMul and an Add.",
    "MatMulScaleFusion": "Puts a constant factor or divisor into the product next to it.",
    "MatmulTransposeFusion": "Turns a Transpose before a product into one of its flags.",
    "MatMulActivationFusion": "Runs an activation inside the product before it.",
    "GemmActivationFusion": "Runs an activation inside the Gemm before it.",
    "ConvActivationFusion": "Runs an activation inside the convolution before it.",
    "ConvAddActivationFusion": "Runs a residual Add, and an activation, inside the convolution before them.",
    "GeluFusion": "Makes one op of GELU as it is written with Erf.",
    "FastGeluFusion": "Makes one op of GELU as it is approximated with Tanh.",
    "QuickGeluFusion": "Makes one op of x × Sigmoid(a × x).",
    "BiasGeluFusion": "Adds a bias inside the GELU after it.",
    "SwiGluFusion": "Makes one op of a gated SiLU.",
    "LayerNormFusion": "Makes one op of a layer normalization that is written out.",
    "SimplifiedLayerNormFusion": "Makes one op of an RMS normalization that is written out.",
    "SkipLayerNormFusion": "Runs a residual Add inside the layer normalization after it.",
    "BiasSkipLayerNormFusion": "Adds a bias inside the fused residual and layer normalization after it.",
    "EmbedLayerNormFusion": "Makes one op of a transformer’s embeddings, their sum and its normalization.",
    "AttentionFusion": "Makes one op of a block of self-attention.",
    "GroupQueryAttentionFusion": "Puts the projections and rotary embeddings into grouped-query attention.",
    "BiasSoftmaxFusion": "Adds a bias inside the Softmax after it.",
    "BiasDropoutFusion": "Adds a bias, and a residual, inside a Dropout.",
    "GatherSliceToSplitFusion": "Makes one Split of the Gathers and Slices that share out one tensor.",
    "GatherToSliceFusion": "Turns a Gather of a range into a Slice.",
    "SliceConcatToSpaceToDepthFusion": "Makes one SpaceToDepth of strided Slices and their Concat.",
    "FreeDimensionOverrideTransformer": "Gives open sizes the values that the session’s options name.",
    "EnsureUniqueDQForNodeUnit": "Gives each reader of a DequantizeLinear a copy to be fused with.",
    "DoubleQDQPairsRemover": "Keeps one of two pairs of QuantizeLinear and DequantizeLinear in a row.",
    "QDQPropagationTransformer": "Repeats a quantization on the other side of an op that only moves data.",
    "QDQS8ToU8Transformer": "Makes 8-bit quantization unsigned, which has faster kernels.",
    "QDQSelectorActionTransformer": "Makes an integer op of one between dequantizing and quantizing.",
    "QDQFinalCleanupTransformer": "Removes the pairs of quantization ops that nothing was fused with.",
    "WeightBiasQuantization": "Quantizes the float weights and biases of ops whose data is quantized.",
    "WhereDummyDq": "Quantizes the constant choice of a Where, so that it can run on integers.",
    "MatMulIntegerToFloatFusion": "Makes one op of an integer product, its Cast and its scaling.",
    "DynamicQuantizeMatMulFusion": "Quantizes the input of an integer product inside that product.",
    "MatMulNBitsFusion": "Adds a bias inside a product with weights of a few bits.",
    "NchwcTransformer": "Stores an image’s channels in blocks that fit this CPU’s vectors.",
    "NhwcTransformer": "Puts channels last, for quantized convolutions and pooling.",
    "RemoveDuplicateCastTransformer": "Removes casts that undo each other.",
    "CastFloat16Transformer": "Casts to float32 around the ops that have no float16 kernel.",
    "FuseFp16InitializerToFp32NodeTransformer": "Stores a float16 weight as float32, in place of casting it.",
    **{rule: purpose for rules in BUNDLES.values() for rule, (_, purpose) in rules.items()},
}


def pass_named(name: str, repeated: Sequence[str] = ()) -> RealPass:
    """`repeated` are the earlier passes that had more to do after it."""
    purpose = PURPOSES.get(
        re.sub(r"L\d$|_\w+ExecutionProvider$", "", name), "foldlens does not know this pass."
    )
    switch = f'onnxruntime.InferenceSession(model, disabled_optimizers=["{name}"])'
    caveat = f"{' and '.join(repeated)} ran again after it, and its steps include what that did."
    return RealPass(name, purpose, None if name == LOADING else switch, caveat=caveat if repeated else None)
