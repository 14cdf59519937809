"""Chains of nodes that each wait for a check, along which control inputs could pile up."""

import pytest

import graphviz_core as fl
from tests.work import calls_made

INPUT, CONSTANT = "float32[2]", "Const([1.0, 2.0])"
CHAINS = {
    "the checks read another tensor": (INPUT, "c{i} = Assert(ok, [ok]); x{j} = Identity(x{i}, after=[c{i}])"),
    "the checks read the chain": (INPUT, "c{i} = Assert(ok, [x{i}]); x{j} = Identity(x{i}, after=[c{i}])"),
    "it folds": (CONSTANT, "c{i} = Assert(ok, [x{i}]); x{j} = Neg(x{i}, after=[c{i}])"),
    "it folds to several outputs": (
        CONSTANT,
        "c{i} = Assert(ok, [x{i}]); u{i} = Unique(x{i}, after=[c{i}]); x{j} = Neg(u{i})",
    ),
}


def chain(form, links):
    first, link = CHAINS[form]
    lines = [f"ok = bool[()]; x0 = {first}", *(link.format(i=i, j=i + 1) for i in range(links))]
    return fl.parse("\n".join([*lines, f"y = Relu(x{links})"]))


@pytest.mark.parametrize("form", CHAINS)
def test_four_times_the_links_take_about_four_times_the_work(form):
    short, long = chain(form, 100), chain(form, 400)
    fl.fold(short)  # imports and caches
    assert calls_made(lambda: fl.fold(long)) < 5 * calls_made(lambda: fl.fold(short))


@pytest.mark.parametrize("form", CHAINS)
def test_the_result_still_waits_for_every_check(form):
    model = chain(form, 100)
    result = fl.fold(model, fetch=["y"]).result.main
    assert {f"c{i}" for i in range(100)} <= set(result.needed_by(["y"]))
    assert sum(node.op not in ("Assert", "Const") for node in result) < 10


def test_an_identity_with_many_control_inputs_is_still_bypassed_where_no_other_follows():
    checks = [f"c{i}" for i in range(50)]
    lines = ["ok = bool[()]; x = float32[2]", *(f"{name} = Assert(ok, [x])" for name in checks)]
    model = fl.parse("\n".join([*lines, f"same = Identity(x, after=[{', '.join(checks)}]); y = Relu(same)"]))
    y = fl.fold(model).result.main["y"]
    assert (y.inputs[0].node, list(y.control_inputs)) == ("x", checks)
