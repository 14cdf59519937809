"""The schemas of ONNX Runtime's own ops, which the `onnx` package does not have.

An entry reads `Name(inputs) -> outputs <attributes>`. An input or an output is `name:type`, and of the type
`F` if none is given; `?` marks it as optional and `*` as variadic. An attribute is `name=default` or
`name:kind`, and `!` marks it as required.
"""

import ast
import re
from collections.abc import Mapping
from functools import cache, partial

from onnx import TensorProto, TypeProto, helper
from onnx.defs import OpSchema
from onnx.shape_inference import InferenceContext

from graphviz_core.dialects.onnx.names import qualified

MICROSOFT, NCHWC = "com.microsoft", "com.microsoft.nchwc"

# Each release of the runtime takes more dtypes, so these say only which operands must agree.
ALL = [TensorProto.DataType.Name(number).lower() for number in helper.get_all_tensor_dtypes()]
FLOATS = ["float", "float16", "bfloat16", "double"]
TYPE_VARIABLES = {"F": FLOATS, "F2": FLOATS, "T": ALL, "T2": ALL, "T3": ALL}

WINDOW = "auto_pad='NOTSET' kernel_shape:ints pads:ints strides:ints"
CONV = f"{WINDOW} dilations:ints group=1"
TRANSPOSES = "alpha=1.0 transA=0 transB=0"
ATTENTION = "num_heads:int! unidirectional=0 scale:float mask_filter_value:float"
EXPERTS = """k=1 activation_type='relu' activation_alpha=1.0 activation_beta=0.0 normalize_routing_weights=0
    use_sparse_mixer=0 swiglu_fusion=0 swiglu_limit:float swiglu_limit_after_activation=0"""
SKIP_NORM = "output mean:float? inv_std_var:float? input_skip_bias_sum? <epsilon=1e-12>"
GROUP_NORM = "<groups:int! activation:int! channels_last=1 epsilon=1e-5>"
UNARY = "(X:T X_scale X_zero_point:T? Y_scale Y_zero_point:T?) -> Y:T"
BINARY = "(A:T A_scale A_zero_point:T? B:T B_scale B_zero_point:T? C_scale C_zero_point:T?) -> C:T"

