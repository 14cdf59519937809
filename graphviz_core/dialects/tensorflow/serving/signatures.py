"""The signatures of a written SavedModel: those of the file, or else one made from the fetches."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from graphviz_core.analysis.shapes.inference import Inference, infer
from graphviz_core.analysis.structure.fetches import default_fetches
from graphviz_core.dialects.tensorflow.files.contents import SPARSE_PARTS, Contents, plain_tensors
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.traits import INPUT_OPS, PLACEHOLDERS
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model, Signature
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node, Ref

DEFAULT_SIGNATURE = "serving_default"
PREDICT = "tensorflow/serving/predict"


def served_signatures(model: Model, saved: Contents) -> dict[str, Signature]:
    """Only a fetch is an output, since folding promises nothing about the other nodes."""
    fetches = model.fetches or default_fetches(model)
    if not model.signature:
        whole = {
            name: _completed(model, name, signature)
            for name, signature in model.signatures.items()
            if signature.outputs and all(ref.node in fetches for ref in signature.outputs.values())
        }
        if whole:
            return whole
    name = model.signature or DEFAULT_SIGNATURE
    if model.signature:
        declared = model.signatures[name]
    else:  # an input that folding has made idle is still one
        needed = saved.model.main.needed_by(fetches)
        declared = Signature(_with_keys({}, _placeholders(model, needed)), {})
    outputs = {key: ref for key, ref in declared.outputs.items() if ref.node in fetches}
    covered = {ref.node for ref in outputs.values()}
    results = [fetch for fetch in fetches if model.main[fetch].op not in PLACEHOLDERS] or fetches
    further = [ref for fetch in results if fetch not in covered for ref in _outputs(model, model.main[fetch])]
    if not outputs and not further:
        raise FoldlensError("the graph has no results")
    return {name: _completed(model, name, Signature(declared.inputs, _with_keys(outputs, further)))}


def _completed(model: Model, name: str, signature: Signature) -> Signature:
    """With every placeholder that its outputs need."""
    graph = model.main
    for key, ref in signature.inputs.items():
        if ref.node not in graph or graph[ref.node].op not in INPUT_OPS:
            remedy = "Use --profile=safe" if model.signature else "Open it alone, with --signature"
            raise FoldlensError(f"the input {key!r} of the signature {name!r} is no placeholder. {remedy}")
    needed = graph.needed_by(ref.node for ref in signature.outputs.values())
    return Signature(_with_keys(signature.inputs, _placeholders(model, needed)), signature.outputs)


def _placeholders(model: Model, among: Collection[str]) -> list[Ref]:
    return [node.output() for node in model.main if node.op in PLACEHOLDERS and node.name in among]


def _outputs(model: Model, node: Node) -> list[Ref]:
    count = len(model.opset.output_dtypes(node)) if model.opset.signature(node.op) else 1
    if not count:
        raise FoldlensError(f"{node.name!r} ({node.op}) gives no tensor. Name the results with --fetch")
    return [node.output(port) for port in range(count)]


def _with_keys(named: Mapping[str, Ref], refs: Iterable[Ref]) -> dict[str, Ref]:
    """A new key is the tensor's name, made fit to be a keyword argument."""
    keys, known = Names(named), set(named.values())
    return {**named, **{keys.fresh(re.sub(r"\W", "_", ref.short)): ref for ref in refs if ref not in known}}


def signature_defs(model: Model, signatures: Mapping[str, Signature], saved: Contents) -> dict[str, Proto]:
    """Dtypes and shapes are as the file declared them, unless an input has changed since."""
    inference = infer(model, [ref.node for each in signatures.values() for ref in each.outputs.values()])
    protos = {}
    for name, signature in signatures.items():
        proto = protos[name] = message_class("SignatureDef")(method_name=PREDICT)
        if name in saved.signature_defs:
            proto.CopyFrom(saved.signature_defs[name])
        is_as_declared = all(_is_as_saved(model.main[ref.node], saved) for ref in signature.inputs.values())
        for infos, refs in ((proto.inputs, signature.inputs), (proto.outputs, signature.outputs)):
            _update(infos, refs, inference, is_as_declared)
        for key in set(proto.defaults) - set(proto.inputs):
            del proto.defaults[key]
    return protos


def _is_as_saved(node: Node, saved: Contents) -> bool:
    old, declared = saved.model.main.get(node.name), saved.declared_inputs.get(node.output(), {})
    shapes = [attrs["shape"] for attrs in (old.attrs if old else {}, declared) if "shape" in attrs]
    return node.attrs.get("shape") in shapes


def _update(infos: Proto, refs: Mapping[str, Ref], inference: Inference, is_as_declared: bool) -> None:
    left = dict(refs)
    for key in list(infos):
        parts = [part for part, _ in plain_tensors([(key, infos[key])])]
        if not parts or not all(part in left for part in parts):
            del infos[key]
        else:
            _point(infos[key], [left.pop(part) for part in parts], None if is_as_declared else inference)
    for key, ref in left.items():
        infos[key].name = str(ref)
        _describe(infos[key], ref, inference)


def _point(info: Proto, refs: list[Ref], inference: Inference | None) -> None:
    """Takes its plain tensors off the front of `refs`. With an `inference`, it is described anew."""
    match info.WhichOneof("encoding"):
        case "name":
            ref = refs.pop(0)
            info.name = str(ref)
            if inference:
                _describe(info, ref, inference)
        case "coo_sparse":
            for part in SPARSE_PARTS:
                setattr(info.coo_sparse, f"{part}_tensor_name", str(refs.pop(0)))
            if inference:
                _set_shape(info, None)
        case "composite_tensor":
            for component in info.composite_tensor.components:
                _point(component, refs, inference)


def _describe(info: Proto, ref: Ref, inference: Inference) -> None:
    fact = inference.fact(ref)
    if fact.dtype.kind != "unknown":
        info.dtype = fact.dtype.base.number
    elif not info.dtype:
        raise FoldlensError(f"the dtype of {ref.short!r} is unknown, and a signature must state it")
    _set_shape(info, None if fact.rank is None else fact.dims)


def _set_shape(info: Proto, dims: Sequence[object] | None) -> None:
    sizes = [{"size": size if isinstance(size, int) else -1} for size in dims or ()]
    info.tensor_shape.CopyFrom(message_class("TensorShapeProto")(dim=sizes, unknown_rank=dims is None))
