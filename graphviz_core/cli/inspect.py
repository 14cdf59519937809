"""`foldlens inspect`: shapes, costs and diagnostics."""

from argparse import Namespace

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.inspect_tables import Report
from graphviz_core.cli.opening import open_session, with_timings
from graphviz_core.cli.terminal import print_json


def run(args: Namespace) -> int:
    device = choose_device(args.device)
    inspection = with_timings(open_session(args), args).inspect()
    if args.json:
        print_json(inspection.to_json(device))
    else:
        Report(inspection, device, args.top).print(every_node=args.all)
    if inspection.timings and not args.json:
        from graphviz_core.cli.measured_tables import MeasuredReport  # few runs need it

        MeasuredReport(inspection, inspection.timings, device, args.top).print(every_node=args.all)
    return FINDING if args.strict and inspection.diagnostics else SUCCESS
