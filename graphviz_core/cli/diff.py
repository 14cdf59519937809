"""`foldlens diff`: compare any two graphs."""

from argparse import Namespace
from dataclasses import replace

from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.opening import options_of, source_at
from graphviz_core.cli.terminal import (
    print_heading,
    print_json,
    print_line,
    print_more,
    print_table,
    text,
)
from graphviz_core.cli.verifying import print_verification, read_feed_option
from graphviz_core.explain.diff.attribution import Attribution, Replay, attribute, profiles_to_try
from graphviz_core.explain.diff.changes import Change, Diff
from graphviz_core.explain.diff.pairing import sized_alike
from graphviz_core.explain.verify import verify_diff
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import clipped, format_ops
from graphviz_core.session import ModelFile, Options, Session

SHOWN = 12  # changes of each kind, without --all
KINDS = {
    "folded": "Folded into constants",
    "simplified": "Simplified to another op",
    "edited": "Edited in attributes or values",
    "rewired": "Rewired",
    "reshaped": "The same but for their shape",
    "pruned": "Pruned",
    "added": "Added",
}


def run(args: Namespace) -> int:
    feed = read_feed_option(args)
    if not args.explain and (args.profile or args.disable or args.rules or args.stop_after is not None):
        raise FoldlensError("diff folds a graph only to explain the changes. Add --explain.")
    options = options_of(args)
    before = Session.open(source_at(args.before), options)
    diff = Diff(before.model, _open_after(source_at(args.after), options))
    fetches = before.fetches if args.fetch or args.no_fetch else ()
    attribution = verification = None
    if args.explain:
        with activity("Folding the first graph"):
            attribution = attribute(diff, fetches, _replays(args.profile, before))
    if args.verify or feed:
        with activity("Verifying") as show:
            verification = verify_diff(diff, fetches, feed, show, args.engine)

    if args.json:
        findings = {
            "explained": attribution.explained if attribution else {},
            "unexplained": attribution.unexplained if attribution else [],
            "profile": attribution and attribution.profile,
            "verify": verification and verification.to_json(),
        }
        print_json(diff.to_json() | findings)
    else:
        _print_diff(diff, attribution, None if args.all else SHOWN)
        if verification:
            print_verification(verification)
    return FINDING if diff or (verification and not verification.ok) else SUCCESS


def _open_after(source: ModelFile, options: Options) -> Model:
    """Folding the first graph may have used up a size or dropped a node, so the second need not have them."""
    plain = replace(options, inputs={}, dims={}, no_fetch=())
    try:
        model = Session.open(source, plain).model
    except FoldlensError:  # or a signature: a graph that was written from one has none
        if (
            not options.signature
            or (model := Session.open(source, replace(plain, signature=None)).model).signatures
        ):
            raise
    return sized_alike(model, options.inputs, options.dims, options.fetch)


def _replays(profile: str | None, before: Session) -> list[Replay]:
    options = before.options
    profiles = [profile] if profile else profiles_to_try(before.model)
    return [
        Replay(name, tuple(options.disable), options.stop_after, tuple(options.rules)) for name in profiles
    ]


def _print_diff(diff: Diff, attribution: Attribution | None, limit: int | None) -> None:
    print_line(text(diff.before.name, "bold"), " → ", text(diff.after.name, "bold"))
    totals = [inspection.graph_costs.totals for inspection in diff.inspections]
    ops = [
        ("~" if total.unknown_shapes or total.unmodelled else "") + format_ops(total.ops) for total in totals
    ]
    renamed = f", {len(diff.renamed):,} renamed" if diff.renamed else ""
    print_line(
        f"  Nodes       {totals[0].nodes:,} → {totals[1].nodes:,}  ({diff.unchanged:,} unchanged{renamed})"
    )
    print_line(f"  Operations  {ops[0]} → {ops[1]}")
    if not diff:
        print_line()
        print_line(diff.sameness)
    for kind, heading in KINDS.items():
        if changes := [change for change in diff.changes if change.kind == kind]:
            print_heading(f"{heading}: {len(changes):,}")
            rows = [_row(change, attribution) for change in changes[:limit]]
            print_table(["Node", "Op", "Change", *(["Can be made by"] if attribution else [])], rows)
            print_more(len(changes) - len(rows), "node")
    if diff.functions:
        print_heading(f"Functions: {len(diff.functions):,}")
        print_table(["Function", "Change"], list(diff.functions.items())[:limit])
    if attribution and diff:
        _print_attribution(attribution, limit)


def _row(change: Change, attribution: Attribution | None) -> list[str]:
    ops = " → ".join(dict.fromkeys(node.op for node in (change.old, change.new) if node))
    hidden = ("op", "inputs") if change.kind == "folded" else ("op",)
    details = [
        f"{part.label}: {part.before} → {part.after}" for part in change.details if part.aspect not in hidden
    ]
    rule = [attribution.rule_for(change)] if attribution else []
    return [change.name, ops, "; ".join(clipped(detail) for detail in details), *rule]


def _print_attribution(attribution: Attribution, limit: int | None) -> None:
    unexplained = attribution.unexplained
    print_heading(attribution.summary)
    for name in unexplained[:limit]:
        print_line(f"  not explained: {name}")
    print_more(len(unexplained) - len(unexplained[:limit]), "node")
    for caveat in attribution.caveats:
        print_line(text(f"  {caveat}", "dim"))
