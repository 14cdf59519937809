"""Profiles with chosen times, in the form in which the runtimes write them."""

import json

import graphviz_core as fl

# Each product costs 2·256·256 for each example.
CHAIN = """
<ir_version: 9, opset_import: ["": 18]>
chain (float[batch, 256] x, float[256, 256] w) => (float[batch, 256] y) {
    ["net/first/product"] a = MatMul(x, w)
    ["net/first/act"] b = Relu(a)
    ["net/second/product"] c = MatMul(b, w)
    ["net/third/product"] y = MatMul(c, w)
}
"""


def chain_run(batch=64, first=100, act=10, second=100, third=100):
    times = {"first/product": first, "first/act": act, "second/product": second, "third/product": third}
    return [
        (f"net/{name}", "Relu" if "act" in name else "MatMul", micros, [batch, 256])
        for name, micros in times.items()
        if micros is not None
    ]


def onnx_profile(*runs):
    """A run lists its kernels: the name, the op, the microseconds, and the shape of the output."""
    events, now = [], 0
    for run in runs:
        start = now
        for number, (name, op, micros, shape) in enumerate(run):
            args = {"op_name": op, "node_index": str(number), "output_type_shape": [{"float": shape}]}
            events.append(
                {
                    "cat": "Node",
                    "name": f"{name}_kernel_time",
                    "tid": 1,
                    "ts": now,
                    "dur": micros,
                    "args": args,
                }
            )
            now += micros + 1
        events.append({"cat": "Session", "name": "model_run", "tid": 1, "ts": start, "dur": now - start})
    return json.dumps(events)


def run_metadata(*steps, device="/job:localhost/replica:0/task:0/device:CPU:0"):
    """As text. A step is a name, an op, and its start and its length in microseconds."""
    stats = "".join(
        f'node_stats {{ node_name: "{name}" timeline_label: "{name} = {op}()" '
        f"all_start_micros: {start} all_end_rel_micros: {micros} }}"
        for name, op, start, micros in steps
    )
    return f'step_stats {{ dev_stats {{ device: "{device}" {stats} }} }}'


def timed(folder, model, profile, **options):
    path = folder / "profile"
    path.write_bytes(profile.encode() if isinstance(profile, str) else profile)
    return fl.inspect(fl.load(model.encode()) if isinstance(model, str) else model, timings=path, **options)


def micros_of(inspection):
    costs = inspection.costs.items()
    return {
        name: round(1e6 * cost.measured_seconds) for name, cost in costs if cost.measured_seconds is not None
    }
