import graphviz_core as fl
from graphviz_core.dialects.tensorflow.files.protos.graphs import write_graphdef

FUNCTIONS = "".join(f'function {{ signature {{ name: "{name}" }} }}' for name in ("f", "df", "g", "dg"))
GRAPH = f"""
node {{ name: "call" op: "f" }}
library {{
  {FUNCTIONS}
  gradient {{ function_name: "f" gradient_func: "df" }}
  gradient {{ function_name: "g" gradient_func: "dg" }}
}}"""


def test_a_function_keeps_its_gradient_and_takes_it_along_when_it_goes():
    library = write_graphdef(fl.fold(fl.load(GRAPH.encode(), as_saved=True)).result).library
    assert [function.signature.name for function in library.function] == ["f", "df"]
    assert [(entry.function_name, entry.gradient_func) for entry in library.gradient] == [("f", "df")]
