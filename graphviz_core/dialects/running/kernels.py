"""What a runtime's profile holds, whichever runtime wrote it."""

from typing import NamedTuple, TypeAlias

from graphviz_core.analysis.costs.timings import Site


class Kernel(NamedTuple):
    """One execution of one kernel."""

    name: str
    op: str
    seconds: float  # without the kernels that ran inside it
    site: Site | None  # the node that its name points to
    is_part: bool = False  # it is one of several that the runtime made of that node
    is_renamed: bool = False  # its name was only derived from that node's
    first_input: tuple[int, ...] | None = None  # their shapes
    first_output: tuple[int, ...] | None = None


Run: TypeAlias = list[Kernel]
