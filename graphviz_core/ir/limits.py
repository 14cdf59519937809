"""The sizes past which foldlens refuses its input."""

MAX_FILE_BYTES = 2 * 1024**3  # after unzipping; protobuf's own limit
MAX_NODES = 1_000_000  # after inlining
MAX_TENSOR_BYTES = MAX_FILE_BYTES  # of one value, once it has to be laid out in memory
