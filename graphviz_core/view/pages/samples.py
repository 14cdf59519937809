"""The files that ship with foldlens."""

from functools import cache
from pathlib import Path

from graphviz_core.session import ModelFile

FIRST_SAMPLE = "rewrites_in_a_row.fl"
NETWORKS = {
    "cnn.onnx": "A small convolutional network for images, exported from PyTorch.",
    "transformer_block.onnx": "One block of a transformer, exported from PyTorch.",
    "cnn.pb": "A small convolutional network for images.",
    "transformer_block.pb": "One block of a transformer: attention, and a feed-forward layer.",
    "conv3d_training.pb": "One training step of a 3-D convolutional network, with its gradients.",
}


def shipped(name: str) -> Path:
    """A folder that a wheel holds inside the package, and a checkout beside it."""
    package = Path(__file__).parents[2]
    return package / name if (package / name).exists() else package.parent / name


@cache
def samples() -> dict[str, ModelFile]:
    """By name. The first line of a `.fl` sample is a comment that describes it."""
    folder = shipped("sample_graphs")
    written = sorted(folder.glob("*.fl"), key=lambda path: (path.name != FIRST_SAMPLE, path.name))
    about = {
        path.name: path.read_text("utf-8").partition("\n")[0].lstrip("# ") for path in written
    } | NETWORKS
    return {name: ModelFile(name, folder / name, words) for name, words in about.items()}
