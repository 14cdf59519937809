"""Every code example in README.md and docs/ is run.

A page runs from top to bottom, in a folder of its own that holds copies of sample_graphs/ and examples/.
The word after a block's opening fence says what happens to it:

- `python` is run, in one namespace for the whole page. A block with `>>>` is a doctest.
- `fl` must parse.
- `sh` and `console`: each `foldlens …` line is run, and must exit with 0, or with N if the line ends in
  `# exits with N`. In `console`, commands start with `$ `, and the lines under one must appear in its output,
  in order. Spacing is ignored, and `…` or `...` stands for anything. A command that opens the app or needs
  TensorFlow only has its options parsed, and other programs are left alone.
- Any other language is ignored.

Two marks may follow the language. `title="name"` also saves the block as that file, for later blocks to
use. `no-run` is for a block that needs TensorFlow or the reader's own files: its syntax is still checked.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from graphviz_core.cli import main
from graphviz_core.cli.arguments import parse_arguments
from graphviz_core.dialects.loading import parse

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def run_page(tmp_path, monkeypatch, capsys):
    for folder in ("sample_graphs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)

    def run(markdown):
        names = {}
        for block in MarkdownIt().parse(markdown):
            if block.type == "fence":
                try:
                    run_block(block.info, block.content, names, capsys)
                except BaseException as error:
                    error.add_note(f"in the block at line {block.map[0] + 1}")
                    raise

    return run


def run_block(info, code, names, capsys):
    language, *marks = info.split() or [""]
    runs = "no-run" not in marks
    if title := re.search(r'title="([^"]+)"', info):
        Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
        Path(title[1]).write_text(code, encoding="utf-8")
    if language == "fl":
        parse(code)
    elif language == "python":
        run_python(code, names, runs)
    elif language in ("sh", "console"):
        for command, expected in commands(code, prompt="$ " if language == "console" else ""):
            run_command(command, expected, runs, capsys)


def run_python(code, names, runs):
    session = doctest.DocTestParser().get_doctest(code, {}, "example", None, 0)
    program = compile("".join(example.source for example in session.examples) or code, "example", "exec")
    if runs and session.examples:
        session.globs = names
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(session, clear_globs=False).failed
    elif runs:
        exec(program, names)


def commands(code, prompt):
    """Each command, with the lines of output that are shown under it."""
    found = []
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith(prompt):
            found.append((line.removeprefix(prompt).strip(), []))
        elif found:
            found[-1][1].append(line)
    return [(command, lines) for command, lines in found if command.split()[:1] == ["foldlens"]]


def run_command(command, expected, runs, capsys):
    argv = shlex.split(re.split(r" [|>] ", command)[0], comments=True)[1:]
    args = None if "--help" in argv else parse_arguments(argv)
    if not runs or (args and (args.command == "view" or "--against-tensorflow" in argv)):
        return
    stated = re.search(r"# exits with (\d)", command)
    capsys.readouterr()
    status = main(argv)
    output = "".join(capsys.readouterr())
    assert status == (int(stated[1]) if stated else 0), f"{command}\n{output}"
    printed = map(squeezed, output.splitlines())
    for line in filter(None, (squeezed(line) for line in expected if line.strip() not in ("…", "..."))):
        pattern = ".*".join(re.escape(part.strip()) for part in re.split(r"…|\.\.\.", line))
        assert any(re.fullmatch(pattern, real) for real in printed), f"{command} lacks {line!r}:\n{output}"


def squeezed(line):
    return " ".join(re.sub("─+", "─", line).split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_on_the_page_runs(page, run_page):
    run_page(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("language", "code", "fault"),
    [
        ("fl", "y = Relu(x)", "no node named"),
        ("python", "assert 1 == 2, 'untrue'", "untrue"),
        ("python", ">>> 1 + 1\n3", "failed"),
        ("python no-run", "def", "invalid syntax"),
        ("sh", "foldlens inspect missing.pb", "missing.pb"),
        ("sh", "foldlens rules unit-tile  # exits with 1", "0 == 1"),
        ("sh no-run", "foldlens fold model.pb --no-such-option", r"\A2\n"),
        ("console", "$ foldlens rules unit-tile\nsomething else", "lacks"),
    ],
)
def test_a_wrong_example_is_caught(language, code, fault, run_page):
    with pytest.raises(BaseException, match=fault):
        run_page(f"```{language}\n{code}\n```")
