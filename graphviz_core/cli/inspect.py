"""`foldlens inspect`: shapes, costs and diagnostics."""

from argparse import Namespace

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.inspect_tables import Report
from graphviz_core.cli.opening import chosen_fetches, open_model
from graphviz_core.cli.terminal import print_json


def run(args: Namespace) -> int:
    device = choose_device(args.device)
    model = open_model(args.graph, args)
    inspection = Inspection(model, chosen_fetches(model, args))
    if args.json:
        print_json(inspection.to_json(device))
    else:
        Report(inspection, device, args.top).print(every_node=args.all)
    return FINDING if args.strict and inspection.diagnostics else SUCCESS
