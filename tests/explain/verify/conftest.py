from contextlib import closing

import pytest

import graphviz_core as fl
from graphviz_core.dialects.tensorflow.runtime.engine import TensorFlowEngine
from graphviz_core.dialects.tensorflow.runtime.runtime import TensorFlowRuntime
from graphviz_core.explain.verify import verify_diff


class Borrowed:
    """An engine that outlives one verification, since TensorFlow takes seconds to start."""

    def __init__(self, engine):
        self.name, self.load, self.run, self.blocked = engine.name, engine.load, engine.run, engine.blocked
        self.description = engine.description

    def close(self):
        pass


@pytest.fixture(scope="session")
def one_tensorflow():
    with closing(TensorFlowEngine()) as engine:
        yield engine


@pytest.fixture
def warm_tensorflow(one_tensorflow, monkeypatch):
    monkeypatch.setattr(TensorFlowRuntime, "engine", lambda self: Borrowed(one_tensorflow))


@pytest.fixture(params=["foldlens", pytest.param("tensorflow", marks=pytest.mark.tensorflow)])
def engine(request, warm_tensorflow):
    return request.param


@pytest.fixture
def compare(engine):
    """Verify two models, or two texts in the notation, on `y`."""

    def verify(before, after, feed=None, fetch=("y",)):
        models = (fl.parse(side) if isinstance(side, str) else side for side in (before, after))
        return verify_diff(fl.diff(*models), fetch, feed, engine=engine)

    return verify
