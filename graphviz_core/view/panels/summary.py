"""The panel of a whole model, and of one group: totals, problems and what costs most."""

from collections import Counter
from collections.abc import Sequence

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.parameters import UNKNOWN_PARAMETERS
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.layers.roles import GRADIENTS, OPTIMIZER
from graphviz_core.analysis.layers.titles import INFERRED
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.wording import format_bytes, format_count, only_if, plural
from graphviz_core.view.panels import blocks, measured
from graphviz_core.view.panels.blocks import Section, Tone
from graphviz_core.view.panels.rankings import costliest_layers, costliest_nodes
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.cards import is_inferred
from graphviz_core.view.picture.drawing import Drawing
from graphviz_core.view.picture.labels import tensor_text
from graphviz_core.view.picture.measures import MEASURES, amounts_of, on_device
from graphviz_core.view.picture.outline import Item
from graphviz_core.view.picture.pictures import Pictures

MOST_PROBLEMS = 8


def summary_panel(
    inspection: Inspection,
    pictures: Pictures,
    measure: str,
    ranking: str,
    about: str,
    device: Device = DEFAULT_DEVICE,
) -> Json:
    annotated, drawing = pictures.sides[0], pictures.drawing()
    whole = amounts_of(inspection.fetched, device)[measure]
    needed = inspection.model.main.needed_by(inspection.fetches)
    if ranking == "scopes":
        ranked = costliest_layers(drawing, needed, measure, device, whole)
    else:
        running = [name for name in inspection.costs if name in needed]
        ranked = costliest_nodes(annotated, running, measure, device, whole)
    options = [("Nodes", {"ranking": "nodes"}), ("Layers", {"ranking": "scopes"})]
    switch = blocks.choice(options, int(ranking == "scopes"))
    folding = blocks.buttons(("What folds", {"tab": "whole"}), ("What does not, and why", {"tab": "missed"}))
    inputs = [node.output() for node in inspection.model.main if annotated.opset.traits(node).input]
    model = inspection.model
    versions = model.dialect.versions(model)
    return blocks.panel(
        [blocks.text(about, "plain")] if about else [],
        [*_totals(inspection), *_by_role(inspection, annotated, measure, device), folding],
        measured.run_section(inspection),
        _problems(annotated, list(annotated.diagnostics)),
        [
            blocks.heading("Costliest", f"by {MEASURES[measure].label}{on_device(measure, device)}"),
            switch,
            ranked,
        ],
        blocks.titled_rows("Inputs", _ends(inspection, inputs)),
        blocks.titled_rows("Outputs", _ends(inspection, inspection.fetched_tensors)),
        [blocks.heading(model.dialect.title), blocks.text(" · ".join(versions))] if versions else [],
    )


def group_panel(drawing: Drawing, item: Item, actions: Json) -> Json:
    """`actions` are its buttons, by label."""
    annotated = drawing.sides[0]
    everything = drawing.outline.nodes_in(item)
    names = [name for name in everything if name in annotated.graph]
    amounts = drawing.amounts(item, DEFAULT_DEVICE)  # it shows no time
    parameters = annotated.add_up(names).known_parameters
    figures = [(amounts["ops"].text("ops"), "operations"), (amounts["bytes"].text("bytes"), "moved")]
    figures += only_if(parameters != 0, (format_count(parameters), "parameters"))
    scope = item.prefix if item.parts else item.prefix.removesuffix(f"{item.label}/")
    changes = [
        blocks.link(name, value=drawing.statuses[name], shown=annotated.short_name(name))
        for name in everything
        if name in drawing.statuses
    ]
    nodes = map(annotated.graph.__getitem__, names)
    ops = Counter(node.op for node in nodes if not annotated.opset.traits(node).uncounted).most_common()
    ranked = costliest_nodes(annotated, names, "ops", DEFAULT_DEVICE, amounts["ops"], item.prefix, most=6)
    return blocks.panel(
        [
            blocks.title(item.label, badge=plural(annotated.count_nodes(names), "node"), note=scope),
            *only_if(is_inferred(annotated, item), blocks.text(INFERRED)),
            blocks.buttons(*actions.items()),
        ],
        blocks.titled_rows("Changes", changes),
        [blocks.heading("Cost"), blocks.stats(*figures)],
        measured.group_section(annotated, names),
        _problems(annotated, names),
        [blocks.heading("Costliest nodes"), ranked] if amounts["ops"].value else [],
        blocks.titled_rows("Ops", [blocks.row(name=op, value=f"{count:,}") for op, count in ops]),
    )


def _totals(inspection: Inspection) -> Section:
    totals, memory = inspection.fetched, inspection.memory
    symbols = [symbol.text for symbol in inspection.inference.symbols() if symbol.axis is not None]
    section = [
        blocks.heading("One run"),
        blocks.stats(
            (amounts_of(totals)["ops"].text("ops"), "operations"),
            (format_count(totals.known_parameters), "parameters"),
            ("≥ " * (not memory.is_exact) + format_bytes(memory.peak_bytes), "peak memory"),
        ),
    ]
    if symbols:
        named = ", ".join(symbols[:4] + only_if(len(symbols) > 4, "…"))
        section.append(blocks.text(f"Counted with {named} at 1.") | {"hint": " The Sizes menu changes that."})
    if totals.unknown_parameters:
        section.append(blocks.text(UNKNOWN_PARAMETERS))
    if totals.per_iteration:
        section.append(blocks.text("A loop of unknown length counts for one iteration."))
    if totals.unmodelled:
        section.append(blocks.text(f"Not counted: {', '.join(totals.unmodelled)}."))
    return section


def _by_role(inspection: Inspection, annotated: AnnotatedGraph, measure: str, device: Device) -> Section:
    roles = inspection.hierarchy.roles
    if GRADIENTS not in roles.values():
        return []
    parts = dict.fromkeys(["forward", GRADIENTS, OPTIMIZER], 0.0)
    for name in inspection.costs:
        if (role := roles.get(name, "forward")) in parts:
            parts[role] += annotated.weight(name, measure, device)
    total = sum(parts.values())
    if not total:
        return []
    return [
        {
            "type": "split",
            "items": [[f"{label} {x / total:.0%}", x / total] for label, x in parts.items() if x],
        }
    ]


def _problems(annotated: AnnotatedGraph, names: Sequence[str]) -> Section:
    found = [(name, problem) for name in names for problem in annotated.diagnostics.get(name, ())]
    section = [blocks.heading("Problems", f"{len(found):,}")]
    alike: dict[tuple[Tone, str], list[str]] = {}
    for name, problem in sorted(found, key=lambda pair: pair[1].severity):
        alike.setdefault((problem.severity, problem.message), []).append(name)
    for (severity, message), (name, *others) in list(alike.items())[:MOST_PROBLEMS]:
        more = f"and {len(others):,} more" if others else ""
        section += only_if(
            name in annotated.graph,
            blocks.rows([blocks.link(name, value=more, shown=annotated.short_name(name))]),
        )
        section.append(blocks.text(message, severity))
    return section if found else []


def _ends(inspection: Inspection, refs: Sequence[Ref]) -> list[Json]:
    known = inspection.inference
    return [
        blocks.row(
            name=inspection.model.interface_name(ref),
            value=tensor_text(known.fact(ref)) if known.outputs[ref.node] else "",
            action={"node": ref.node},
        )
        for ref in refs
    ]
