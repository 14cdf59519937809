"""The ops of `ai.onnx.ml`: trees, linear models, support vector machines, scalers and encoders.

A model keeps its weights in attributes, and takes a vector as a batch of one row.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.stepwise import Stepwise
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.moving import Moves

ML = "ai.onnx.ml"


def rows_of(x: Fact) -> Size:
    return x.dims[0] if len(x.dims) > 1 else 1


class Predictor(OnnxOp):
    """A regressor gives scores for each row, and a classifier a label before them."""

    def scores(self) -> int | None:
        return None

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        rows = context.fresh() if x.rank is None else rows_of(x)
        return [(rows,)] * (len(self.dtypes) - 1) + [(rows, self.scores())]

    def kernel(self, *inputs: Any) -> Any:
        """The reference kernels and the runtimes disagree on ties and on models with two classes."""
        return Op.kernel(self)

    def count(self, *names: str) -> int:
        """The entries of these attributes together."""
        return sum(len(self.attrs.get(name, ())) for name in names)

    @property
    def classes(self) -> int:
        return self.count("classlabels_strings", "classlabels_ints", "classlabels_int64s")


@op(f"{ML}.LinearRegressor", family="matrix")
class LinearRegressor(Predictor):
    weight_attributes = ("coefficients", "intercepts")

    def scores(self) -> int | None:
        return int(self.attrs["targets"])

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(2 * rows_of(x) * self.count("coefficients"), "2 × rows × coefficients")


@op(f"{ML}.LinearClassifier", family="matrix")
class LinearClassifier(LinearRegressor):
    def scores(self) -> int | None:
        """One line between two classes gives a score for each."""
        lines = self.count("intercepts")
        return 2 if (lines, self.classes) == (1, 2) else lines or None


@op(f"{ML}.SVMRegressor", family="matrix")
class SVMRegressor(Predictor):
    weight_attributes = ("support_vectors", "coefficients", "rho")

    def scores(self) -> int | None:
        return 1

    def cost(self, context: CostContext, x: Fact) -> Cost:
        weights = self.count("support_vectors", "coefficients")
        return Cost(2 * rows_of(x) * weights, "2 × rows × (elements of the support vectors + coefficients)")


@op(f"{ML}.SVMClassifier", family="matrix")
class SVMClassifier(SVMRegressor):
    def scores(self) -> int | None:
        """Without probabilities, support vectors give a score for each pair of classes."""
        if self.count("prob_a") or not self.count("support_vectors"):
            return self.classes
        return max(self.classes * (self.classes - 1) // 2, 2)


@op(f"{ML}.TreeEnsembleRegressor", f"{ML}.TreeEnsembleClassifier", family="reduction")
class Trees(Predictor):
    weight_attributes = (  # the thresholds and the leaves, under each name that they have had
        *("nodes_values", "nodes_values_as_tensor", "nodes_splits", "leaf_weights"),
        *("class_weights", "class_weights_as_tensor", "target_weights", "target_weights_as_tensor"),
    )

    def scores(self) -> int | None:
        return self.classes or self.attrs.get("n_targets")

    def cost(self, context: CostContext, x: Fact) -> Cost:
        children = self.branches()
        below = {child for pair in children.values() for child in pair}
        comparisons = sum(_depth(root, children) for root in children.keys() - below)
        return Cost(rows_of(x) * comparisons, "rows × the comparisons on the longest path of each tree")

    def branches(self) -> dict[Hashable, list[Hashable]]:
        """The children of each node that is no leaf."""
        nodes = self.columns("treeids", "nodeids", "modes", "truenodeids", "falsenodeids")
        return {(tree, at): [(tree, yes), (tree, no)] for tree, at, mode, yes, no in nodes if mode != "LEAF"}

    def columns(self, *names: str) -> Iterable[tuple[Any, ...]]:
        return zip(*(self.attrs.get(f"nodes_{name}", ()) for name in names), strict=False)


@op(f"{ML}.TreeEnsemble", family="reduction")
class TreeEnsemble(Trees):
    """It numbers the nodes of all trees together, and their leaves apart from those."""

    kernel = OnnxOp.kernel

    def branches(self) -> dict[Hashable, list[Hashable]]:
        nodes = enumerate(self.columns("truenodeids", "trueleafs", "falsenodeids", "falseleafs"))
        return {(at, 0): [node[:2], node[2:]] for at, node in nodes}


def _depth(root: Hashable, children: Mapping[Hashable, list[Hashable]]) -> int:
    depth, level, seen = 0, {root}, set()
    while level:
        seen |= level
        depth += 1
        level = {child for node in level for child in children[node] if child in children} - seen
    return depth


for name, steps, work in (
    ("Binarizer", 1, "a comparison"),
    ("Imputer", 1, "a comparison"),
    ("Scaler", 2, "shift and scale"),
    ("CategoryMapper", 1, "a look-up"),
    ("LabelEncoder", 1, "a look-up"),
):
    declare(f"{ML}.{name}", Stepwise, family="elementwise", steps=steps, work=work)


@op(f"{ML}.Normalizer", family="normalization")
class Normalizer(Stepwise):
    steps, work = 3, "2 for the norm and 1 to divide"

    def kernel(self, x: Array) -> Any:
        if self.attrs["norm"] == "MAX" and (x < 0).any():
            raise KernelError("runtimes disagree on whether its maximum is of absolute values")
        return super().kernel(x)


@op(f"{ML}.OneHotEncoder", family="array")
class OneHotEncoder(Moves):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return *x.dims, len(self.attrs.get("cats_int64s") or self.attrs.get("cats_strings", ()))


@op(f"{ML}.ArrayFeatureExtractor", family="array")
class ArrayFeatureExtractor(Moves):
    def shape(self, context: ShapeContext, x: Fact, indices: Fact) -> Inferred:
        if not x.dims:
            raise ShapeError("A scalar has no features")
        return *(x.dims[:-1] or (1,)), indices.size


@op(f"{ML}.FeatureVectorizer", family="array")
class FeatureVectorizer(Moves):
    def shape(self, context: ShapeContext, first: Fact, *others: Fact) -> Inferred:
        return rows_of(first), sum(self.attrs.get("inputdimensions", ())) or None


@op(f"{ML}.DictVectorizer", family="container")
class DictVectorizer(Moves):
    def shape(self, context: ShapeContext, mapping: Fact) -> Inferred:
        return 1, len(self.attrs.get("int64_vocabulary") or self.attrs.get("string_vocabulary", ()))


@op(f"{ML}.CastMap", family="container")
class CastMap(Moves):
    def shape(self, context: ShapeContext, mapping: Fact) -> Inferred:
        return 1, self.attrs["max_map"] if self.attrs["map_form"] == "SPARSE" else None


@op(f"{ML}.ZipMap", family="container")
class ZipMap(Moves):
    def shape(self, context: ShapeContext, scores: Fact) -> Inferred:
        return ()  # a handle
