"""Every lesson that ships is run. Its answers were worked out by reasoning, and are in its file."""

from itertools import groupby

import pytest

from graphviz_core.dialects.loading import parse
from graphviz_core.explain.against_grappler import compare_with_tensorflow
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.course import SHIPPED, lesson_files
from graphviz_core.lessons.experiments import TRACE
from graphviz_core.lessons.lesson import is_solved
from graphviz_core.lessons.reading import read_lesson
from graphviz_core.notation import format_node
from graphviz_core.rewriting.driver import fold
from graphviz_core.session import Options, Session


@pytest.fixture(scope="module", params=lesson_files(SHIPPED), ids=lambda path: path.stem)
def lesson(request):
    return read_lesson(request.param)


def wrong_answers(claim):
    if claim.form.reply == "one":
        return [choice for choice in claim.choices if choice != claim.answer]
    if claim.form.reply == "some":
        right = set(claim.answer.split(", "))
        return [", ".join(right ^ {choice}) or "nothing" for choice in claim.choices]
    return ["[9]", "[9, 9]", "[9, 9, 9]", "[9, 9, 9, 9]"] if claim.form.reply == "shape" else ["9"]


def test_its_predictions_come_true(lesson):
    assert lesson.predictions
    for prediction in lesson.predictions:
        assert lesson.check_answer(prediction, prediction.claim.answer) == []


def test_every_wrong_answer_is_told_why(lesson):
    for prediction in lesson.predictions:
        for answer in wrong_answers(prediction.claim):
            (objection,) = lesson.check_answer(prediction, answer)
            assert objection.crux or "its op is `Const`" in objection.text, (answer, objection.text)


@pytest.mark.parametrize("answer", ["over 1", "under 10000000"])
def test_a_bound_is_no_prediction(answer):
    lesson = read_lesson(SHIPPED / "07-convolution-costs.md")
    with pytest.raises(FoldlensError, match="the exact count"):
        lesson.check_answer(lesson.predictions[1], answer)


def test_a_loop_that_reads_from_outside_its_frame_is_no_solution():
    (path,) = [path for path in lesson_files(SHIPPED) if path.stem.startswith("11")]
    lesson = read_lesson(path)
    (outcome,) = lesson.check_graph(lesson.graph.replace("Square(limit)", "Square(side)"))
    assert "different frames" in outcome.objections[0].text


def test_its_solution_passes_and_its_starting_graph_does_not(lesson):
    assert is_solved(lesson.check_graph(lesson.challenge.solution))
    assert not is_solved(lesson.check_graph(lesson.graph))


def test_its_challenge_cannot_be_won_by_deleting_the_graph(lesson):
    assert not is_solved(lesson.check_graph(f'dialect("{lesson.model.dialect.name}"); x = float32[1]'))


def test_it_explains_each_answer_and_fits_its_column(lesson):
    assert all(prediction.explanation for prediction in lesson.predictions)
    assert lesson.challenge.hint and lesson.challenge.conclusion
    assert max(map(len, lesson.graph.splitlines())) <= 45


