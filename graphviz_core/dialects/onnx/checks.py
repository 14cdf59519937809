"""What is wrong with an ONNX file apart from its nodes' shapes. The model still opens."""

from collections.abc import Iterator

from graphviz_core.dialects.onnx.files.external import ExternalData
from graphviz_core.dialects.onnx.versions import NEWEST_VERSIONS, versions_of
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.models import Model


def check_model(model: Model) -> Iterator[Diagnostic]:
    first = next(iter(model.main.nodes), "")
    version, newest = versions_of(model).get(""), NEWEST_VERSIONS[""]
    if version and version > newest:
        yield Diagnostic(
            "warning",
            first,
            f"The model's opset is {version}, but foldlens reads it as {newest}, the newest that it knows",
        )
    for ref in model.outputs:
        if ref.node not in model.main:
            yield Diagnostic("error", first, f"No node gives the model's output {ref.node!r}")
    problems: dict[str, str] = {}  # each said once, at the first node that it affects
    for node in model.main:
        source = getattr(node.attrs.get("value"), "source", None)
        if isinstance(source, ExternalData) and source.problem:
            problems.setdefault(source.problem, node.name)
    for problem, name in problems.items():
        yield Diagnostic(
            "warning", name, f"Its value cannot be read: {problem}. Shapes and costs do not need it"
        )
