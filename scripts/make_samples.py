"""Build the small real networks in `sample_graphs/` with TensorFlow. Their weights are random."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

SAMPLES = Path(__file__).parent.parent / "sample_graphs"

Tensor: TypeAlias = Any
random = np.random.default_rng(0)
v1 = tf.compat.v1


def drawn(*shape: int) -> Any:
    """Weights that keep activations near 1."""
    return random.normal(0, np.prod(shape[:-1]) ** -0.5, shape).astype(np.float32)


def weights(name: str, *shape: int) -> Tensor:
    return tf.constant(drawn(*shape), name=name)


def near_one(name: str, size: int) -> Tensor:
    return tf.constant(random.uniform(0.5, 1.5, size).astype(np.float32), name=name)


def dense(x: Tensor, units: int, name: str) -> Tensor:
    with tf.name_scope(name):
        return tf.nn.bias_add(tf.matmul(x, weights("kernel", x.shape[-1], units)), weights("bias", units))


def conv_norm(x: Tensor, channels: int, stride: int, name: str) -> Tensor:
    """Batch norm is written out as arithmetic on constants, as freezing leaves it."""
    with tf.name_scope(name):
        x = tf.nn.conv2d(x, weights("kernel", 3, 3, x.shape[-1], channels), stride, "SAME")
        with tf.name_scope("norm"):
            mean, variance = weights("mean", channels), near_one("variance", channels)
            scale = tf.math.rsqrt(variance + 1e-3) * near_one("gamma", channels)
            return x * scale + (weights("beta", channels) - mean * scale)


def cnn() -> list[Tensor]:
    """A frozen image classifier with one residual block, and an open batch size."""
    images = v1.placeholder(tf.float32, [None, 32, 32, 3], name="images")
    with tf.name_scope("stem"):
        x = tf.nn.max_pool2d(tf.nn.relu(conv_norm(images, 8, 1, "conv")), 2, 2, "VALID")
    with tf.name_scope("residual"):
        x = tf.nn.relu(x + conv_norm(tf.nn.relu(conv_norm(x, 8, 1, "conv1")), 8, 1, "conv2"))
    with tf.name_scope("reduce"):
        x = tf.nn.avg_pool2d(tf.nn.relu(conv_norm(x, 16, 2, "conv")), 4, 4, "VALID")
    with tf.name_scope("head"):
        with tf.name_scope("flatten"):
            x = tf.reshape(x, [tf.shape(x)[0], 2 * 2 * 16])
        logits = dense(x, 10, "dense")
    return [tf.nn.softmax(logits, name="probabilities")]


def conv3d_training() -> list[Tensor]:
    """One step of gradient descent on a classifier of volumes."""
    x = v1.placeholder(tf.float32, [4, 16, 16, 16, 1], name="volumes")
    labels = v1.placeholder(tf.int32, [4], name="labels")
    for name, channels, pool in [("block1", 4, tf.nn.max_pool3d), ("block2", 8, tf.nn.avg_pool3d)]:
        with tf.name_scope(name):
            kernel = tf.Variable(drawn(3, 3, 3, x.shape[-1], channels), name="kernel")
            x = pool(tf.nn.relu(tf.nn.conv3d(x, kernel, [1] * 5, "SAME")), 2, 2, "VALID")
    with tf.name_scope("head"):
        kernel, bias = tf.Variable(drawn(8, 3), name="kernel"), tf.Variable(drawn(3), name="bias")
        logits = tf.matmul(tf.reduce_mean(x, [1, 2, 3]), kernel) + bias
    with tf.name_scope("loss"):
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits, name="entropy"))
    step = v1.train.GradientDescentOptimizer(0.01).minimize(loss, name="train")
    return [tf.identity(loss, name="mean_loss"), step, v1.global_variables_initializer()]


def layer_norm(x: Tensor) -> Tensor:
    with tf.name_scope("norm"):
        centred = x - tf.reduce_mean(x, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        scaled = centred * tf.math.rsqrt(variance + 1e-5)
        return scaled * near_one("gamma", x.shape[-1]) + weights("beta", x.shape[-1])


def attention(x: Tensor, heads: int) -> Tensor:
    width = x.shape[-1]
    with tf.name_scope("sizes"):
        batch, length, _ = tf.unstack(tf.shape(x))

    def split_heads(name: str) -> Tensor:
        with tf.name_scope(name):
            split = tf.reshape(dense(x, width, "dense"), [batch, length, heads, width // heads])
            return tf.transpose(split, [0, 2, 1, 3])

    query, key, value = map(split_heads, ["query", "key", "value"])
    with tf.name_scope("scores"):
        depth = tf.cast(tf.shape(key)[-1], tf.float32)
        scores = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / tf.sqrt(depth))
    with tf.name_scope("merge"):
        merged = tf.reshape(tf.transpose(tf.matmul(scores, value), [0, 2, 1, 3]), [batch, length, width])
        return dense(merged, width, "dense")


def transformer_block() -> list[Tensor]:
    """Self-attention and a feed-forward layer, with the batch size and the length left open."""
    x = v1.placeholder(tf.float32, [None, None, 32], name="tokens")
    with tf.name_scope("attention"):
        x += attention(layer_norm(x), heads=4)
    with tf.name_scope("feed_forward"):
        x += dense(tf.nn.gelu(dense(layer_norm(x), 64, "expand")), 32, "project")
    return [tf.identity(x, name="encoded")]


def write(build: Callable[[], list[Tensor]]) -> None:
    with tf.Graph().as_default() as graph:
        results = [result.name.removesuffix(":0") for result in build()]
    graph_def = graph.as_graph_def()
    needed = v1.graph_util.extract_sub_graph(graph_def, results)
    (SAMPLES / f"{build.__name__}.pb").write_bytes(needed.SerializeToString(deterministic=True))
    (SAMPLES / f"{build.__name__}.pbtxt").write_text(text_format.MessageToString(needed))


if __name__ == "__main__":
    for network in (cnn, conv3d_training, transformer_block):
        write(network)
