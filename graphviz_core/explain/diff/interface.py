"""What a caller sees of two models: their inputs and outputs, and whether old calls still work."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref, StoredShape
from graphviz_core.ir.sizes import Expr, Size, Symbol, substitute

Role = Literal["input", "output", "signature"]
Sizes = Mapping[Symbol, Size]


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    ref: Ref
    fact: Fact
    shape: tuple[Size | None, ...] | None  # an input's is as declared, whatever sizes the user has set
    is_optional: bool = False

    def __str__(self) -> str:
        sizes = ["…"] if self.shape is None else ["?" if size is None else str(size) for size in self.shape]
        return f"{self.fact.dtype}[{','.join(sizes)}]"

    @property
    def numbers(self) -> list[int | None] | None:
        """Two models need not give an open size the same name."""
        return (
            None if self.shape is None else [size if isinstance(size, int) else None for size in self.shape]
        )

    def to_json(self) -> dict[str, Any]:
        shape = self.shape and [size.text if isinstance(size, Expr) else size for size in self.shape]
        return {
            "name": self.name,
            "dtype": self.fact.dtype.name,
            "shape": shape if shape is None else [*shape],
        }


@dataclass(frozen=True)
class PortChange:
    role: Role
    name: str  # the old one, if there is one
    change: Literal["added", "removed", "renamed", "retyped", "reshaped"]
    breaks: bool  # a call that worked may now fail, or get something that it does not expect
    before: Port | None = None
    after: Port | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.role,
            "name": self.name,
            "change": self.change,
            "breaks": self.breaks,
            "before": self.before and self.before.to_json(),
            "after": self.after and self.after.to_json(),
        }


class Interfaces:
    """Those of two models. `partners` leads from the name of a node in the second to one in the first."""

    def __init__(self, before: Inspection, after: Inspection, partners: Mapping[str, str]) -> None:
        self._models = before.model, after.model
        by_key = all(_signatures(model) for model in self._models)  # a frozen graph has lost the keys
        # Else the ends of the graphs are taken for the interface.
        self.are_declared = by_key or all(model.outputs for model in self._models)
        self._inputs = _paired(_inputs(before, by_key), _inputs(after, by_key), partners)
        old, new = _outputs(before, by_key), _outputs(after, by_key)
        if not self.are_declared:  # any tensor can be fetched, so one that has gained a reader is still there
            kept = {
                name: port.ref for name, port in old.items() if partners.get(port.ref.node) == port.ref.node
            }
            new |= _results(after, kept)
        self._outputs = _paired(old, new, partners)

    @property
    def old_sizes(self) -> Sizes:
        """What each open size of the second model is, when it is given the inputs of the first."""
        return {
            now.atom: was
            for old, new in self._inputs
            if old and new and old.fact.rank is not None and old.fact.rank == new.fact.rank
            for was, now in zip(old.fact.dims, new.fact.dims, strict=True)
            if isinstance(now, Expr) and isinstance(now.atom, Symbol)
        }

    def changes(self) -> Iterator[PortChange]:
        yield from self._signature_changes()
        for old, new in self._inputs:
            yield from self._port_changes("input", old, new)
        for old, new in self._outputs:
            yield from self._port_changes("output", old, new)

    def _signature_changes(self) -> Iterator[PortChange]:
        old, new = (model.signatures for model in self._models)
        if all(model.is_saved_model for model in self._models):
            yield from (PortChange("signature", name, "removed", True) for name in old if name not in new)
            yield from (PortChange("signature", name, "added", False) for name in new if name not in old)

    def _port_changes(self, role: Role, old: Port | None, new: Port | None) -> Iterator[PortChange]:
        if old and new:
            if old.name != new.name:
                yield PortChange(role, old.name, "renamed", True, old, new)
            dtypes = old.fact.dtype, new.fact.dtype
            if dtypes[0] is not dtypes[1] and all(dtype.kind != "unknown" for dtype in dtypes):
                yield PortChange(role, old.name, "retyped", True, old, new)
            if old.numbers != new.numbers:
                fits = _covers(new.shape, old.shape) if role == "input" else self._is_as_promised(old, new)
                yield PortChange(role, old.name, "reshaped", not fits, old, new)
        elif old:
            yield PortChange(role, old.name, "removed", True, before=old)
        elif new:
            yield PortChange(role, new.name, "added", role == "input" and not new.is_optional, after=new)

    def _is_as_promised(self, old: Port, new: Port) -> bool:
        """For the old inputs. A batch that was fixed and is now open still gives what it gave."""
        if new.fact.rank is None:
            return False
        return _covers(old.shape, tuple(substitute(size, self.old_sizes) for size in new.fact.dims))


def _covers(wide: tuple[Size | None, ...] | None, narrow: tuple[Size | None, ...] | None) -> bool:
    if wide is None or narrow is None or len(wide) != len(narrow):
        return wide is None
    return all(size == other for size, other in zip(wide, narrow, strict=True) if isinstance(size, int))


def _paired(
    old: Mapping[str, Port], new: Mapping[str, Port], partners: Mapping[str, str]
) -> list[tuple[Port | None, Port | None]]:
    """By name, unless names have changed places. Then by tensor, and last a lone one with a lone one."""
    origins = {name: Ref(partners.get(port.ref.node, ""), port.ref.port) for name, port in new.items()}
    heirs = {ref: name for name, ref in origins.items()}
    old_tensors = {port.ref for port in old.values()}

    def has_moved(name: str) -> bool:
        return origins[name] != old[name].ref and origins[name] in old_tensors and old[name].ref in heirs

    found = {name: name for name in old if name in new and not has_moved(name)}
    free = new.keys() - found.keys()
    for name, port in old.items():
        if name not in found and (heir := heirs.get(port.ref)) is not None and heir in free:
            found[name] = heir
            free.remove(heir)
    if len(old) == len(new) == 1:
        found, free = dict(zip(old, new, strict=True)), set()
    kept = [(port, new[found[name]] if name in found else None) for name, port in old.items()]
    return [*kept, *((None, port) for name, port in new.items() if name in free)]


def _signatures(model: Model) -> dict[str, str]:
    """The open ones, each with what is put before its keys."""
    return {model.signature: ""} if model.signature else {name: f"{name}/" for name in model.signatures}


def _keyed(model: Model, side: Literal["inputs", "outputs"]) -> dict[str, Ref]:
    return {
        prefix + key: ref
        for name, prefix in _signatures(model).items()
        for key, ref in getattr(model.signatures[name], side).items()
        if ref.node in model.main
    }


def _inputs(seen: Inspection, by_key: bool) -> dict[str, Port]:
    model = seen.model
    refs = _keyed(model, "inputs") if by_key else {}
    keyed = set(refs.values())
    others = [node.output() for node in input_nodes(model) if node.output() not in keyed]
    if not model.outputs:  # then they are not listed, and some are for a saver or hold a function's variables
        needed = model.main.needed_by(seen.fetches)
        others = [
            ref for ref in others if ref.node in needed and seen.inference.fact(ref).dtype.kind != "handle"
        ]
    refs |= {model.tensor_name(ref): ref for ref in others}
    return {name: _input(seen, name, ref) for name, ref in refs.items()}


def _input(seen: Inspection, name: str, ref: Ref) -> Port:
    node, fact = seen.model.main[ref.node], seen.inference.fact(ref)
    shape: tuple[Size | None, ...] | None = None if fact.rank is None else fact.dims
    if isinstance(declared := node.attrs.get("shape"), StoredShape) and declared.original:
        shape = declared.original.dims
    return Port(name, ref, fact, shape, seen.model.opset.traits(node).has_default)


def _outputs(seen: Inspection, by_key: bool) -> dict[str, Port]:
    model = seen.model
    if by_key:
        return _results(seen, _keyed(model, "outputs"))
    listed = [*model.outputs, *_keyed(model, "outputs").values()] or seen.fetched_tensors
    given = (ref for ref in listed if seen.inference.outputs.get(ref.node))
    return _results(seen, {model.tensor_name(ref): ref for ref in given})


def _results(seen: Inspection, refs: Mapping[str, Ref]) -> dict[str, Port]:
    facts = {name: seen.inference.fact(ref) for name, ref in refs.items()}
    return {
        name: Port(name, refs[name], fact, None if fact.rank is None else fact.dims)
        for name, fact in facts.items()
    }
