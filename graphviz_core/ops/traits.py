"""The part that an op plays in a graph. Code outside a dialect asks for these, never for an op's name."""

from dataclasses import dataclass
from typing import Literal

# A family sets the colour of a card, and groups the table of supported ops.
Family = Literal[
    "input", "constant", "variable", "convolution", "matrix", "pooling", "normalization", "activation",
    "elementwise", "reduction", "shape", "array", "control", "container", "random", "training", "signal",
    "image", "text", "sparse", "quantized", "io",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Traits:
    """Most ops only compute, and have none of these but a family."""

    family: Family | None = None  # none, if nobody has declared the op

    # Where values come from, and where they go
    constant: bool = False
    input: bool = False  # it is fed, as an argument and an input with a default also are
    has_default: bool = False  # an input that need not be fed
    argument: bool = False  # of a function
    result: bool = False  # of a function
    implicit: bool = False  # the file has no node for it, as for an input or an initializer of ONNX
    uncounted: bool = False  # left out of counts of nodes, so that a new weight is not one node more
    streams: bool = False  # it hands the graph its data as an input does, from a queue or a dataset

    # State
    variable: bool = False
    temporary: bool = False  # a variable that lasts for one run
    gives_handle: bool = False  # a variable whose output is a handle, not its value
    reads_variable: bool = False  # all of it, through a handle
    gathers_variable: bool = False  # a part of it
    assigns: bool = False

    # Passing values on
    identity: bool = False
    identity_of_each: bool = False  # each output is the input at its place
    hands_on: bool = False  # its outputs hold numbers that it was given, by any input
    unpacks: bool = False  # of constants, it gives the weight that they store in another form
    tests_equality: bool = False
    reads_only_shape: bool = False  # its inputs' elements make no difference

    # Control flow in the edges of a graph
    switch: bool = False
    merge: bool = False
    enter: bool = False
    exit: bool = False
    next_iteration: bool = False
    loop_condition: bool = False
    trigger: bool = False  # it runs even if what it waits for is dead

    # Control flow through functions
    call: bool = False  # it runs one function, once, on all of its inputs
    remote_call: bool = False  # the same, but elsewhere and on some of them
    choice: bool = False  # its first input picks one of several
    loop: bool = False

    @property
    def delimits_loop(self) -> bool:
        return self.enter or self.exit or self.next_iteration or self.loop_condition

    @property
    def steers(self) -> bool:
        """Whether it decides which nodes run, and how often."""
        return self.switch or self.merge or self.trigger or self.delimits_loop
