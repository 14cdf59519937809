"""A tab's state and its URL, without a browser."""

from dataclasses import replace

import pytest

from graphviz_core.analysis.costs.devices import DEVICES
from graphviz_core.session import ModelFile, Options
from graphviz_core.ui.browser_tab import LAUNCH, UPLOAD_AGAIN, BrowserTab
from graphviz_core.ui.urls import parse
from graphviz_core.view.documents import Document
from graphviz_core.view.place import Place

OWN = b"x = float32[None, 4]\ny = Mul(x, Neg(Const(2.0)))"


def tab_at(query):
    tab = BrowserTab()
    tab.visit(parse(query))
    return tab


@pytest.mark.parametrize(
    "query",
    [
        "",
        "sample=cnn.pb&dim=batch=8&profile=grappler&disable=add-zero&disable=fold-node&device=gpu&step=3",
        "fetch=norm/rsqrt&stop-after=2&device=2000,0.5&page=costs&measure=seconds&scope=norm/&filter=a+%26+b",
        "step=4&tab=list&chains=1&node=norm/rsqrt&side=after&by-rule=fold-node&by-name=norm&by-caution=1",
        "sample=cnn.onnx&opset=21&profile=deploy",
        "page=rewrites&tab=missed&open=a&open=b",
        "group=g&ranking=scopes&open=&aside=&within=a&within=b",
        "node=a&inputs-of=a",
        "page=compare&node=a&before=folded&after=open&kind=added",
        "page=playground&graph=abc&profile=aggressive",
    ],
)
def test_a_link_is_written_as_it_is_read(query):
    tab = tab_at(query)
    assert (tab.address()["query"], tab.error) == (query, None)


def test_the_options_of_a_link_are_those_of_the_document():
    options = tab_at(
        "sample=cnn.pb&profile=grappler&disable=add-zero&dim=batch=8&device=gpu"
    ).document.options
    assert options == Options(
        dims={"batch": 8}, profile="grappler", disable=("add-zero",), device=DEVICES["gpu"]
    )
    assert tab_at("page=playground&profile=grappler").document.options.profile == "safe"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("step=3&disable=no-such", "no-such"),
        ("step=3&dim=batch=-1", "whole number"),
        ("step=3&opset=20", "Only an ONNX model has an opset"),
        ("step=3&device=0,0", "finite rates"),
        ("step=3&input=x", "a name and a shape"),
        ("step=3&sample=../pyproject.toml", "no sample named"),
        ("tab=verify", "'verify', is none of step"),  # a link runs nothing
        ("step=three", "not a step’s number"),
        ("page=nowhere&measure=joy", "'joy', is none of ops"),
    ],
)
def test_a_bad_link_says_what_is_wrong_and_shows_no_other_step(query, words):
    tab = tab_at(query)
    assert words in tab.error
    assert tab.address()["query"] == ""


def test_a_link_cannot_name_rules_to_run(tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert tab_at(f"rules={rules}").address()["query"] == ""
    assert list(tmp_path.iterdir()) == [rules]


def test_a_link_changes_or_clears_the_flags_of_the_command_line(tmp_path, monkeypatch):
    path = tmp_path / "own.fl"
    path.write_bytes(OWN)
    launched = Document.open(ModelFile("own.fl", path), Options(dims={"batch": 2}, profile="grappler"))
    monkeypatch.setattr(LAUNCH, "document", launched)
    assert tab_at("").address()["query"] == "dim=batch=2&profile=grappler"
    assert tab_at("dim=batch=5").state.options.argv() == ["--dim=batch=5", "--profile=grappler"]
    tab = tab_at("")
    tab.set_options(lambda _: Options())
    assert tab_at(tab.address()["query"]).state.options.argv() == []


def test_the_place_in_an_upload_waits_for_the_same_file():
    first = tab_at("")
    first.open(ModelFile("own.fl", OWN))
    first.set_options(lambda options: replace(options, dims={"batch": 3}))
    first.move("main", Place.at(1))
    query = first.address()["query"]
    assert "own" not in query

    reloaded = tab_at(query)
    assert (reloaded.error, reloaded.page, reloaded.address()["query"]) == (UPLOAD_AGAIN, "graph", query)
    reloaded.open(ModelFile("renamed.fl", OWN))
    assert (reloaded.error, reloaded.state.place().step, reloaded.state.options.dims) == (
        None,
        1,
        {"batch": 3},
    )

    other = tab_at(query)
    other.open(ModelFile("own.fl", OWN + b"\nz = Neg(y)"))
    assert (other.page, other.state.options.dims) == ("graph", {})


def test_another_device_keeps_the_step_and_the_run():
    tab = tab_at("step=4&disable=div-by-one")
    history = tab.document.viewer.history
    tab.set_options(lambda options: replace(options, device=DEVICES["gpu"]))
    assert tab.document.viewer.history is history
    assert tab.address()["query"] == "disable=div-by-one&device=gpu&step=4"


def test_a_late_report_of_a_canvas_does_not_undo_a_jump():
    tab = tab_at("")
    connection = tab.connect("main", tab.document.viewer)
    tab.show_node("norm/rsqrt")
    tab.follow(connection, connection.revision, Place.at(4), is_jump=False)
    assert tab.address()["query"] == "node=norm/rsqrt"


def test_a_link_may_spell_what_is_set_aside_as_the_first_release_did():
    tab = tab_at("aside=optimiser&aside=savers+and+initialisers")
    assert tab.address()["query"] == "aside=optimizer&aside=savers+and+initializers"
