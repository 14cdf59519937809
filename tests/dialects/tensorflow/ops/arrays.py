"""Inputs that the tables of the array ops share. Their elements differ, so a misplaced one shows."""

import math

import numpy as np


def count(*dims, dtype=np.float32):
    return np.arange(1, math.prod(dims) + 1).reshape(dims).astype(dtype)


CUBE = count(2, 3, 4)
GRID = count(3, 4)
ROW = count(5)
NOTHING = count(0, 3)
WORDS = np.array([[b"a", b"b\0"], [b"", b"dd"]], object)
ODD = np.array([np.nan, np.inf, -np.inf, -0.0, 0.0, np.nan], np.float32)
NO_INTS = np.zeros(0, np.int32)
IMAGE = count(1, 4, 4, 2)
