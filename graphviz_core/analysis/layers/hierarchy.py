"""The place of every node among the author's stages, blocks and layers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import FEW, Part, count_heavy, grouped, in_run_order, with_groups
from graphviz_core.analysis.layers.roles import find_roles, without_gradient_scope
from graphviz_core.analysis.layers.scopes import scope_of, scope_tree, unwrapped
from graphviz_core.analysis.layers.stems import drop_prefixes, group_by_stem
from graphviz_core.analysis.layers.strays import adopt_strays, group_glue
from graphviz_core.analysis.layers.structure import find_blocks
from graphviz_core.analysis.layers.titles import is_generated, kind_of, unnamed_parts
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.models import Model, Signature

LARGE = 60  # nodes
CROWD = 20  # so many parts are grouped even where no name says how
MOST_UNLIKE = 16  # parts side by side, apart from a numbered series
MOST_HEAVY_IN_A_LAYER = 8


class Hierarchy:
    def __init__(
        self, known: Inference, roles: Mapping[str, str] | None = None, signatures: Sequence[Signature] = ()
    ) -> None:
        """A node with a role is no part of the model."""
        opset, stated = known.opset, known.opset.paths(known.graph)
        self.roles = roles or {}
        self.flow = flow = Dataflow(
            [node for node in known.order if node.name not in self.roles], opset, known.fact
        )
        self._stated = stated
        self._scope = cache(partial(scope_of, opset=opset))
        self.outputs = self._outputs(signatures)  # groups of the nodes that only hand results out
        handing_out = {name for output in self.outputs for name in output.nodes}
        paths = {name: stated.get(name, name) for name in flow.nodes if name not in handing_out}
        paths |= {
            ref.node: key.replace("/", "_")
            for signature in signatures
            for key, ref in signature.inputs.items()
            if ref.node in paths and opset.traits(flow.nodes[ref.node]).input
        }
        parts, self.wrappers = unwrapped(scope_tree(paths, self._scope, flow), flow)
        for output in self.outputs:  # Keras names a result after its layer
            output.label += " (output)" * any(part.label == output.label for part in parts)
        self.root = Part("", "scope", list(flow.nodes), parts)
        self.groups: dict[str, Part] = {}  # by what the paths of their nodes start with
        pending = [("", self.root)]
        for prefix, group in pending:
            self.groups[prefix] = group
            group.parts = self._regrouped(group) + (self.outputs if group is self.root else [])
            _tell_apart(group.parts)
            pending += [(f"{prefix}{part.label}/", part) for part in group.parts if part.parts]

    @staticmethod
    def of(model: Model, known: Inference, fetches: Iterable[str]) -> "Hierarchy":
        """Of the main graph."""
        housekeeping = model.dialect.housekeeping(model)
        aside = housekeeping - model.main.needed_by(fetches) if housekeeping else ()
        return Hierarchy(known, find_roles(known.graph, known.order, aside), model.open_signatures)

    @cached_property
    def paths(self) -> dict[str, str]:
        """The labels of the groups around each node, and then its own, with slashes between."""
        paths: dict[str, str] = {}
        for prefix, group in self.groups.items():
            paths |= {part.nodes[0]: prefix + part.label for part in group.parts if not part.parts}
        for weight, reader in self.flow.reader_of.items():
            scope, slash, _ = paths[reader].rpartition("/")
            paths[weight] = scope + slash + self._stated.get(weight, weight).rpartition("/")[2]
        for name, role in self.roles.items():
            prefix, _, own = without_gradient_scope(self._stated.get(name, name)).rpartition("/")
            paths[name] = "/".join([role, *self._scope(prefix), own])
        return paths

    @property
    def inferred(self) -> set[str]:
        """The groups that the file has no name for."""
        return {prefix for prefix, group in self.groups.items() if group.origin == "structure"}

    def _regrouped(self, group: Part) -> list[Part]:
        """By names first. What is still a crowd is grouped by its structure."""
        flow = self.flow
        if group.origin == "structure" and (len(group.parts) <= CROWD or not count_heavy([group], flow)):
            return group.parts
        ends = [part for part in group.parts if self._is_end(part)]
        parts = [part for part in group.parts if not self._is_end(part)]
        drop_prefixes(parts, self.wrappers)
        if len(parts) > FEW or group.origin == "stem":
            parts = with_groups(parts, group_by_stem(parts, flow), flow)
        if self._holds_layers(group, parts):
            parts = self._by_structure(adopt_strays(parts, flow), is_large=len(group.nodes) > LARGE)
        return in_run_order([*ends, *parts], flow)

    def _holds_layers(self, group: Part, parts: Sequence[Part]) -> bool:
        """The nodes of a single layer are left as they are."""
        layers = sum(bool(part.parts and count_heavy([part], self.flow)) for part in parts)
        heavy = count_heavy(parts, self.flow)
        is_large = heavy > MOST_HEAVY_IN_A_LAYER or (heavy <= 1 and len(parts) > 2 * FEW)
        return group is self.root or group.origin == "stem" or layers > 1 or is_large

    def _by_structure(self, parts: list[Part], *, is_large: bool) -> list[Part]:
        flow = self.flow
        if len(parts) > CROWD:
            nameless = unnamed_parts(parts, flow) | {part for part in parts if not part.parts}
            if 2 * count_heavy(nameless, flow) > max(count_heavy(parts, flow), MOST_HEAVY_IN_A_LAYER // 2):
                return find_blocks(parts, flow)
        if not any(part.parts for part in parts) or not (is_large or len(parts) > FEW):
            return parts
        fewest = 2 if len(parts) > FEW else 3
        fewer = with_groups(parts, group_glue(parts, flow, fewest=fewest, broadly=False), flow)
        longest_series = max(Counter(kind_of(part) for part in fewer if part.origin != "node").values())
        if len(fewer) - longest_series > MOST_UNLIKE and count_heavy(parts, flow):
            return with_groups(parts, group_glue(parts, flow, fewest=fewest, broadly=True), flow)
        return fewer

    def _is_end(self, part: Part) -> bool:
        """Inputs and results stay in sight, and so does a weight that nothing reads."""
        node = self.flow.nodes[part.nodes[0]]
        traits = self.flow.opset.traits(node)
        return not part.parts and (traits.input or traits.result or not node.producers)

    def _outputs(self, signatures: Sequence[Signature]) -> list[Part]:
        """What is left of the calls around a model once they are inlined, under the name of their result."""
        flow, keys = self.flow, defaultdict(list)
        for signature in signatures:
            for key, ref in signature.outputs.items():
                keys[ref.node].append(key.replace("/", "_"))
        outputs, taken = [], set()
        for end in (name for name, readers in flow.readers.items() if not readers and flow.producers[name]):
            trail, pending = [], [end]
            while pending:
                name = pending.pop()
                if name not in taken and self._only_hands_on(name):
                    taken.add(name)
                    trail.append(Part(flow.nodes[name].op, "node", [name]))
                    pending += flow.nodes[name].producers
            if len(trail) > 1:
                label = "outputs" if len(keys[end]) > 1 else next(iter(keys[end]), "output")
                outputs.append(grouped(label, "structure", trail, flow))
        return outputs

    def _only_hands_on(self, name: str) -> bool:
        flow = self.flow
        if name not in flow.nodes or len(flow.readers[name]) > 1 or not flow.opset.has_control_edges:
            return False
        node, (prefix, _, own) = flow.nodes[name], name.rpartition("/")
        traits = flow.opset.traits(node)
        is_unnamed = flow.opset.is_wrapper(own) or is_generated(Part(own, "node", [name]), flow)
        only_waits = bool(node.control_inputs) and not node.inputs and traits.family == "control"
        return (
            (traits.identity or traits.identity_of_each or only_waits)
            and is_unnamed
            and not self._scope(prefix)
        )


def _tell_apart(parts: Sequence[Part]) -> None:
    """A path must name one group. An author's name stays as it is, and ours are numbered."""
    alike = defaultdict(list)
    for part in parts:
        if part.parts:
            alike[part.label].append(part)
    for label, namesakes in alike.items():
        first = next((part for part in namesakes if part.origin != "structure"), None)
        others = [part for part in namesakes if part is not first] if len(namesakes) > 1 else []
        for number, part in enumerate(others, 1 + bool(first)):
            part.name = part.label = f"{label} {number}"
