"""Declaring a rule for ONNX."""

from functools import partial

from graphviz_core.rules.declaration import rule

onnx_rule = partial(rule, dialect="onnx")
