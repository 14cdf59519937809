"""The versions of ONNX that a model is written in."""

from collections.abc import Mapping

from onnx import ModelProto, defs, helper

from graphviz_core.dialects.onnx.names import plain_domain
from graphviz_core.ir.models import Model

NEWEST_VERSIONS = {"": defs.onnx_opset_version(), defs.ONNX_ML_DOMAIN: defs.onnx_ml_opset_version()}
FIRST_IR_WITH_DEFAULTS = 4  # before it, every initializer had to be listed as an input


def empty_model(versions: Mapping[str, int]) -> ModelProto:
    """The `source` of a model that no ONNX file gave."""
    imports = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
    oldest = helper.find_min_ir_version_for(imports, ignore_unknown=True)
    return ModelProto(
        ir_version=max(oldest, FIRST_IR_WITH_DEFAULTS), opset_import=imports, producer_name="foldlens"
    )


def source_of(model: Model) -> ModelProto:
    return model.source if isinstance(model.source, ModelProto) else empty_model(NEWEST_VERSIONS)


def versions_of(model: Model) -> dict[str, int]:
    """Its opsets, by domain."""
    return {plain_domain(each.domain): each.version for each in source_of(model).opset_import}
