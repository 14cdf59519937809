import onnx
import pytest
from onnx import defs

from graphviz_core.dialects.onnx.names import qualified
from graphviz_core.dialects.onnx.ops.vendor_schemas import vendor_schemas
from graphviz_core.dialects.onnx.registry import declaration_of
from graphviz_core.dialects.onnx.signatures import OLDEST_OPSET

LAST_REVIEWED = 29  # a later release of `onnx` may bring ops of which foldlens knows nothing


def test_every_op_has_a_family():
    schemas = [each for each in defs.get_all_schemas_with_history() if each.since_version <= LAST_REVIEWED]
    ops = {(qualified(each.domain, each.name), max(each.since_version, OLDEST_OPSET)) for each in schemas}
    ops |= {(name, 1) for name in vendor_schemas()}
    assert sorted(name for name, version in ops if not declaration_of(name, version).family) == []


@pytest.mark.onnxruntime
@pytest.mark.parametrize("name", sorted(vendor_schemas()))
def test_a_schema_says_what_the_runtime_does(name, real_schemas):
    """A later release of the runtime may add optional inputs, outputs and attributes."""
    ours, real = vendor_schemas()[name], real_schemas[name]
    for mine, theirs in ((ours.inputs, real.inputs), (ours.outputs, real.outputs)):
        assert [(p.name, p.option.name) for p in mine] == [
            (p.name, p.option.name) for p in theirs[: len(mine)]
        ]
        assert {p.option.name for p in theirs[len(mine) :]} <= {"Optional"}
    for key, attribute in ours.attributes.items():
        other = real.attributes[key]
        assert (attribute.type.name, attribute.required) == (other.type.name, other.required), key
        assert value_of(attribute.default_value) == value_of(
            onnx.AttributeProto.FromString(other._default_value)
        ), key
    assert all(key in ours.attributes for key, each in real.attributes.items() if each.required)


def value_of(default):
    return onnx.helper.get_attribute_value(default) if default.type else None


@pytest.fixture(scope="module")
def real_schemas():
    from onnxruntime.capi._pybind_state import get_all_operator_schema

    return {qualified(s.domain, s.name): s for s in get_all_operator_schema() if s.since_version == 1}
