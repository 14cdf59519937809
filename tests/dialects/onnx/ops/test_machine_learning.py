import pytest

from tests.dialects.onnx.files.models import model
from tests.dialects.onnx.ops.layers import (
    Layer,
    N,
    S,
    T,
    check,
    check_against_runtime,
    each,
    each_that_runs,
    folded,
)


def ml(op, inputs, outputs, ops, opset=None, **options):
    return Layer(f"ai.onnx.ml.{op}", inputs, outputs, ops, opset=opset, **options)


def floats(count):
    return [0.5] * count


def svm(classes, more=""):
    """With one support vector of two features for each class."""
    weights = f"support_vectors={floats(2 * classes)}, coefficients={floats(classes * (classes - 1))}"
    sizes = f"vectors_per_class={[1] * classes}, classlabels_ints={list(range(classes))}"
    return f"SVMClassifier<{weights}, {sizes}, rho={floats(classes * (classes - 1) // 2)}, {KERNEL}{more}>"


LETTERS = 'classlabels_strings=["a", "b", "c"]'
KERNEL = 'kernel_type="RBF", kernel_params=[0.5, 0.0, 3.0]'
# One tree with two comparisons on its longest path, and one with one.
TREES = f"""nodes_treeids=[0, 0, 0, 0, 0, 1, 1, 1], nodes_nodeids=[0, 1, 2, 3, 4, 0, 1, 2],
    nodes_modes=["BRANCH_LEQ", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF"],
    nodes_truenodeids=[1, 0, 3, 0, 0, 1, 0, 0], nodes_falsenodeids=[2, 0, 4, 0, 0, 2, 0, 0],
    nodes_featureids={[0] * 8}, nodes_values={floats(8)}"""
LEAVES = f"*_treeids=[0, 0, 0, 1, 1], *_nodeids=[1, 3, 4, 1, 2], *_ids={[0] * 5}, *_weights={floats(5)}"
NEW_TREE = """n_targets=1, tree_roots=[0], nodes_featureids=[0, 0], nodes_splits=float[2] {1, 2},
    nodes_modes=uint8[2] {0, 0}, nodes_truenodeids=[0, 1], nodes_trueleafs=[1, 1], nodes_falsenodeids=[1, 2],
    nodes_falseleafs=[0, 1], leaf_targetids=[0, 0, 0], leaf_weights=float[3] {1, 2, 3}"""

