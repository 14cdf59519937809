"""Cutting a saved model down to what one of its signatures runs."""

from collections.abc import Mapping
from dataclasses import replace

from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.errors import Diagnostic, FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model, Signature
from graphviz_core.ir.names import Names, rewired
from graphviz_core.ir.nodes import Attrs, Node, Ref

USUAL_SIGNATURES = ("serving_default", "default")  # the second is TensorFlow Hub's


def open_signature(model: Model, asked: str | None, declared_inputs: Mapping[Ref, Attrs]) -> Model:
    """Where there are several signatures and none stands out, all of them are kept."""
    if model.signature:  # one of the graphs of a log, which is whole as it is
        return model
    if asked is not None and asked not in model.signatures:
        raise no_such("signature", asked, model.signatures)
    usable = [name for name, signature in model.signatures.items() if _is_in(signature, model.main)]
    if asked is not None and asked not in usable:
        raise FoldlensError(f"the signature {asked!r} has no outputs, or names nodes that the graph lacks")
    chosen = [name for name in (asked, *USUAL_SIGNATURES) if name in usable][:1] or usable
    if not chosen:
        return model
    if len(chosen) == 1:
        model = _fed_at_inputs(replace(model, signature=chosen[0]), chosen[0], declared_inputs)
    ends = [ref.node for name in chosen for ref in _ends(model.signatures[name])]
    if len(chosen) > 1:
        message = f"All signatures are open at once. Pick one with --signature: {', '.join(chosen)}"
        model = replace(model, diagnostics=(Diagnostic("warning", ends[0], message),))
    return cut_to(model, ends)


def _ends(signature: Signature) -> list[Ref]:
    return [*signature.outputs.values(), *signature.inputs.values()]


def _is_in(signature: Signature, graph: Graph) -> bool:
    return bool(signature.outputs) and all(ref.node in graph for ref in _ends(signature))


def _fed_at_inputs(model: Model, name: str, declared: Mapping[Ref, Attrs]) -> Model:
    """A TensorFlow 1 signature may feed any tensor, such as a parser's output. It becomes a placeholder."""
    signature, nodes = model.signatures[name], model.main.nodes
    fed = [
        ref
        for ref in dict.fromkeys(signature.inputs.values())
        if not nodes[ref.node].op.startswith("Placeholder") and declared[ref]["dtype"] is not UNKNOWN
    ]
    if not fed:
        return model
    names, moved = Names(nodes), {}
    for ref in fed:
        in_place = _has_one_output(nodes[ref.node])
        moved[ref] = Ref(ref.node if in_place else names.fresh(f"{ref.node}_{ref.port}"))
    placeholders = {
        new.node: Node(new.node, "Placeholder", attrs=declared[old]) for old, new in moved.items()
    }
    others = {node.name: rewired(node, moved) for node in model.main if node.name not in placeholders}
    sides = [
        {key: moved.get(r, r) for key, r in side.items()} for side in (signature.inputs, signature.outputs)
    ]
    main = Graph(placeholders | others)
    return replace(model, main=main, signatures={**model.signatures, name: Signature(*sides)})


def _has_one_output(node: Node) -> bool:
    signature = signature_of(node.op)
    return signature is not None and len(signature.output_dtypes(node.attrs)) == 1
