"""`foldlens export`, the notebook view, and what `foldlens view` refuses."""

import csv
import html
import socket
import tomllib
from xml.etree import ElementTree

import pygraphviz
import pytest

from graphviz_core.cli import main
from graphviz_core.dialects.loading import load, parse
from graphviz_core.rewriting.driver import fold
from graphviz_core.view.exports.notebook import show
from graphviz_core.view.pages.samples import shipped
from tests.view.graphs import AWKWARD, AWKWARD_NAMES, chain

FOLDS = "x = float32[2]\na = Const([1.0, 2.0])\nb = Neg(a)\ny = Mul(x, b)"


@pytest.fixture
def export(tmp_path):
    def run(text, name, *options, status=0):
        (tmp_path / "in.fl").write_text(text)
        assert main(["export", str(tmp_path / "in.fl"), "-o", str(tmp_path / name), *options]) == status
        return tmp_path / name

    return run


def texts_in(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_names_stay_text_in_svg(export):
    assert set(AWKWARD_NAMES) <= set(texts_in(export(AWKWARD, "out.svg").read_bytes()))


def test_names_stay_text_in_dot(export):
    graph = pygraphviz.AGraph(export(AWKWARD, "out.dot"))
    assert (len(graph), graph.number_of_edges()) == (8, 7)
    assert set(AWKWARD_NAMES) <= set(texts_in(graph.draw(format="svg", prog="dot")))


def test_names_stay_text_in_csv(export):
    rows = list(csv.DictReader(export(AWKWARD, "out.csv").read_text().splitlines()))
    assert [row["name"] for row in rows[1:]] == [name.replace("=1+1", "'=1+1") for name in AWKWARD_NAMES]
    assert (rows[1]["ops"], rows[1]["bytes"]) == ("2", "16")


def test_a_page_has_no_more_script_tags_for_awkward_names(export):
    pages = [export(text, "out.html").read_text() for text in (AWKWARD, FOLDS)]
    assert pages[0].count("</script>") == pages[1].count("</script>")


def test_the_svg_of_a_step_has_both_sides(export):
    texts = texts_in(export(FOLDS, "out.svg", "--step=1").read_bytes())
    assert {"Before · 4 nodes", "After · 3 nodes", "removed"} <= set(texts)


@pytest.mark.parametrize(("step", "op", "size"), [(0, "Neg", 4), (1, "Const", 4), (2, "Const", 3)])
def test_the_graph_at_a_step(export, step, op, size):
    graph = load(export(FOLDS, "out.pb", f"--step={step}")).main
    assert (graph["b"].op, len(graph)) == (op, size)


def test_around_a_node(export):
    table = export(chain([f"n{index}" for index in range(50)]), "out.csv", "--around=n25").read_text()
    assert {row["name"] for row in csv.DictReader(table.splitlines())} == {f"n{i}" for i in range(21, 30)}


def test_a_cutout_folds_as_the_whole_did(export):
    cutout = load(export(FOLDS + "\nz = Abs(y)\nw = Abs(z)", "out.fl", "--around=b"))
    assert "w" not in cutout.main
    assert ("fold-node", "b") in [(step.rule, step.node) for step in fold(cutout).steps]


@pytest.mark.parametrize(
    ("name", "option", "message"),
    [
        ("out.png", "--step=0", "must end in"),
        ("out.svg", "--step=9", "no step 9"),
        ("out.html", "--around=q", "no node named 'q'"),
    ],
)
def test_a_refused_export_writes_nothing(export, capsys, name, option, message):
    assert not export(FOLDS, name, option, status=2).exists()
    assert message in capsys.readouterr().err


def test_a_notebook_gets_the_page_in_a_frame():
    shown = show(fold(parse(FOLDS)), step=1)
    assert html.unescape(shown._repr_html_().split('srcdoc="')[1].split('"')[0]) == shown.page


def test_view_refuses_a_missing_file_and_a_busy_port(tmp_path, capsys):
    assert main(["view", str(tmp_path / "gone.pb")]) == 2
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["view", f"--port={busy.getsockname()[1]}"]) == 2
    missing, taken = capsys.readouterr().err.splitlines()
    assert "gone.pb: No such file" in missing and "Cannot listen" in taken


def test_the_server_is_private():
    config = tomllib.loads((shipped(".streamlit") / "config.toml").read_text())
    assert (config["server"]["address"], config["browser"]["gatherUsageStats"]) == ("127.0.0.1", False)