LAYERS = [
    ml(f"LinearRegressor<targets=2, coefficients={floats(6)}>", "[N,3]", "[N,2]", 12 * N),
    ml(f"LinearRegressor<coefficients={floats(3)}>", "[3]", "[1,1]", 6),
    ml(
        f"LinearClassifier<coefficients={floats(6)}, intercepts={floats(3)}, {LETTERS}>",
        "[N,2]",
        "string[N] [N,3]",
        12 * N,
    ),
    ml(
        f"LinearClassifier<coefficients={floats(2)}, intercepts=[0.0], classlabels_ints=[0, 1]>",
        "[N,2]",
        "int64[N] [N,2]",
        4 * N,
    ),
    ml(
        f"SVMRegressor<n_supports=1, support_vectors={floats(2)}, coefficients=[1.0], rho=[0.0], {KERNEL}>",
        "[N,2]",
        "[N,1]",
        6 * N,
    ),
    ml(svm(2), "[N,2]", "int64[N] [N,2]", 2 * 6 * N),
    ml(svm(4), "[N,2]", "int64[N] [N,6]", 2 * 20 * N),
    ml(svm(4, f", prob_a={floats(6)}, prob_b={floats(6)}"), "[N,2]", "int64[N] [N,4]", 2 * 20 * N),
    ml(
        f"TreeEnsembleRegressor<n_targets=1, {TREES}, {LEAVES.replace('*', 'target')}>",
        "[N,2]",
        "[N,1]",
        3 * N,
    ),
    ml(
        f"TreeEnsembleClassifier<classlabels_int64s=[0, 1], {TREES}, {LEAVES.replace('*', 'class')}>",
        "[N,2]",
        "int64[N] [N,2]",
        3 * N,
        3,
    ),
    ml(f"TreeEnsemble<{NEW_TREE}>", "[N,2]", "[N,1]", 2 * N, 5),
    ml("Scaler<offset=[1.0], scale=[2.0]>", "int64[N,3]", "[N,3]", 6 * N),
    ml('Normalizer<norm="L1">', "[N,3]", "[N,3]", 9 * N),
    ml("Imputer<imputed_value_floats=[1.0]>", "[N,3]", "[N,3]", 3 * N),
    ml('LabelEncoder<keys_strings=["a"], values_int64s=[1]>', "string[N]", "int64[N]", N, 2),
    ml('CategoryMapper<cats_strings=["a"], cats_int64s=[1]>', "int64[N]", "string[N]", N),
    ml("OneHotEncoder<cats_int64s=[1, 2, 5]>", "int64[N,T]", "[N,T,3]", 0),
    ml("ArrayFeatureExtractor", "[N,4] int64[T,S]", "[N,S*T]", 0),
    ml("ArrayFeatureExtractor", "[4] int64[N]", "[1,N]", 0),
    ml("FeatureVectorizer<inputdimensions=[2, 3]>", "[N,2] [N,3]", "[N,5]", 0),
    Layer("StringConcat", "string[N,1] string[T]", "string[N,T]", N * T),
    Layer("StringSplit", "string[N]", "string[N,?] int64[N]", N),
    Layer('RegexFullMatch<pattern="a">', "string[N]", "bool[N]", N),
    Layer(
        'TfIdfVectorizer<mode="TF", min_gram_length=1, max_gram_length=1, max_skip_count=0, '
        "ngram_counts=[0], ngram_indexes=[0, 3], pool_int64s=[1, 2]>",
        "int64[N,T]",
        "[N,4]",
        N * T,
        opset=9,
    ),
    Layer('StringNormalizer<stopwords=["a"], locale="C">', "string[1,N]", "string[1,?]", N),
    Layer("Col2Im", "[N,12,4] int64[2]=3 int64[2]=2", "[N,3,3,3]", 48 * N),
    Layer("NonMaxSuppression", "[N,T,4] [N,1,T] int64[]=2", "int64[?,3]", None, opset=11),
    Layer(
        "ai.onnx.preview.training.Adam",
        "[] int64[] [T] [S] [T] [S] [T] [S] [T] [S]",
        "[T] [S] [T] [S] [T] [S]",
        12 * (T + S),
        runs=False,
    ),
]


@each(LAYERS)
def test_shapes_and_counts(layer):
    check(layer)


@each_that_runs(LAYERS)
def test_shapes_are_those_of_a_run(layer):
    check_against_runtime(layer)


@pytest.mark.parametrize(
    ("options", "words", "kept"),
    [
        ('case_change_action="UPPER"', '"The", "cat"', [b"CAT"]),
        ("is_case_sensitive=1", '"The", "the"', [b"The"]),
        ("is_case_sensitive=0", '"The", "the"', [b""]),
        ('locale="tr_TR"', '"The", "I"', None),
    ],
)
def test_stop_words_are_dropped(options, words, kept):
    node = f'y = StringNormalizer<stopwords=["the"], {options}>(x)'
    results = folded(model(f"g () => (y) <string[2] x = {{{words}}}> {{ {node} }}"))
    assert (results and results[0].tolist()) == kept


@pytest.mark.parametrize(("value", "folds"), [(2, True), (-2, False)])
def test_a_maximum_norm_folds_only_without_negative_numbers(value, folds):
    proto = ml('Normalizer<norm="MAX">', f"[2,3]={value}", "[2,3]", None).model()
    assert (folded(proto) is not None) == folds
