"""Every colour, for the light theme and the dark one. The app, the canvas and the exports share them."""

COLOURS = {
    "canvas": ("#f8f9fb", "#111319"),
    "surface": ("#ffffff", "#181b23"),
    "card": ("#ffffff", "#212531"),
    "raised": ("#ffffff", "#3a4052"),
    "frame": ("#eff1f7", "#191c26"),
    "wash": ("#f0f2f6", "#262a37"),
    "line": ("#e3e6ed", "#2a2f3c"),
    "border": ("#cfd4df", "#3b4254"),
    "dots": ("#d5d9e3", "#262a36"),
    "text": ("#171b26", "#e8eaf1"),
    "muted": ("#5d677d", "#9aa3b8"),
    "wire": ("#7f899f", "#6f7a93"),
    "accent": ("#4f46e5", "#8f8aff"),
    "accent-wash": ("#eeedfd", "#29284d"),
    "on-accent": ("#ffffff", "#14122e"),
    "on-colour": ("#ffffff", "#ffffff"),
    "on-removed": ("#ffffff", "#2a0d11"),
    "on-changed": ("#3d2a00", "#2e2100"),
    "on-added": ("#ffffff", "#082315"),
    "removed": ("#d33241", "#f2707b"),
    "removed-wash": ("#fef1f2", "#351e25"),
    "changed": ("#f2ab1d", "#f0b63f"),
    "changed-wash": ("#fffaea", "#322a18"),
    "changed-text": ("#8f5a00", "#f0b63f"),
    "added": ("#15854a", "#4cc585"),
    "added-wash": ("#ebf9f0", "#172e24"),
    "heat-1": ("#f8cf6e", "#c9a44a"),
    "heat-2": ("#f9a83a", "#e39a33"),
    "heat-3": ("#f57a1c", "#f57f26"),
    "heat-4": ("#e2450e", "#ff6a3a"),
    "input": ("#232a3b", "#4a5470"),
    "product": ("#3b5bdb", "#3f5cd0"),
    "elementwise": ("#0b7f9b", "#0f7690"),
    "activation": ("#b1359b", "#a23a90"),
    "reduction": ("#7048c8", "#6f4cc0"),
    "layout": ("#5d6e8a", "#4c5c78"),
    "state": ("#8a6a3b", "#7d6238"),
    "data": ("#3f7d6b", "#37705f"),
    "plain": ("#767e8f", "#4e5565"),
}

# The colour of a card's header, its name in the legend, and the op families that have it.
HEADERS = {
    "product": ("Conv, matmul", ("convolution", "matrix")),
    "elementwise": ("Elementwise", ("elementwise",)),
    "activation": ("Activation", ("activation",)),
    "reduction": ("Reduce, norm", ("reduction", "pooling", "normalization")),
    "layout": ("Shape, index", ("shape", "array", "sparse")),
    "state": ("State", ("variable", "training", "container", "random")),
    "data": ("Signal, text", ("signal", "image", "text", "quantized", "io")),
    "input": ("Input", ("input",)),
    "plain": ("Const, control", ("constant", "control")),
}

_HEADER_OF = {family: colour for colour, (_, families) in HEADERS.items() for family in families}


def header_colour(family: str | None) -> str:
    return _HEADER_OF.get(family or "", "plain")


def light(name: str) -> str:
    return COLOURS[name][0]


def css_variables() -> str:
    """Declarations that follow the `color-scheme` of the page."""
    return "".join(f"--{name}: light-dark({day}, {night});" for name, (day, night) in COLOURS.items())