IN_MICROSOFT_DOMAIN = f"""
Attention(input weights bias? mask_index:int32? past? attention_bias? past_sequence_length:int32?)
    -> output present?
    <{ATTENTION} qkv_hidden_sizes:ints past_present_share_buffer:int do_rotary:int rotary_embedding_dim:int>
QAttention(input:T weight:T2 bias input_scale weight_scale mask_index:int32? input_zero_point:T?
    weight_zero_point:T2? past?) -> output present? <{ATTENTION} past_present_share_buffer:int do_rotary:int>
MultiHeadAttention(query key? value? bias? key_padding_mask:int32? attention_bias? past_key? past_value?
    past_sequence_length:int32? cache_indirection:int32?) -> output present_key? present_value? qk?
    <{ATTENTION}>
GroupQueryAttention(query key? value? past_key:T? past_value:T? seqlens_k:int32 total_sequence_length:int32
    cos_cache? sin_cache? position_ids:int64? attention_bias? head_sink? k_scale:float? v_scale:float?
    q_norm_weight? k_norm_weight? query_seqlens:int32?) -> output present_key:T? present_value:T? output_qk?
    <num_heads:int! kv_num_heads:int! scale:float softcap:float causal=1 local_window_size=-1
    sliding_window_cache=0 do_rotary:int rotary_interleaved:int smooth_softmax=-1 qk_output=0
    kv_cache_bit_width:int k_quant_type='NONE' v_quant_type='NONE'
    q_norm_epsilon:float k_norm_epsilon:float qk_norm_epsilon=1e-6>
RotaryEmbedding(input position_ids:int64 cos_cache sin_cache) -> output
    <num_heads:int rotary_embedding_dim:int interleaved:int is_packed_batching:int scale:float>
RelativePositionBias(bias_table query_length:int64 key_length:int64) -> output
    <max_distance:int! is_bidirectional=0>
MoE(input router_probs fc1_experts_weights fc1_experts_bias? fc2_experts_weights fc2_experts_bias?
    fc3_experts_weights? fc3_experts_bias?) -> output <{EXPERTS}>
QMoE(input router_probs fc1_experts_weights:T fc1_scales:T2? fc1_experts_bias?
    fc2_experts_weights:T fc2_scales:T2? fc2_experts_bias? fc3_experts_weights:T? fc3_scales:T2?
    fc3_experts_bias? fc1_zero_points:T? fc2_zero_points:T? fc3_zero_points:T? router_weights?
    fc1_global_scale:float? fc2_global_scale:float? fc1_act_scale:float? fc2_act_scale:float?
    fc1_act_block_scale:T2? fc2_act_block_scale:T2?) -> output
    <{EXPERTS} expert_weight_bits=4 fc1_expert_weight_bits:int fc2_expert_weight_bits:int
    fc3_expert_weight_bits:int quant_type='int' block_size:int weights_prepacked=-1 accuracy_level=0>

EmbedLayerNormalization(input_ids:int32 segment_ids:int32? word_embedding position_embedding
    segment_embedding? gamma beta mask:int32? position_ids:int32?) -> output mask_index:int32? embedding_sum?
    <epsilon=1e-12 mask_index_type:int>
QEmbedLayerNormalization(input_ids:int32 segment_ids:int32? word_embedding_quant:T position_embedding_quant:T
    segment_embedding:T? gamma_quant:T beta_quant:T mask:int32? word_embedding_scale position_embedding_scale
    segment_embedding_scale? gamma_scale beta_scale word_embedding_zero_point:T
    position_embedding_zero_point:T segment_embedding_zero_point:T? gamma_zero_point:T beta_zero_point:T)
    -> layernorm_out mask_index_out:int32 <epsilon=1e-12>
SkipLayerNormalization(input skip gamma beta? bias?) -> {SKIP_NORM}
SkipSimplifiedLayerNormalization(input skip gamma bias?) -> {SKIP_NORM}
GroupNorm(X gamma:F2 beta:F2) -> Y {GROUP_NORM}
SkipGroupNorm(X gamma:F2 beta:F2 skip bias?) -> Y S? {GROUP_NORM}

Gelu(X) -> Y
FastGelu(X bias?) -> Y
BiasGelu(A B) -> C
QuickGelu(X) -> Y <alpha=1.702>
BiasSplitGelu(X bias) -> Y
BiasAdd(X bias skip) -> Y
BiasSoftmax(data bias) -> output <axis=1 is_inner_broadcast:int!>

FusedMatMul(A B) -> Y <{TRANSPOSES} transBatchA=0 transBatchB=0>
TransposeMatMul(A B) -> Y <{TRANSPOSES}>
GemmFastGelu(X W bias?) -> Y
FusedGemm(A:T B:T C:T?) -> Y:T <{TRANSPOSES} beta=1.0
    activation:string activation_alpha:float activation_beta:float activation_gamma:float>
FusedConv(X W B? Z?) -> Y <{CONV} activation:string activation_params:floats>
NhwcConv(X W B?) -> Y <{CONV}>
NhwcMaxPool(x:T) -> y:T <{WINDOW} kernel_shape:ints! dilations:ints ceil_mode=0>

QuantizeLinear(x y_scale y_zero_point:T?) -> y:T <axis:int>
DequantizeLinear(x:T x_scale x_zero_point:T?) -> y <axis:int>
MatMulNBits(A B:uint8 scales zero_points:T? g_idx:int32? bias?) -> Y
    <K:int! N:int! bits=4 block_size:int! accuracy_level=0 weight_prepacked=0>
MatMulBnb4(A B:uint8 absmax) -> Y <K:int! N:int! block_size:int! quant_type:int! transB=1 training_mode=0>
GatherBlockQuantized(data:T indices:T2 scales zero_points:T?) -> output
    <bits=4 block_size=128 gather_axis=0 quantize_axis=1>
DynamicQuantizeMatMul(A B:T b_scale b_zero_point:T? bias?) -> Y
MatMulIntegerToFloat(A:T B:T2 a_scale b_scale a_zero_point:T? b_zero_point:T2? bias?) -> Y
DynamicQuantizeLSTM(X W:T R:T B? sequence_lens:int32? initial_h? initial_c? P? W_scale W_zero_point:T
    R_scale R_zero_point:T) -> Y? Y_h? Y_c? <hidden_size:int direction='forward' clip:float input_forget=0
    activations:strings activation_alpha:floats activation_beta:floats>
QGemm(A:T a_scale a_zero_point:T B:T2 b_scale b_zero_point:T2 C:int32? y_scale? y_zero_point:T3?) -> Y:T3
    <{TRANSPOSES}>
QLinearConv(x:T x_scale x_zero_point:T w:T2 w_scale w_zero_point:T2 y_scale y_zero_point:T3 B:int32?) -> y:T3
    <{CONV} channels_last=0>
QLinearAdd{BINARY}
QLinearMul{BINARY}
QLinearSigmoid{UNARY}
QLinearLeakyRelu{UNARY} <alpha=0.01>
QLinearSoftmax(X:T X_scale x_zero_point:T? y_scale y_zero_point:T) -> Y:T <axis=-1 opset:int!>
QLinearAveragePool(X:T x_scale x_zero_point:T? y_scale y_zero_point:T?) -> Y:T
    <{WINDOW} kernel_shape:ints! ceil_mode=0 count_include_pad=0 channels_last=0>
QLinearGlobalAveragePool(X:T x_scale x_zero_point:T y_scale y_zero_point:T) -> Y:T <channels_last=0>
QLinearReduceMean(data:T data_scale data_zero_point:T? reduced_scale reduced_zero_point:T?) -> reduced:T
    <axes:ints! keepdims:int!>
QLinearWhere(condition:bool X:T x_scale x_zero_point:T Y:T y_scale y_zero_point:T z_scale z_zero_point:T)
    -> Z:T
QLinearConcat(Y_scale Y_zero_point:T inputs:T2*) -> Y:T <axis:int!>

GridSample(X:T Grid:T2) -> Y:T <mode='bilinear' padding_mode='zeros' align_corners=0>
Trilu(X:T k:int64?) -> Y:T <upper=1>
"""

