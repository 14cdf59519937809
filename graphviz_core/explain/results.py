"""What a run of a graph gives for its fetches, in the form that verification compares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor


@dataclass
class Results:
    values: dict[Ref, Tensor] = field(default_factory=dict)
    failures: dict[Ref, str] = field(default_factory=dict)  # TensorFlow would give no value here either
    unchecked: dict[str, str] = field(default_factory=dict)  # fetches with no value, and why


def results_of(model: Model, fetches: Iterable[str], feeds: Mapping[str, Tensor]) -> Results:
    raise NotImplementedError
