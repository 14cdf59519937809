"""Export the two ONNX networks in `sample_graphs/` with PyTorch. Their weights are random."""

from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

SAMPLES = Path(__file__).parent.parent / "sample_graphs"


def conv_norm(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    norm = nn.BatchNorm2d(outputs)
    for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(values, 0.5, 1.5)
    return nn.Sequential(OrderedDict(conv=nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), norm=norm))


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = conv_norm(channels, channels), conv_norm(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.second(self.first(x).relu())).relu()


class Head(nn.Module):  # type: ignore[misc]
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.dense = nn.Linear(features, classes)

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        return self.dense(x.reshape(batch, channels * height * width)).softmax(1)


def cnn() -> nn.Module:
    """An image classifier with one residual block."""
    stem = nn.Sequential(OrderedDict(layer=conv_norm(3, 8), relu=nn.ReLU(), pool=nn.MaxPool2d(2)))
    reduce = nn.Sequential(OrderedDict(layer=conv_norm(8, 16, 2), relu=nn.ReLU(), pool=nn.AvgPool2d(4)))
    return nn.Sequential(OrderedDict(stem=stem, residual=Residual(8), reduce=reduce, head=Head(64, 10)))


class Attention(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        query, key, value = (
            project(x).reshape(batch, length, self.heads, width // self.heads).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        weights = (query @ key.transpose(2, 3) / query.shape[-1] ** 0.5).softmax(-1)
        return self.output((weights @ value).transpose(1, 2).reshape(batch, length, width))


class Block(nn.Module):  # type: ignore[misc]
    """One block of a transformer."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.attention, self.norm1, self.norm2 = Attention(width, 4), nn.LayerNorm(width), nn.LayerNorm(width)
        layers = OrderedDict(
            expand=nn.Linear(width, 2 * width), gelu=nn.GELU(), shrink=nn.Linear(2 * width, width)
        )
        self.feed_forward = nn.Sequential(layers)
        for values in (*self.norm1.parameters(), *self.norm2.parameters()):
            nn.init.uniform_(values, 0.5, 1.5)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm1(x + self.attention(x))
        return self.norm2(x + self.feed_forward(x))


def export(
    network: nn.Module, file: str, example: Tensor, names: tuple[str, str], open_axes: dict[int, str]
) -> None:
    """With the exporter's own folding off, so that there is something left to step through."""
    options: dict[str, Any] = {"dynamo": False, "do_constant_folding": False, "opset_version": 17}
    axes = dict.fromkeys(names, open_axes)
    torch.onnx.export(
        network.eval(),
        (example,),
        SAMPLES / file,
        input_names=names[:1],
        output_names=names[1:],
        dynamic_axes=axes,
        **options,
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    export(cnn(), "cnn.onnx", torch.randn(2, 3, 32, 32), ("images", "probabilities"), {0: "batch"})
    export(
        Block(),
        "transformer_block.onnx",
        torch.randn(2, 5, 32),
        ("tokens", "encoded"),
        {0: "batch", 1: "length"},
    )
