"""Matching the inputs of a call with the arguments in the op's signature."""

import ast
from typing import Any

from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.signatures import Argument, OpSignature


def match_inputs(
    call: ast.Call, by_keyword: dict[str, ast.expr], signature: OpSignature, attrs: dict[str, Any]
) -> list[tuple[Argument, list[ast.expr]]]:
    """What was written for each argument. The lengths of lists are added to `attrs`."""
    positional = [argument for argument in signature.inputs if argument.name not in by_keyword]
    if _is_grouped(call.args, positional):
        groups = [_group(argument, expr) for argument, expr in zip(positional, call.args, strict=True)]
    else:
        flat = iter(call.args)
        groups = [[next(flat) for _ in range(n)] for n in _lengths(call, positional, signature, attrs)]
    written = dict(zip(positional, groups, strict=True))
    matched = [(a, written[a] if a in written else _group(a, by_keyword[a.name])) for a in signature.inputs]
    for argument, group in matched:
        if argument.number_attr:
            attrs.setdefault(argument.number_attr, len(group))
        if (length := _stated_length(argument, attrs)) not in (None, len(group)):
            attr = argument.number_attr or argument.type_list_attr
            raise Mistake(call, f"{attr} asks for {length} inputs in {argument.name}, not {len(group)}")
    return matched


def _is_grouped(exprs: list[ast.expr], arguments: list[Argument]) -> bool:
    """Whether each list argument is written as one Python list."""
    return len(exprs) == len(arguments) and all(
        isinstance(expr, ast.List | ast.Tuple) or not argument.is_list
        for expr, argument in zip(exprs, arguments, strict=True)
    )


def _group(argument: Argument, expr: ast.expr) -> list[ast.expr]:
    return expr.elts if argument.is_list and isinstance(expr, ast.List | ast.Tuple) else [expr]


def _lengths(
    call: ast.Call, arguments: list[Argument], signature: OpSignature, attrs: dict[str, Any]
) -> list[int]:
    """How many of the inputs go to each argument, when lists are written flat."""
    stated = [_stated_length(argument, attrs) for argument in arguments]
    free = [argument for argument, length in zip(arguments, stated, strict=True) if length is None]
    spare = len(call.args) - sum(length or 0 for length in stated)
    if spare > 0 and len({argument.number_attr or argument.type_list_attr for argument in free}) > 1:
        raise Mistake(call, f"write each list in square brackets: {_usage(signature)}")
    lengths = [spare // len(free) if length is None else length for length in stated]
    if sum(lengths) != len(call.args) or min(lengths, default=0) < 0:
        raise Mistake(call, f"the inputs do not match {_usage(signature)}")
    return lengths


def _stated_length(argument: Argument, attrs: dict[str, Any]) -> int | None:
    if argument.type_list_attr:
        return len(attrs[argument.type_list_attr]) if argument.type_list_attr in attrs else None
    return attrs.get(argument.number_attr) if argument.number_attr else 1


def _usage(signature: OpSignature) -> str:
    names = [f"[{argument.name}]" if argument.is_list else argument.name for argument in signature.inputs]
    return f"{signature.name}({', '.join(names)})"
