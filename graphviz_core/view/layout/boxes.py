"""What a layout is made of: boxes, which may hold boxes, and wires between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]


@dataclass(eq=False)
class Box:
    """A card or, if it has children, a frame. The layout sets `x` and `y`, and a frame's size."""

    id: str
    width: float = 0
    height: float = 0
    position: int = 0  # where wires form a cycle, the lower position goes on top
    children: list["Box"] = field(default_factory=list)
    upward: bool = False  # its children flow from the bottom to the top
    abreast: int | None = None  # if its inside is to be narrow, how many boxes a row should hold at most
    beside: "Box | None" = None  # in a lane: the box whose row it shares
    weight: int = 0  # in a lane: the heavier of two boxes gets the row that both want
    x: float = 0
    y: float = 0

    @property
    def centre(self) -> float:
        return self.x + self.width / 2

    def descendants(self) -> Iterator["Box"]:
        """Every box inside this one, each frame before what it holds."""
        pending = self.children[::-1]
        while pending:
            box = pending.pop()
            yield box
            pending += box.children[::-1]


@dataclass(eq=False)
class Wire:
    """The layout sets `points`, from tail to head. It leaves them empty for a wire too long to route."""

    tail: Box
    head: Box
    control: bool = False
    points: list[Point] = field(default_factory=list)
