"""Checking that what was inferred with open sizes comes true in a run."""

from graphviz_core.ir.facts import GAP
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.sizes import substitute


class Run:
    """Each symbol takes its value from the first place where it stands alone, and must keep it."""

    def __init__(self):
        self.sizes = {}
        self.unranked = {}

    def check(self, fact, shape, array=None):
        if fact.rank is None:
            assert self.unranked.setdefault(fact.shape, tuple(shape)) == tuple(shape)
        else:
            assert fact.rank == len(shape), f"inferred {fact}, but a run gave {list(shape)}"
            for size, real in zip(fact.dims, shape, strict=True):
                assert self._agrees(size, real), (
                    f"inferred {fact} at {self.sizes}, but a run gave {list(shape)}"
                )
        if array is not None and fact.elements is not None:
            for size, real in zip(fact.elements.flat, array.ravel().tolist(), strict=True):
                assert size is GAP or self._agrees(size, real), f"inferred {fact.elements}, but got {array}"

    def _agrees(self, size, real):
        if isinstance(size, Expr) and isinstance(size.atom, Symbol):
            self.sizes.setdefault(size.atom, real)
        value = substitute(size, self.sizes) if isinstance(size, Expr) else size
        return isinstance(value, Expr) or value == real
