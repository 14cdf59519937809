"""The checksum that guards the records of a log, and the blocks and tensors of a checkpoint."""

from graphviz_core.ir.errors import FoldlensError

CHECKSUM_BYTES = 4
MASK_DELTA = 0xA282EAD8


class WrongChecksum(FoldlensError):
    def __init__(self) -> None:
        super().__init__("a checksum is wrong")


def checksum(data: bytes | memoryview) -> int:
    """A CRC-32C, rotated and offset as TensorFlow stores it."""
    import google_crc32c  # only logs and checkpoints have checksums

    crc: int = google_crc32c.value(bytes(data))
    return ((crc >> 15 | crc << 17) + MASK_DELTA) % 2**32


def checked(data: memoryview, start: int, end: int) -> memoryview:
    """These bytes, if the checksum that follows them is theirs. Raises `WrongChecksum`."""
    if checksum(data[start:end]).to_bytes(CHECKSUM_BYTES, "little") != data[end : end + CHECKSUM_BYTES]:
        raise WrongChecksum
    return data[start:end]
