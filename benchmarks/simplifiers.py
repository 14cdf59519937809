"""A script that runs another ONNX simplifier with its defaults: `simplifiers.py TOOL IN OUT`."""

import importlib
import sys

# Each function takes a model, and gives one back. That of onnxsim also says whether its check passed.
FUNCTIONS = {
    "onnxsim": ("onnxsim", "simplify"),
    "OnnxSlim": ("onnxslim", "slim"),
    "onnxscript": ("onnxscript.optimizer", "optimize"),
}

if __name__ == "__main__":
    import onnx

    tool, source, target = sys.argv[1:]
    module, function = FUNCTIONS[tool]
    result = getattr(importlib.import_module(module), function)(onnx.load(source))
    onnx.save(result[0] if isinstance(result, tuple) else result, target)
