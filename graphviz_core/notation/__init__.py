"""The `.fl` notation: one line of Python syntax for each node, parsed and never evaluated.

People keep these files, so the notation only ever grows: what it reads today keeps its meaning.
"""

from graphviz_core.notation.parsing import parse_model
from graphviz_core.notation.printing import format_node, unparse
from graphviz_core.notation.syntax import NotationError

__all__ = ["NotationError", "format_node", "parse_model", "unparse"]
