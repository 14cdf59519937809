from tests.rules.outcomes import Becomes, Fails, Unknown, rows

SWITCH = "x = float32[2]; p = Const(True); y = Switch(x, p); no = Neg(y[0]); yes = Relu(y[1])"
OWN = "p = bool[()]; y = Switch(p, p)"
CASES = "[x], Tout=['bool'], branches=['f', 'g'])"
SIDES = "[x], Tout=['bool'], then_branch='f', else_branch='g')"
EFFECT = "x = float32[2]; ok = Assert(True, [x])"
LOOP = "x = bool[()]; head = Merge([Enter(x, frame_name='f'), y]); y = NextIteration(head[0])"
HANDLE = "v = VarHandleOp(shape=[], dtype='float32')"
BUFFER = "v = VariableV2(shape=[], dtype='float32'); c = Const(0.0); y = AssignAdd(v, c)"

ROWS = [
    *rows(
        "prune-branch",
        (
            f"{SWITCH}; m = Merge([no, yes]); z = Exp(m[0])",
            Becomes("y = Identity(x, ^p)", "yes = Relu(y)", "no is gone", "m = Identity(yes)"),
            "safe",
        ),
        (SWITCH, Fails("nothing that it would remove is fetched"), "safe"),
        (
            f"{SWITCH}; m = Merge([no, yes]); z = Neg(m[1])",
            Fails("nobody asks m which input it took"),
            "safe",
        ),
        (
            f"{SWITCH}; m = Merge([no, yes, next]); next = NextIteration(x); z = Exp(m[0])",
            Fails("m is not the head of a loop"),
            "safe",
        ),
        ("x = float32[2]; p = bool[()]; y = Switch(x, p)", Fails("p is a constant"), "safe"),
    ),
    *rows(
        "self-switch",
        (
            f"{OWN}; a = LogicalNot(y[0]); b = LogicalNot(y[0])",
            Becomes(
                "ConstantFoldingCtrl/y_0 = Identity(y)",
                "CF/y_const_false = Const(False, ^ConstantFoldingCtrl/y_0)",
                "a = LogicalNot(CF/y_const_false)",
                "b = LogicalNot(CF/y_const_false)",
            ),
        ),
        (f"{OWN}; a = LogicalNot(y[0])", Fails("it has exactly two users")),
        (f"{OWN}; a = Identity(y[0]); b = Identity(y[1])", Fails("the value is read, not only waited for")),
        ("p = bool[()]; q = bool[()]; y = Switch(q, p)", Fails("it switches the predicate itself")),
    ),
    *rows(
        "const-select",
        (
            "v = VariableV2(shape=[2], dtype='int32'); c = Const(True); y = SelectV2(c, v, v); "
            "u = Assign(v, [1, 2])",
            Becomes("y = Snapshot(v, ^c)"),
            "safe",
        ),
        (
            "a = int32[2]; b = int32[2]; c = Const(False); y = SelectV2(c, a, b)",
            Becomes("y = Identity(b, ^a, ^c)"),
        ),
        (
            "a = int32[1]; b = int32[2]; c = Const(True); y = SelectV2(c, a, b)",
            Becomes(
                "CF/y-broadcastto_shape-1 = Const([2], ^b, ^c)",
                "y = BroadcastTo(a, CF/y-broadcastto_shape-1, ^b, ^c)",
            ),
        ),
        (
            "a = int32[1]; b = int32[None]; y = SelectV2(True, a, b)",
            Unknown("every size of y is known"),
            "safe",
        ),
        ("a = int32[2]; c = Const([True, False]); y = SelectV2(c, a, a)", Fails("c is all ones")),
    ),
    *rows(
        "const-case",
        (f"x = bool[()]; y = Case(1, {CASES}", Becomes("y = PartitionedCall(x)")),
        (
            f"x = bool[()]; c = Const(1); y = Case(c, {CASES}",
            Becomes("y = StatefulPartitionedCall(x, ^c)"),
            "safe",
        ),
        (f"x = bool[()]; y = Case(2, {CASES}", Fails("the index names one of the 2 branches")),
        (f"x = bool[()]; y = StatelessCase(1, {CASES}", Fails("it is a Case")),
    ),
    *rows(
        "const-if",
        (
            f"x = bool[()]; c = Const(True); y = StatelessIf(c, {SIDES}",
            Becomes("y = PartitionedCall(x, ^c)"),
            "safe",
        ),
        (f"x = bool[()]; y = If([True], {SIDES}", Fails("the predicate is a scalar"), "safe"),
    ),
    *rows(
        "bypass-identity",
        ("x = bool[2]; y = Identity(x); z = Shape(y)", Becomes("y is gone", "z = Shape(x)"), "safe"),
        (
            f"{EFFECT}; y = Identity(x, after=[ok]); z = Neg(y)",
            Becomes("y is gone", "z = Neg(x, ^ok)"),
            "safe",
        ),
        (
            f"{EFFECT}; y = Identity(x, after=[ok]); z = Merge([y, x])",
            Fails("its users can take over its control inputs"),
            "safe",
        ),
        (
            "v = VariableV2(shape=[], dtype='bool'); y = Identity(v); z = Shape(y)",
            Fails("v is not a variable, which it reads at a set moment"),
            "safe",
        ),
        (
            "x = bool[2]; y = Identity(x, device='/gpu:0'); z = Shape(y)",
            Fails("it does not copy to another device"),
            "safe",
        ),
        (
            "p = bool[()]; y = Identity(Switch(p, p)[1]); z = Const(1, after=[y])",
            Fails("it is not the anchor of a branch"),
            "safe",
        ),
        (
            "x = bool[2]; y = Identity(x); z = _Retval(y, index=0)",
            Fails("it is not a result of a function"),
            "safe",
        ),
        (
            f"x = int32[2]; y = Identity(x); z = AddN([{'y, ' * 257}])",
            Fails("no user has more than 256 inputs"),
            "safe",
        ),
    ),
    *rows(
        "const-past-identity-n",
        ("x = int32[2]; c = Const(1); y = IdentityN([x, c]); z = Neg(y[1])", Becomes("z = Neg(c, ^y)")),
        (
            "x = int32[2]; y = IdentityN([x, Const(1)]); z = Neg(y[0])",
            Fails("that constant is read through it"),
        ),
        ("x = int32[2]; y = IdentityN([x, x])", Fails("an input is a constant")),
        ("x = int32[2]; y = IdentityN([Const(1)], after=[x])", Fails("it has no control input")),
    ),
    *rows(
        "const-into-loop",
        (
            "c = Const(2); y = Enter(c, frame_name='f', is_constant=True); z = Neg(y)",
            Becomes("CF/c_enter = Const(2, ^y)", "z = Neg(CF/c_enter)"),
        ),
        ("y = Enter(Const(2), frame_name='f', is_constant=True)", Fails("its value is read")),
        ("y = Enter(Const(2), frame_name='f')", Fails("its value is the same in every iteration")),
    ),
    *rows(
        "drop-unused",
        ("y = RandomUniform([2], dtype='float32'); z = Const(1)", Becomes("y is gone"), "grappler", ["z"]),
        ("y = Const(1); z = NoOp(after=[y])", Fails("nothing uses it")),
        ("y = float32[2]; z = Const(1)", Fails("y is neither fetched nor an input"), "grappler", ["z"]),
    ),
    *rows(
        "drop-unused-loop",
        (LOOP, Becomes("y is gone", "head is gone"), "safe", ["x"]),
        (f"{LOOP}; z = Exit(head[0])", Fails("no fetch depends on it"), "safe"),
    ),
    *rows(
        "drop-idle-control",
        ("x = float32[2]; y = Neg(x, after=[Relu(x)])", Becomes("y = Neg(x)"), "safe"),
        (f"{EFFECT}; y = Neg(x, after=[Const(1, after=[ok])])", Becomes("y = Neg(x, ^ok)"), "safe"),
        (f"{EFFECT}; y = Neg(x, after=[NoOp(after=[ok])])", Becomes("y = Neg(x, ^ok)"), "safe"),
        (f"{EFFECT}; y = Neg(x, after=[ok])", Fails("a control input has no effect of its own"), "safe"),
        (
            "p = bool[()]; y = Const(1, after=[Identity(Switch(Const(1), p)[1])])",
            Fails("a control input has no effect of its own"),
            "safe",
        ),
        (
            "x = int32[()]; y = Const(1, after=[x]); m = Merge([x, y])",
            Fails("it does not race another input to a Merge"),
            "safe",
        ),
        ("y = Const(1)", Fails("it has control inputs"), "safe"),
    ),
    *rows(
        "idle-variable-update",
        (f"{HANDLE}; c = Const(0.0); y = AssignSubVariableOp(v, c)", Becomes("y = NoOp(^c, ^v)")),
        (f"{HANDLE}; c = Const(0.0); y = ResourceScatterMul(v, [0], c)", Fails("c is all ones")),
        (
            f"{HANDLE}; i = int32[0]; c = Const([], dtype='float32'); y = ResourceScatterMul(v, i, c)",
            Becomes("y = NoOp(^c, ^i, ^v)"),
        ),
        (BUFFER, Becomes("y = Identity(v, ^c)"), "safe"),
        (f"{BUFFER}; z = Assign(y, 1.0)", Fails("no further update goes through its output"), "safe"),
    ),
]
