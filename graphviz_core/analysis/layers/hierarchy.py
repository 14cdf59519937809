"""The place of every node among the author's stages, blocks and layers."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

from graphviz_core.analysis.costs.graph_costs import MAX_SCOPE_DEPTH
from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.outputs import find_outputs
from graphviz_core.analysis.layers.parts import Part
from graphviz_core.analysis.layers.regrouping import regrouped, tell_apart
from graphviz_core.analysis.layers.roles import find_roles, without_gradient_scope
from graphviz_core.analysis.layers.scopes import scope_of, scope_tree, unwrapped
from graphviz_core.analysis.layers.stems import drop_prefixes
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.models import Model, Signature


class Hierarchy:
    def __init__(
        self, known: Inference, roles: Mapping[str, str] | None = None, signatures: Sequence[Signature] = ()
    ) -> None:
        """A node with a role is no part of the model."""
        self.roles = roles or {}
        model = [node for node in known.order if node.name not in self.roles]
        self.flow = Dataflow(model, known.opset, known.fact)
        self._stated = known.opset.paths(known.graph)
        self._scope = cache(partial(scope_of, opset=known.opset))
        self.outputs = find_outputs(self.flow, signatures) if known.opset.has_control_edges else []
        self.output_nodes = {name for output in self.outputs for name in output.nodes}
        tree = scope_tree(self._starting_paths(signatures), self._scope, self.flow)
        parts, self.wrappers = unwrapped(tree, self.flow)
        for output in self.outputs:  # Keras names a result after its layer
            if any(part.label == output.label for part in parts):
                output.label += " (output)"
        self.root = Part("", "scope", list(self.flow.nodes), parts)
        self.groups = self._regroup()  # by what the paths of their nodes start with

    @staticmethod
    def of(model: Model, known: Inference, fetches: Iterable[str]) -> "Hierarchy":
        """Of the main graph."""
        housekeeping = model.dialect.housekeeping(model)
        aside = housekeeping - model.main.needed_by(fetches) if housekeeping else ()
        return Hierarchy(known, find_roles(known.graph, known.order, aside), model.open_signatures)

    @cached_property
    def paths(self) -> dict[str, str]:
        """The labels of the groups around each node, and then its own, with slashes between."""

        @cache
        def prefix_in_role(role: str, stated: str) -> str:
            return "/".join([role, *self._scope(without_gradient_scope(f"{stated}/")), ""])

        paths: dict[str, str] = {}
        for prefix, group in self.groups.items():
            paths |= {part.nodes[0]: prefix + part.label for part in group.parts if not part.parts}
        for weight, reader in self.flow.reader_of.items():
            scope, slash, _ = paths[reader].rpartition("/")
            paths[weight] = scope + slash + self._stated.get(weight, weight).rpartition("/")[2]
        for name, role in self.roles.items():
            prefix, _, own = self._stated.get(name, name).rpartition("/")
            paths[name] = prefix_in_role(role, prefix) + own
        return paths

    @property
    def inferred(self) -> set[str]:
        """The groups that the file has no name for."""
        return {prefix for prefix, group in self.groups.items() if group.origin == "structure"}

    def _starting_paths(self, signatures: Sequence[Signature]) -> dict[str, str]:
        """As the file has them, but an input goes by its signature's name."""
        flow = self.flow
        paths = {name: self._stated.get(name, name) for name in flow.nodes if name not in self.output_nodes}
        return paths | {
            ref.node: key.replace("/", "_")
            for signature in signatures
            for key, ref in signature.inputs.items()
            if ref.node in paths and flow.opset.traits(flow.nodes[ref.node]).input
        }

    def _regroup(self) -> dict[str, Part]:
        """From the outside in, since a group's new parts may need regrouping in turn."""
        groups = [("", self.root)]
        for prefix, group in groups:
            drop_prefixes(group.parts, self.wrappers)
            if prefix.count("/") < MAX_SCOPE_DEPTH:
                group.parts = regrouped(group, self.flow, is_root=group is self.root)
            if group is self.root:
                group.parts += self.outputs
            tell_apart(group.parts)
            groups += [(f"{prefix}{part.label}/", part) for part in group.parts if part.parts]
        return dict(groups)
