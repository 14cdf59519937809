"""How the parts of an ONNX graph are named on foldlens's own graphs."""

from graphviz_core.ir.nodes import OMITTED_INPUTS

# ONNX has no node for these, so each gets an op that no file uses.
INPUT = "Input"
INITIALIZER = "Initializer"
OVERRIDABLE = "OverridableInitializer"  # it is also an input, so its value is only a default
ARGUMENT = "Argument"  # of a body or a local function
RESULT = "Result"
IDENTITIES = "Identities"  # one for each input; a folded node becomes it to keep the names of its outputs
DIRECT_CALL = "(function)"  # the declaration for a node whose op is a local function
OWN_OPS = (INPUT, INITIALIZER, OVERRIDABLE, ARGUMENT, RESULT, DIRECT_CALL)

# Attributes that follow from the graph, and are never written.
INPUT_DTYPES = "input_dtypes"
OUTPUT_DTYPES = "output_dtypes"  # its length is the number of outputs
CAPTURED_INPUTS = "captured_inputs"  # how many of the last inputs are values that its bodies read
DERIVED = frozenset({INPUT_DTYPES, OUTPUT_DTYPES, OMITTED_INPUTS, CAPTURED_INPUTS})


def plain_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def qualified(domain: str, op_type: str, overload: str = "") -> str:
    """`Conv`, but `com.microsoft.Attention`, since the standard has an Attention too."""
    is_plain = not plain_domain(domain) and op_type not in OWN_OPS
    name = op_type if is_plain else f"{domain or 'ai.onnx'}.{op_type}"
    return f"{name}:{overload}" if overload else name


def unqualified(op: str) -> tuple[str, str]:
    """The domain and the op's own name."""
    domain, _, op_type = op.rpartition(".")
    return domain, op_type