@pytest.mark.parametrize(
    ("name", "old", "new", "failure"),
    [
        ("01-what-folding-is", "bias = float32[()]", "bias = Sqrt(Const(4.0))", None),
        ("01-what-folding-is", "Neg(bias)", "Neg(sixteen)", "Leave `shift` as it was"),
        ("01-what-folding-is", "float32[()]", "Const(2)", "`bias` was float32, and is now int32"),
        ("02-folding-feeds-folding", "Const(6.0)", "Const(2)", "with a decimal point"),
        ("02-folding-feeds-folding", "Const(6.0)", "Const(1.0)", "scale is all ones"),
        ("03-shapes-as-constants", "None, 4, 6", "1, 20, 6", "changed 2 sizes"),
        ("03-shapes-as-constants", "None, 4, 6", "120, 4, 6", "does not fold to 120"),
        ("04-reshape-inference", "[5, 12]", "[5, 11]", "flat"),
        ("04-reshape-inference", "[5, 12]", "[-1, 6]", "axis 1 has size 12"),
        ("05-size-one-axes", "1, 4, 2, 1]", "1, None, 2, 1]", "axis 1, which moves, has size 1"),
        ("05-size-one-axes", "1, 4, 2, 1]", "1, 1, 1, 1]", "changed 2 sizes"),
        ("05-size-one-axes", "[1, 0, 2, 3]", "[0, 1, 2, 3]", "Leave `swap/perm` as it was"),
        ("06-control-edges", "Relu(x)", "Relu(x, after=[checked])", None),
        ("07-convolution-costs", "3, 3, 3, 4", "8, 8, 3, 8", None),
        ("07-convolution-costs", "3, 3, 3, 4", "1, 1, 2, 4", "`filter` was `float32[3,"),
        ("07-convolution-costs", "3, 3, 3, 4", "1, 1, 3, 4", "it is less"),
        ("08-floats", "float32", "int64", None),
        ("08-floats", "float32", "float64", "the numbers are integers"),
        ("09-bigger-graphs", "200.0", "158.0", "over 100,000 bytes"),
        ("09-bigger-graphs", "200.0", "160.0", "102,400 bytes"),
        ("10-branches", "Const(0.0)", "float32[()]", "`plain` is still there"),
        ("11-loops", "Square(limit)", "Identity(limit)", "runs in every iteration"),
        ("12-common-subexpressions", "Mul(d, d)", "Square(c)", None),
        ("12-common-subexpressions", "Mul(d, d)", "Mul(c, c)", "an older node has the same op"),
        ("12-common-subexpressions", "Square(c)", "Mul(c, c)", "Leave `e` as it was"),
        ("13-batch-norm", "[6.0]", "[2.0]", "its input 2 is 1"),
        ("13-batch-norm", "[4.0]", "[36.0]", "Leave `var` as it was"),
        ("14-missed-fusions", "opset=17", "opset=20", "dot is also used by peak"),
        ("14-missed-fusions", "ReduceMax(dot)", "ReduceMax(dense)", "it is 17, and that takes 18"),
        ("15-order-of-passes", "Mul(half, 8.0)", "Div(half, 0.5)", None),
        ("15-order-of-passes", "Mul(half, 8.0)", "Identity(x)", "`bypass-identity` removes `back`"),
        ("15-order-of-passes", "8.0", "1.0", "an older node has the same op"),
        ("16-reading-a-trace", "Mul(relu2, sum2)", "Pow(relu2, 2.0)", None),
        ("16-reading-a-trace", "Mul(relu2, sum2)", "Mul(relu2, relu1)", "The two graphs differ"),
    ],
)
def test_what_a_student_might_try(name, old, new, failure):
    lesson = read_lesson(SHIPPED / f"{name}.md")
    assert old in lesson.graph
    outcomes = lesson.check_graph(lesson.graph.replace(old, new))
    objections = [objection for outcome in outcomes for objection in outcome.objections]
    said = [f"{o.text} {[(c.text, c.detail) for c in o.crux]}" for o in objections]
    assert failure in " ".join(said) if failure else not said


def test_hoisting_the_wrong_thing_out_of_the_loop_is_caught():
    lesson = read_lesson(SHIPPED / "11-loops.md")
    outcomes = lesson.check_graph(lesson.challenge.solution.replace("Square(side)", "Exp(side)"))
    assert [goal.text for goal, objections in outcomes if objections] == ["the results stay the same"]


def test_without_merging_the_scale_would_go_into_the_weights():
    model = read_lesson(SHIPPED / "15-order-of-passes.md").model
    left = fold(fold(model, profile="deploy", disable=["common-subexpression"]).result, profile="deploy")
    assert [left.result.main[name].op for name in ("big", "b")] == ["MatMul", "MatMul"]


def test_the_challenge_on_passes_makes_them_run_again():
    solution = parse(read_lesson(SHIPPED / "15-order-of-passes.md").challenge.solution)
    passes = [name for name, _ in groupby(step.pass_name for step in fold(solution, profile="deploy").steps)]
    assert passes[-3:] == ["fusing", "constant-folding", "merging"]


def graphs_after_each_pass(trace):
    return [
        (each.name, each.purpose, sorted(format_node(node, model.opset) for node in model.main))
        for each in trace.passes
        if each.steps and (model := trace.at(each.steps[-1]))
    ]


@pytest.mark.onnxruntime
def test_the_recorded_trace_is_what_onnx_runtime_does():
    lesson = read_lesson(SHIPPED / "16-reading-a-trace.md")
    real, solved = (
        Session(model, Options(using="onnxruntime")).trace()
        for model in (lesson.model, parse(lesson.challenge.solution))
    )
    assert graphs_after_each_pass(lesson.experiment(TRACE).history) == graphs_after_each_pass(real)
    assert {solved.result.main[name].op for name in ("relu1", "relu2")} == {"com.microsoft.FusedGemm"}


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("03-shapes-as-constants", "grappler"),
        ("08-floats", "grappler"),
        ("08-floats", "aggressive"),
        ("09-bigger-graphs", "grappler"),
        ("10-branches", "grappler"),
    ],
)
def test_what_a_lesson_says_of_grappler_is_what_real_grappler_does(name, profile):
    history = read_lesson(SHIPPED / f"{name}.md").experiment(profile).history
    assert compare_with_tensorflow(history).disagreements == []
