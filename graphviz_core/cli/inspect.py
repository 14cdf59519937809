"""`foldlens inspect`: shapes, costs and diagnostics."""

from argparse import Namespace

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.opening import open_model
from graphviz_core.cli.terminal import print_json


def run(args: Namespace) -> int:
    inspection = Inspection(open_model(args.graph, args), args.fetch)
    print_json(inspection.to_json())
    return FINDING if args.strict and inspection.diagnostics else SUCCESS
