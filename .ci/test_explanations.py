"""The answers to "why?", "why not?" and "did it change?", checked on the reference suites."""

import json
import os
from pathlib import Path

import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.dialects.tensorflow.grappler.running import run_grappler
from graphviz_core.explain.diff.attribution import attribute

REFERENCE = Path(os.environ["FOLDLENS_REFERENCE"])


def cases(suite):
    listed = json.loads((REFERENCE / suite / "cases.json").read_text())
    return {case["name"]: {**case, "path": REFERENCE / suite / case["file"]} for case in listed}


RULES, REPORTS, MODELS, WILD = map(cases, ["rules", "reports", "models", "wild"])


@pytest.fixture
def foldlens(capsys):
    def run(command, case, *argv):
        status = main(
            [command, str(case["path"]), *argv, *(f"--fetch={name}" for name in case["fetch"]), "--json"]
        )
        return status, json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("name", [name for name, case in RULES.items() if case["rule"] != "one-over-x"])
def test_why_shows_the_rule_of_each_case(foldlens, name):
    case = RULES[name]
    argv = [case["subject"], "--as-saved", "--profile=grappler"]
    _, answer = foldlens("why", case, *argv)
    own = [tried for tried in answer["attempts"] if tried["rule"] == case["rule"]]
    if case["fires"]:
        assert any(tried["step"] and all(part["holds"] for part in tried["conditions"]) for tried in own)
    else:
        assert any(tried["step"] is None and not tried["conditions"][-1]["holds"] for tried in own)
    for remedy in answer["remedies"]:
        assert foldlens("why", case, *argv, *remedy["argv"])[1]["fate"] != "kept", remedy


@pytest.mark.parametrize(
    ("name", "last_layer"), [("gpt_train_4k", "h3/"), ("bert", "tf_bert_model/bert/encoder/layer_._11/")]
)
def test_a_deep_shape_leads_to_the_open_size_of_an_input(name, last_layer):
    model = fl.load(MODELS[name]["path"])
    history = fl.fold(model, fetch=MODELS[name]["fetch"])
    shapes = [node.name for node in model.main if node.op == "Shape" and node.name.startswith(last_layer)]
    causes = [history.why(shape).blockers[0] for shape in shapes]
    assert {(cause.kind, model.main[cause.node].op) for cause in causes} == {("open-size", "Placeholder")}


@pytest.mark.parametrize(
    ("case", "node", "cause"),
    [
        (MODELS["unet_any_size"], "model/conv2d_transpose/Shape", "input"),
        (WILD["tf2onnx_gru"], "model/rnn/Shape", "X"),
    ],
)
def test_a_shape_folds_at_sizes_that_the_network_accepts(foldlens, case, node, cause):
    _, answer = foldlens("why", case, node)
    assert {blocker["node"] for blocker in answer["blockers"]} == {cause}
    assert foldlens("why", case, node, *answer["remedies"][0]["argv"])[1]["fate"] != "kept"


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("times_zero_hides_nan", "mul-by-zero"),
        ("guard_term_rounded_away", "push-const-down"),
        ("truncatediv_by_one", "div-by-one"),
        ("half_reciprocal_overflow", "div-by-const"),
    ],
)
def test_verify_blames_the_right_step(foldlens, name, rule):
    status, report = foldlens("fold", REPORTS[name], "--profile=aggressive", "--verify")
    assert (status, report["steps"][report["verify"]["first_bad_step"] - 1]["rule"]) == (1, rule)
    assert foldlens("fold", REPORTS[name], "--verify")[1]["verify"]["ok"]


@pytest.mark.parametrize("name", ["mobilenet_v2", "bert"])
def test_safe_verifies_on_real_models(foldlens, name):
    verdict = foldlens("fold", MODELS[name], "--verify")[1]["verify"]
    assert (verdict["ok"], verdict["unchecked"]) == (True, [])


@pytest.mark.parametrize("name", MODELS)
def test_diff_explains_what_real_grappler_did(name):
    model = fl.load(MODELS[name]["path"], as_saved=True)
    found = attribute(fl.diff(model, run_grappler(model, tuple(MODELS[name]["fetch"]), "default")))
    assert len(found.unexplained) <= 0.01 * (len(found.explained) + len(found.unexplained))


@pytest.mark.parametrize("name", [name for name, case in WILD.items() if not case.get("refusal")])
@pytest.mark.parametrize("command", ["inspect", "fold", "why"])
def test_every_public_graph_opens_as_a_user_would_open_it(command, name):
    assert main([command, str(WILD[name]["path"])]) == 0
