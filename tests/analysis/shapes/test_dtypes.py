from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.loading import parse


def test_an_input_of_the_wrong_dtype_is_reported_at_each_node_and_only_there():
    inference = infer(parse("x = float32[3]; one = Const(1); a = Mul(x, one); b = Mul(x, one); c = Neg(a)"))
    message = "Mul needs float32 here, but one is int32"
    assert [(found.node, found.message) for found in inference.diagnostics] == [
        ("a", message),
        ("b", message),
    ]
    assert inference.outputs["c"][0].rank is None
