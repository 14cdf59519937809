"""Each form of claim, judged true and false, and the answers that cannot be read."""

import pytest

from graphviz_core.dialects.loading import parse
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.claims import FORMS, read_claim
from graphviz_core.lessons.experiments import Experiment

GRAPH = """
x = float32[None, 6]
a = Sqrt(Const([4.0, 9.0]))
b = Neg(a)
rows = Reshape(x, [-1, 2])
y = MatMul(rows, Const(0.5, shape=[2, 5]))
s = float32[2]
checked = CheckNumerics(s, message="")
n = Size(checked)
z = Mul(s, b)
"""

JUDGEMENTS = [
    ("the first rewrite is at a out of a, b", None),
    ("the first rewrite is at b out of a, b", "a is a constant"),
    ("the first rewrite is at n", "another node comes first"),
    ("the first rewrite is at z", "s is a constant"),
    ("folding rewrites a, b out of a, b, z", None),
    ("folding rewrites nothing out of z", None),
    ("folding rewrites a out of a, b", "rewrites `b`"),
    ("folding removes a out of a, b", None),
    ("folding removes b", "nothing uses it"),
    ("n waits for checked, s out of checked, s, x", None),
    ("n waits for x", "does not wait"),
    ("a waits for x", "a later step removes it"),
    ("b is rewritten", None),
    ("a is kept", "removes it"),
    ("static-shape fires at n", None),
    ("under grappler, static-shape fires at n", "every size of checked is known"),
    ("unit-tile fires at z", "not a rule for `z`"),
    ("fold-node is stopped at z by s out of s, b", None),
    ("fold-node is stopped at z by b", "`b` is not what stops"),
    ("the first pass to rewrite a is constant-folding", None),
    ("the first pass to rewrite a is fusing", "it takes no step here"),
    ("the first pass to rewrite z is constant-folding", "No pass rewrites `z`"),
    ("the op of b ends as Const out of Const, Neg", None),
    ("the op of z ends as Const", "s is a constant"),
    ("the op of a ends as Const", "a later step removes it"),
    ("input 1 of z ends as [-2, -3]", None),
    ("input 1 of y ends as 1", "its input 1 is 1"),
    ("input 0 of z ends as 1", "it is not a constant"),
    ("input 2 of z ends as 1", "`z` is kept"),
    ("only checked, z may read s", None),
    ("only z may read s", "so does checked"),
    ("only nothing may read z", "a result of the graph"),
    ("the shape of rows is [3*batch, 2]", None),
    ("the shape of rows is (batch × 6 // 2, 2)", None),
    ("the shape of rows is batch + 2*batch, 2", None),
    ("the shape of rows is [batch*6/2, 2]", None),
    ("the shape of rows is [batch/2*6, 4/2]", None),
    ("the shape of rows is f32[3batch, 2.0]", None),
    ("the shape of rows is [(Batch + 1)^2 - batch² + batch - 1, max(1, 2)]", None),
    ("the shape of rows is 3*batch×2", None),
    ("the shape of s is 1×2", None),
    ("the shape of rows is [batch*7/2, 2]", "axis 0 has size"),
    ("the shape of n is []", None),
    ("the shape of rows is [3, 2]", "it depends on batch"),
    ("the shape of rows is [6*batch]", "its rank is 1"),
    ("y costs 60 operations", None),
    ("y costs 2 * 3*2*5 operations", None),
    ("y costs 2 x 3 x 2 x 5 FLOP operations", None),
    ("y costs 6e1 operations", None),
    ("y costs 2*(batch*6/2)*2*5 operations", None),
    ("y costs 30*batch operations", "it is twice that"),
    ("y costs 60*batch*batch operations", "y costs 60*batch"),
    ("y costs under 1,000 operations", None),
    ("y costs 30 operations", "it is twice that"),
    ("y costs over 60 operations", "costs over 60"),
    ("z takes 8 bytes", None),
    ("z takes 16 bytes", "it is less"),
    ("y takes 60 bytes", "is not known"),
    ("b folds to [-2, −3.0]", None),
    ("b folds to (-4/2, -6 / 2)", None),
    ("b folds to -2", "it is [2, 3]"),
    ("b folds to [-2, -3, -4]", "does not fold to"),
    ("z folds to 1", "s is a constant"),
    ("z gives [-4, -6] after folding if s is 2", None),
    ("z gives nan before folding if s is nan", None),
    ("z gives 4 before folding if s is 2", "b gives [-2, -3]"),
    ("z runs outside every loop", None),
    ("only z may change", None),
    ("only one size of x may change", None),
    ("the results stay the same", None),
    ("the graph has no error", None),
]


def judge(sentence):
    claim, model = read_claim(sentence), parse(GRAPH)
    objections = claim.objections(Experiment(model, model, claim.profile))
    return " ".join(f"{o.text} {[(c.text, c.detail) for c in o.crux]}" for o in objections)


@pytest.mark.parametrize(("sentence", "objection"), JUDGEMENTS)
def test_judgement(sentence, objection):
    assert objection in judge(sentence) if objection else not judge(sentence)


def test_every_form_is_judged_above():
    assert {read_claim(sentence).form for sentence, _ in JUDGEMENTS} == set(FORMS)


@pytest.mark.parametrize(
    ("sentence", "refusal"),
    [
        ("the shap of y is [1]", "nearest form is 'the shape of NODE is ANSWER'"),
        ("under grapler, y is kept", "Did you mean 'grappler'"),
        ("in the trace, y is kept", "needs a '## Trace' section"),
        ("fold-node is stopped at b by a", "not a rule that fails at 'b'"),
        ("row is kept", "Did you mean 'rows'"),
        ("fold-nod fires at a", "Did you mean 'fold-node'"),
        ("folding rewrites z out of a, b", "not one of the choices"),
        ("only q may change", "no node named 'q'"),
        ("the shape of rows is [?, 2]", "An open size has a name here: batch"),
        ("the shape of rows is [-1, 2]", "An open size has a name here: batch"),
        ("the shape of rows is [n, 2]", "no open size n, only batch"),
        ("the shape of rows is [3 2]", "between commas"),
        ("the shape of rows is [batch // 0]", "between commas"),
        ("the shape of rows is print('ran')", "between commas"),
        ("y costs 9**9**9 operations", "whole number"),
        ("y costs ((9**9)**9)**9 operations", "whole number"),
        ("y costs 121/2 operations", "whole number"),
        ("y costs 1e999 operations", "whole number"),
        ("y costs over batch operations", "whole number"),
        ("y costs 1.5 operations", "whole number"),
        (f"y costs {'9' * 200} operations", "at most 120 characters"),
        ("z gives 1 before folding if n is nan", "cannot hold nan"),
        ("b folds to minus two", "Write a number"),
        ("y gives 1 before folding if x is 1", "Every size of 'x' must be known"),
    ],
)
def test_nonsense_is_refused(sentence, refusal):
    with pytest.raises(FoldlensError) as error:
        judge(sentence)
    assert refusal in str(error.value)
