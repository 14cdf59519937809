"""On random programs, what `safe` and `deploy` leave and what inference says agree with real TensorFlow."""

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.saving import serialize
from graphviz_core.ir.polynomials import Symbol

pytestmark = pytest.mark.tensorflow

SEEDS = 60


def runs_of(model, tensors, feeds):
    """For each feed the values of the tensors, or TensorFlow's refusal. Its optimizers are off."""
    import tensorflow as tf

    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    graph = tf.compat.v1.GraphDef.FromString(serialize(model, "graph.pb"))
    with tf.Graph().as_default():
        tf.import_graph_def(graph, name="")
        with tf.compat.v1.Session(config=config) as session:
            for feed in feeds:
                try:
                    yield dict(zip(tensors, session.run(list(map(str, tensors)), feed), strict=True))
                except tf.errors.OpError as refusal:
                    yield refusal


def visible_tensors(model, fetches):
    """Those that every run computes, and that hold numbers."""
    inference, needed = infer(model, fetches), model.main.needed_by([*fetches, "x0", "x1", "x2"])
    return [
        node.output(port)
        for node in inference.order
        if node.name in needed and node.name not in inference.places
        if node.op not in ("Switch", "VariableV2") and not node.op.endswith(("If", "Case"))
        for port, fact in enumerate(inference.outputs[node.name])
        if fact.dtype.kind != "handle"
    ]


def assert_facts_hold(fact_of, values):
    """A formula is read as the Python expression that it is. A symbol has one value in one run."""
    sizes = {}
    for tensor, value in values.items():
        fact = fact_of(tensor)
        if fact.rank is None or fact.saved:
            continue
        assert fact.rank == np.ndim(value), (tensor, fact, np.shape(value))
        claims = list(zip(fact.dims, np.shape(value), strict=True))
        if fact.dtype.is_integer and (fact.value is not None or fact.elements is not None):
            claims += zip(fact.as_sizes(), np.ravel(value).tolist(), strict=True)
        for claimed, actual in claims:
            if isinstance(getattr(claimed, "atom", None), Symbol):
                sizes.setdefault(claimed.text, actual)
            if claimed is not None and all(
                symbol.text in sizes for symbol in getattr(claimed, "symbols", ())
            ):
                found = eval(str(claimed), {"__builtins__": {}, "max": max, "min": min}, sizes)
                assert found == actual, (tensor, fact, claimed, sizes, actual)


def compare(seed, profile):
    """Gives the number of runs that were compared."""
    from tests.rewriting.tensorflow_programs import program

    if (made := program(seed, has_moves=profile == "deploy")) is None:
        return 0
    model = fl.load(made.graph.SerializeToString())
    history = fl.fold(model, fetch=made.fetches, profile=profile)
    known = history.records[None].context_at(len(history.steps)).known
    certain, shown = infer(model, made.fetches, CERTAIN), infer(model, made.fetches)
    before, after = (
        list(runs_of(version, visible_tensors(version, made.fetches), made.feeds))
        for version in (model, history.result)
    )
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if isinstance(old, dict)]
    for old, new in pairs:
        assert_facts_hold(certain.fact, old)
        if all(np.size(value) for tensor, value in old.items() if np.ndim(value) > 1):
            assert_facts_hold(shown.fact, old)
        assert isinstance(new, dict), new
        assert_facts_hold(known.output, new)  # so the rules have no stale fact
        for name in made.fetches:
            wanted, found = (np.asarray(values[model.main[name].output()]) for values in (old, new))
            assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), name
            np.testing.assert_allclose(found.astype(float), wanted.astype(float), rtol=1e-6, err_msg=name)
    return len(pairs)


@pytest.mark.parametrize("first", range(0, SEEDS, 10))
@pytest.mark.parametrize("profile", ["safe", "deploy"])
def test_every_result_is_kept_and_every_formula_comes_true(first, profile):
    assert sum(compare(seed, profile) for seed in range(first, first + 10)) >= 15