# The standard's own LayerNormalization takes over from opset 17. The last four were dropped from it.
IN_NCHWC_DOMAIN = f"""
Conv(X W B? Sum?) -> Y <{CONV} activation:string activation_params:floats>
MaxPool(X) -> Y <{WINDOW} kernel_shape:ints! dilations:ints ceil_mode=0 storage_order=0>
AveragePool(X) -> Y <{WINDOW} kernel_shape:ints! dilations:ints ceil_mode=0 count_include_pad=0>
GlobalMaxPool(X) -> Y
GlobalAveragePool(X) -> Y
ReorderInput(X) -> Y <channels_last=0>
ReorderOutput(X) -> Y <channels=0 channels_last=0>
Upsample(X) -> Y <scales:ints mode='nearest' coordinate_transformation_mode='asymmetric'>
"""

IN_STANDARD_DOMAIN = """
LayerNormalization(X Scale:F2 B:F2?) -> Y:F2 Mean:float? InvStdDev:float? <axis=-1 epsilon=1e-5 stash_type=1>
SimplifiedLayerNormalization(X scale:F2) -> Y:F2 inv_std_var:float? <axis=-1 epsilon=1e-5 stash_type=1>
ImageScaler(input) -> output <scale=1.0 bias:floats>
Affine(X) -> Y <alpha=1.0 beta=0.0>
ScaledTanh(input) -> output <alpha:float beta:float>
ParametricSoftplus(X) -> Y <alpha:float beta:float>
"""

# The dtype of a result that no operand settles, as when a zero point is left out.
DEFAULT_RESULTS = {
    "QuantizeLinear": TensorProto.UINT8,
    "QGemm": TensorProto.FLOAT,
}

ENTRY = re.compile(r"^(\w+)\(([^)]*)\)\s*-> ([^<\n]*)\s*(?:<([^>]*)>)?", re.MULTILINE)
Option = OpSchema.FormalParameterOption


def _schema(domain: str, name: str, inputs: str, outputs: str, attributes: str) -> OpSchema:
    schema = OpSchema(
        name,
        domain,
        1,
        inputs=list(map(_parameter, inputs.split())),
        outputs=list(map(_parameter, outputs.split())),
        type_constraints=[
            (key, [f"tensor({t})" for t in types], "") for key, types in TYPE_VARIABLES.items()
        ],
        attributes=list({each.name: each for each in map(_attribute, attributes.split())}.values()),
    )
    if name in DEFAULT_RESULTS:
        result = helper.make_tensor_type_proto(DEFAULT_RESULTS[name], None)
        schema.set_type_and_shape_inference_function(partial(_set_result, result))
    return schema


def _set_result(result: TypeProto, context: InferenceContext) -> None:
    context.set_output_type(0, result)


def _parameter(text: str) -> OpSchema.FormalParameter:
    name, _, kind = text.rstrip("?*").partition(":")
    option = {"?": Option.Optional, "*": Option.Variadic}.get(text[-1], Option.Single)
    spelled = f"tensor({kind})" if kind in ALL else kind or "F"
    return OpSchema.FormalParameter(
        name, spelled, param_option=option, is_homogeneous=option != Option.Variadic
    )


def _attribute(text: str) -> OpSchema.Attribute:
    name, _, default = text.partition("=")
    if default:
        return OpSchema.Attribute(name, helper.make_attribute(name, ast.literal_eval(default)))
    name, kind = text.rstrip("!").split(":")
    return OpSchema.Attribute(name, getattr(OpSchema.AttrType, kind.upper()), required=text.endswith("!"))


@cache
def vendor_schemas() -> Mapping[str, OpSchema]:
    """By op. Few models need any, so they are built when first asked for."""
    domains = {MICROSOFT: IN_MICROSOFT_DOMAIN, NCHWC: IN_NCHWC_DOMAIN, "": IN_STANDARD_DOMAIN}
    return {
        qualified(domain, entry[0]): _schema(domain, *entry)
        for domain, entries in domains.items()
        for entry in ENTRY.findall(entries)
    }
