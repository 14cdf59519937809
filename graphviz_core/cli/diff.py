"""`foldlens diff`: compare any two graphs."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.opening import options_of, source_at
from graphviz_core.cli.terminal import (
    is_cramped,
    print_heading,
    print_json,
    print_line,
    print_more,
    print_table,
    stacked,
    text,
)
from graphviz_core.cli.verifying import print_verification, read_feed_option
from graphviz_core.explain.diff.attribution import Attribution, Replay, attribute, profiles_to_try
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.diff.gate import Gate, Limit
from graphviz_core.explain.diff.pairing import input_sizes, sized_alike
from graphviz_core.explain.diff.review import NUMBERS, Review, Section, Tone
from graphviz_core.explain.verify import verify_diff
from graphviz_core.files.writing import cannot_write, writable_target, write_together
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.progress import activity
from graphviz_core.session import ModelFile, Options, Session, read, read_alike
from graphviz_core.view.exports.comment import comment

SHOWN = 12  # rows of each table, without --all
STYLES: dict[Tone, str] = {"plain": "", "good": "green", "warning": "yellow", "bad": "red"}
REPORTS = (".md", ".html")


def run(args: Namespace) -> int:
    limits = list(map(Limit.parse, args.max_increase))
    for output in args.output:
        if not output.lower().endswith(REPORTS):
            raise cannot_write(output, f"the name of a report must end in {' or '.join(REPORTS)}")
        writable_target(output)
    feed = read_feed_option(args)
    if not args.explain and (args.profile or args.disable or args.rules or args.stop_after is not None):
        raise FoldlensError("diff folds a graph only to explain the changes. Add --explain.")
    options = options_of(args)
    with activity("Comparing"):
        before, after = _open_both(source_at(args.before), source_at(args.after), options)
        fetches = before.fetches if args.fetch or args.no_fetch else ()
        diff = Diff(before.model, after, fetches)
    attribution = verification = None
    if args.explain:
        with activity("Folding the first graph"):
            attribution = attribute(diff, fetches, _replays(args.profile, before))
    if args.verify or feed:
        with activity("Verifying") as show:
            verification = verify_diff(diff, fetches, feed, show, args.engine)
    gate = Gate(diff, limits, verification) if limits else None
    review = Review(diff, gate, verification, attribution)

    if args.output:
        with activity("Writing the report"):
            write_together({name: [_report(review, name, args.all).encode()] for name in args.output})
    if args.json:
        print_json(review.to_json())
    else:
        _print_review(review, None if args.all else SHOWN, args.output)
    if gate:
        return SUCCESS if gate.ok else FINDING
    return FINDING if diff or (verification and not verification.ok) else SUCCESS


def _open_both(first: ModelFile, second: ModelFile, options: Options) -> tuple[Session, Model]:
    loaded, after = read(first, options), read_alike(second, options)
    dims = options.dims
    if dims:  # a size that only the second graph leaves open is for that one
        own, others = input_sizes(loaded), input_sizes(after)
        dims = {name: size for name, size in dims.items() if name in own or name not in others}
    before = Session(loaded, replace(options, dims=dims), first)
    return before, sized_alike(after, options.inputs, options.dims, options.fetch)


def _replays(profile: str | None, before: Session) -> list[Replay]:
    options = before.options
    profiles = [profile] if profile else profiles_to_try(before.model)
    return [
        Replay(name, tuple(options.disable), options.stop_after, tuple(options.rules)) for name in profiles
    ]


def _report(review: Review, name: str, is_whole: bool) -> str:
    if name.lower().endswith(".md"):
        return comment(review, None) if is_whole else comment(review)
    from graphviz_core.view.pages.comparison import Comparison  # drawing is slow to import

    return Comparison(review).page()


def _print_review(review: Review, limit: int | None, written: Sequence[str]) -> None:
    """The verdict comes last, where a log of CI opens."""
    print_line(text(review.names[0], "bold"), " → ", text(review.names[1], "bold"))
    print_line(review.headline)
    print_line()
    print_table(["", "Before", "After", "Change"], review.figures, numbers=["Before", "After", "Change"])
    for note in review.notes:
        print_line(text(note, "dim"))
    for section in [*review.sections(limit), *review.details(limit)]:
        _print_section(section)
    if review.attribution and review.diff:
        _print_attribution(review.attribution, limit)
    if review.verification:
        print_verification(review.verification)
    if written or review.verdict:
        print_line()
    for name in written:
        print_line(f"Wrote {name}.")
    if review.verdict:
        words, tone = review.verdict
        print_line(text(words, f"bold {STYLES[tone]}"))


def _print_section(section: Section) -> None:
    rows = [
        [text(name), text(fate, STYLES[tone]), *map(text, rest)] for (name, fate, *rest), tone in section.rows
    ]
    columns = section.columns
    if columns[1] == "Change" and is_cramped(columns, rows):  # two lines for each row
        columns = [columns[0], *columns[2:]]
        rows = [
            [stacked(name, fate), *map(_before_above_after, rest, columns[1:])] for name, fate, *rest in rows
        ]
    print_heading(section.title)
    print_table(columns, rows, numbers=NUMBERS)
    print_more(section.left_out, section.noun)


def _before_above_after(cell: Text, column: str) -> Text:
    before, arrow, after = cell.plain.partition(" → ")
    return stacked(before, text(f"→ {after}")) if arrow and column != "Details" else cell


def _print_attribution(attribution: Attribution, limit: int | None) -> None:
    unexplained = attribution.unexplained
    print_heading(attribution.summary)
    for name in unexplained[:limit]:
        print_line(f"  not explained: {name}")
    print_more(len(unexplained) - len(unexplained[:limit]), "node")
    for caveat in attribution.caveats:
        print_line(text(f"  {caveat}", "dim"))
