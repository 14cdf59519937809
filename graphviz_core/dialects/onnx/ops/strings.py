"""Ops on text. Each string counts as one operation, however long it is."""

from collections.abc import Callable

import numpy as np

from graphviz_core.dialects.onnx.ops.stepwise import Stepwise
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op

CASES: dict[str, Callable[[bytes], bytes]] = {"LOWER": bytes.lower, "UPPER": bytes.upper, "NONE": bytes}

declare("RegexFullMatch", Stepwise, family="text", steps=1, work="a match")


class OnStrings(Op):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(context.size(x), "1 per string")


@op("StringConcat", family="text")
class StringConcat(Op):
    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        return context.broadcast(x.dims, y.dims)

    def cost(self, context: CostContext, x: Fact, y: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per string of the result")


@op("StringSplit", family="text")
class StringSplit(OnStrings):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return [(*x.dims, None), x.dims]


@op("StringNormalizer", family="text")
class StringNormalizer(OnStrings):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        """It drops its stop words, and leaves one empty string if nothing else is left."""
        return (*x.dims[:-1], None) if self.attrs.get("stopwords") else x.shape

    def kernel(self, x: Array) -> Array:
        stopwords = [word.encode(errors="surrogateescape") for word in self.attrs.get("stopwords", ())]
        is_english = self.attrs.get("locale", "en").startswith(("en", "C"))
        if not (is_english and all(map(bytes.isascii, [*x.flat, *stopwords]))):
            raise KernelError("beyond English in ASCII, case depends on the locale")
        if not x.size or x.shape[:-1] not in ((), (1,)):
            raise KernelError("it takes one row of strings")
        key = CASES["NONE" if self.attrs["is_case_sensitive"] else "LOWER"]
        change, dropped = CASES.get(self.attrs["case_change_action"], bytes), set(map(key, stopwords))
        kept = [change(word) for word in x.flat if key(word) not in dropped]
        return np.array(kept or [b""], object).reshape(*x.shape[:-1], -1)


@op("TfIdfVectorizer", family="text")
class TfIdfVectorizer(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return *x.dims[:-1], max(self.attrs["ngram_indexes"], default=-1) + 1

    def cost(self, context: CostContext, x: Fact) -> Cost:
        lookups = self.attrs["max_gram_length"] * (self.attrs["max_skip_count"] + 1)
        return Cost(max(lookups, 1) * context.size(x), "a look-up per token, length of n-gram and skip")
