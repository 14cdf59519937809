"""A user's own rules: the two examples, and rules that go wrong."""

import json
from pathlib import Path

import pytest

from graphviz_core.cli import main
from graphviz_core.dialects import dialect_named
from graphviz_core.explain.run.catalogue import Entry
from graphviz_core.rewriting import own_rules

EXAMPLES = Path(__file__).parent.parent / "examples"
GRAPH = str(EXAMPLES / "detours.fl")
SOUND, UNSOUND = EXAMPLES / "repeated_relu.py", EXAMPLES / "root_of_square.py"


@pytest.fixture
def run(capsys):
    def run_with(rules, *argv):
        status = main([*argv, "--rules", str(rules), "--json"])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if printed.out else printed.err

    return run_with


@pytest.mark.parametrize("path", [SOUND, UNSOUND], ids=lambda path: path.stem)
def test_an_example_needs_only_the_public_api_and_keeps_its_word(path):
    assert [line for line in path.read_text().splitlines() if "import " in line] == [
        "import graphviz_core as fl"
    ]
    (rule,) = own_rules.load_rules(path)
    entry = Entry(rule, dialect_named(), is_own=True)
    assert rule.name in [step.rule for step in entry.fold(rule.example).steps]
    assert rule.name not in [step.rule for step in entry.fold(rule.near_miss).steps]
    assert entry.missed_condition.holds is False


def test_the_sound_rule_is_stepped_and_verified(run):
    status, report = run(SOUND, "fold", GRAPH, "--verify")
    assert (report["steps"][0]["rule"], report["steps"][0]["node"]) == ("repeated-relu", "twice")
    assert (status, report["verify"]["ok"]) == (0, True)


@pytest.mark.parametrize(
    ("node", "step", "text", "holds"),
    [("twice", 1, "once comes from a Relu", True), ("once", None, "x comes from a Relu", False)],
)
def test_the_sound_rule_is_explained(node, step, text, holds, run):
    _, report = run(SOUND, "why", GRAPH, node)
    (tried,) = [attempt for attempt in report["attempts"] if attempt["rule"] == "repeated-relu"]
    assert tried["step"] == step
    assert [(condition["text"], condition["holds"]) for condition in tried["conditions"]] == [(text, holds)]


def test_verification_catches_the_unsound_rule_although_ordinary_inputs_do_not(run):
    status, report = run(UNSOUND, "fold", GRAPH, "--verify")
    verify = report["verify"]
    assert (status, verify["ok"]) == (1, False)
    assert report["steps"][verify["first_bad_step"] - 1]["rule"] == "root-of-square"
    assert verify["change"]["trial"] != "seeded inputs"


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero (line 5)"),
        ("return node.attrs['nope']", "KeyError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return mine.apply(node, check)", "RecursionError"),
        ("pass", "returned nothing"),
        ("while True: node = node", "did not return within"),
        ("return fl.Become('Sqrt', [x])", "does not end"),
        ("return fl.Become('Sqrt', [fl.New('n', 'Sqrt', [x], node.attrs)])", "does not end"),
        ("return 42", "invalid graph"),
        ("return fl.Become('Mul', [x])", "Mul takes 2"),
        ("return fl.Become('Nonsense', [x])", "unknown op"),
        ("return fl.Forward(node.output())", "depends on itself"),
        ("return fl.Become('Abs', [fl.new_constant('c', fl.Tensor.of(True), [])])", "but c is bool"),
    ],
)
def test_a_rule_that_goes_wrong_is_stopped_and_named(body, refusal, run, tmp_path, monkeypatch):
    monkeypatch.setattr(own_rules, "MAX_SECONDS", 0.3 if "while" in body else 60)
    rules, result = tmp_path / "mine.py", tmp_path / "result.pb"
    rules.write_text(
        "import graphviz_core as fl\n"
        "@fl.rule('my-rule', ops=['Sqrt'])\n"
        "def mine(node, check):\n"
        "    (x,) = check.operands(node)\n"
        f"    {body}\n"
    )
    status, message = run(rules, "fold", GRAPH, "-o", str(result))
    assert status == 2 and not result.exists()
    assert "'my-rule'" in message and refusal in message and message.count("\n") == 1


@pytest.mark.parametrize(
    ("source", "refusal"),
    [
        ("def (", "SyntaxError"),
        ("import graphviz_core as fl", "declares no rule"),
        ("import graphviz_core as fl\nmine = fl.rule('unit-tile')(print)", "two rules named 'unit-tile'"),
    ],
)
def test_a_file_that_does_not_load_is_refused(source, refusal, run, tmp_path):
    (tmp_path / "mine.py").write_text(source)
    status, message = run(tmp_path / "mine.py", "fold", GRAPH)
    assert status == 2 and refusal in message
