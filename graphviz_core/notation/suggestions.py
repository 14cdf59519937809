"""What someone means by a name that is not an op's or a dtype's."""

import difflib
import re
from collections.abc import Collection
from functools import lru_cache

from graphviz_core.notation.syntax import suggestion
from graphviz_core.ops.opset import OpSet

TYPO_LIKENESS = 0.75  # "Rleu" is this much like "Relu"

DTYPE_SYNONYMS = {
    "float": "float32",
    "single": "float32",
    "double": "float64",
    "half": "float16",
    "int": "int32",
    "integer": "int32",
    "long": "int64",
    "short": "int16",
    "byte": "uint8",
    "boolean": "bool",
    "str": "string",
    "complex": "complex64",
}
DTYPE_PREFIXES = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "u": "uint", "c": "complex"}


def dtype_suggestion(name: str, known: Collection[str]) -> str:
    """The end of a sentence. It knows the names of C and Python, and short ones such as f32."""
    typed = name.lower().removeprefix("dt_")
    spelled_out = re.sub(r"^[a-z]+(?=\d+$)", lambda short: DTYPE_PREFIXES.get(short[0], short[0]), typed)
    return suggestion(DTYPE_SYNONYMS.get(typed, spelled_out), known)


def op_meant_by(typed: str, opset: OpSet) -> str | None:
    """By its name in another library, or else by its spelling."""
    letters = typed.lower().replace("_", "")
    return (
        opset.notation.synonyms.get(letters) or _spelled_like(letters, opset) or _spelled_like(typed, opset)
    )


def no_such_op(typed: str, opset: OpSet) -> str:
    """The name may have a module in front, as in tf.math.reduce_sum."""
    meant = op_meant_by(typed.rpartition(".")[2], opset)
    hint = f"Did you mean {meant!r}? " if meant else ""
    return f'there is no op named {typed!r}. {hint}An op of your own is written op("{typed}")(...)'


def looks_mistyped(typed: str, opset: OpSet) -> bool:
    return _spelled_like(typed, opset) is not None


@lru_cache(maxsize=256)
def _spelled_like(typed: str, opset: OpSet) -> str | None:
    by_lower_case = {name.lower(): name for name in opset.op_names()}
    close = difflib.get_close_matches(typed.lower(), by_lower_case, 1, TYPO_LIKENESS)
    return by_lower_case[close[0]] if close else None
