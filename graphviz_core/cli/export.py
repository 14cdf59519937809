"""`foldlens export`: a page, a picture, the cost table, or the graph at a step."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from shlex import join

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.documents import open_document
from graphviz_core.cli.terminal import print_json, print_line, print_warning
from graphviz_core.dialects.saving import left_behind, names_a_folder, save
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.cutout import cut_out_of_trace
from graphviz_core.explain.trace.history import Trace
from graphviz_core.explain.why.cutout import Cutout, cut_out
from graphviz_core.files.writing import writable_target, write_whole
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import format_bytes
from graphviz_core.session import Options, Session
from graphviz_core.view.exports.files import VIEW_FORMATS, export, format_of, model_at


def run(args: Namespace) -> int:
    name, is_folder = Path(args.output).name, names_a_folder(args.output)
    target = writable_target(args.output, is_folder=is_folder)
    document = open_document(args)
    viewer, session = document.viewer, document.session
    is_graph = is_folder or format_of(name, viewer.model.dialect) not in VIEW_FORMATS
    is_cutout = is_graph and args.around is not None
    if is_cutout and args.step:
        raise FoldlensError(
            "A cut-out is taken at the step that decides its node's fate, so leave out --step"
        )
    with activity("Exporting"):
        cutout = _cut_out(session, viewer.stages, args.around) if is_cutout else None
        graph = cutout.model if cutout else model_at(viewer, args.step) if is_graph else None
        if graph:
            fetched = tuple(cutout.fetches) if cutout else graph.fetches or session.fetches
            graph = replace(graph, fetches=fetched)
            save(graph, args.output)
        else:
            write_whole(args.output, export(viewer, name, args.step, args.around))
    size = sum(file.stat().st_size for file in (target, *target.rglob("*")) if file.is_file())
    missing = left_behind(graph, args.output) if graph else []
    for sentence in [
        *(viewer.history.warnings if session.recording and viewer.step_count is not None else ()),
        *missing,
    ]:
        print_warning(sentence)
    if args.json:
        about = cutout and {
            "fetches": list(cutout.fetches),
            "outcome": cutout.outcome,
            "tried": cutout.is_tried,
        }
        print_json(
            {
                "dialect": viewer.model.dialect.name,
                "output": args.output,
                "bytes": size,
                "cutout": about,
                "left_behind": missing,
            }
        )
        return SUCCESS
    print_line(f"Wrote {args.output} ({format_bytes(size)}).")
    if cutout:
        fetches = join(f"--fetch={fetch}" for fetch in cutout.fetches)
        print_line(
            f"With {fetches}, as in the whole model: {cutout.outcome}"
            if cutout.is_tried
            else f"In the whole model, {cutout.outcome}. No optimizer was run on the cut-out."
        )
    return SUCCESS


def _cut_out(session: Session, stages: Stages, node: str) -> Cutout:
    options = session.options

    def retrace(part: Model, fetches: tuple[str, ...]) -> Trace:
        return Session(part, Options(fetch=fetches, using=options.using, level=options.level)).trace()

    if session.recording:
        return cut_out_of_trace(stages, node, retrace if options.using else None)
    return cut_out(stages, node)
