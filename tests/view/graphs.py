"""Graphs that several tests draw, and ways to read a scene."""

from graphviz_core.dialects.loading import parse
from graphviz_core.view.viewer import ModelViewer

AWKWARD_NAMES = ["</script>", "__proto__", "length", "graph", "=1+1", "[a](b)", '"]; x -> \\N &amp; <b>']
AWKWARD = "n0 = float32[2]\n" + "\n".join(
    f"n{index + 1} = Neg(n{index}, name={name!r})" for index, name in enumerate(AWKWARD_NAMES)
)


def viewer_of(text):
    return ModelViewer(parse(text))


def chain(names, first="x = float32[4]"):
    """Each of these names negates the one before."""
    sources = ["x", *names]
    return "\n".join([first, *(f"{name} = Neg({sources[index]})" for index, name in enumerate(names))])


def cards_of(scene, side=0):
    return {card["label"]: card for card in scene["panes"][side]["cards"]}


def words_of(value):
    """All the text in a panel."""
    if isinstance(value, dict):
        return words_of(list(value.values()))
    if isinstance(value, list | tuple):
        return " ".join(map(words_of, value))
    return value if isinstance(value, str) else ""
