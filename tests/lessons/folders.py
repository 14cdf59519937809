"""A teacher's folder with one small lesson."""

GRAPH = "x = float32[2, 3]\ny = Tile(x, [1, 2])\n"
TEXT = """\
# Tiles

Read *this*.

## Predict

Which shape?

```answer
the shape of y is [2, 6]
```

Twice as wide.

## Challenge

Make it go.

```goals
unit-tile fires at y
```

## Solution

```diff
- y = Tile(x, [1, 2])
+ y = Tile(x, [1, 1])
```
"""


def write_lesson(folder, name="tiles", text=TEXT, graph=GRAPH):
    folder.mkdir(exist_ok=True)
    for suffix, content in ((".md", text), (".fl", graph)):
        if content is not None:
            (folder / f"{name}{suffix}").write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
    return folder
