"""Cases of one node each, run many at a time, against expected results or ONNX Runtime."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from many_nodes import Nodes, run_engine, run_runtime, try_engine

# Shares of a result's largest value. Each is some hundred roundings of its type.
FLOAT64_LIMIT = 1e-12
FLOAT32_LIMIT = 3e-5


@dataclass
class Case:
    op: str
    inputs: list  # arrays, or None for an omitted one
    attributes: dict = field(default_factory=dict)
    expected: list | None = None
    opset: int = 22
    outputs: int = 1

    def __post_init__(self):
        if self.expected is not None:
            self.expected = [np.asarray(y) for y in self.expected]
            self.outputs = len(self.expected)

    def __str__(self):
        shapes = [x if x is None else f"{x.dtype}{list(x.shape)}" for x in self.inputs]
        return f"{self.op}-{self.opset} {self.attributes} on {shapes}"


def save_cases(cases, folder):
    """Each node's first input is fed, and the others are weights."""
    nodes = Nodes(opset=cases[0].opset)
    for case in cases:
        first = nodes.fed(np.array(case.inputs[0], order="C"))
        nodes.case(case.op, first, *case.inputs[1:], outputs=range(case.outputs), **case.attributes)
    return nodes.save(folder)


def by_case(cases, outputs):
    return [
        [outputs[f"{case.op}_{i}_{j}"] for j in range(case.outputs)] for i, case in enumerate(cases)
    ]


def try_cases(cases, folder):
    return try_engine(save_cases(cases, folder), "run", "--float64")


def compute_cases(cases, folder):
    """The reference's unrounded results for each case."""
    outputs, _ = run_engine(save_cases(cases, folder), "run", "--float64")
    return by_case(cases, outputs)


def fault_in(actual, expected, limit):
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, not {expected.shape}"
    if expected.dtype.kind != "f":
        return None if np.array_equal(actual, expected) else "other values"
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    if np.allclose(actual, expected, rtol=0, atol=limit * scale, equal_nan=True):
        return None
    return f"off by {np.abs(actual - expected).max():.3g} at a scale of {scale:.3g}"


def assert_cases(cases, folder):
    """Checks cases against their expected results, or against ONNX Runtime if they have none."""
    batches = defaultdict(list)
    for case in cases:
        batches[case.opset, case.expected is None].append(case)
    assert batches
    faults = []
    for (_, ask_runtime), batch in batches.items():
        results = compute_cases(batch, folder)
        truths = by_case(batch, run_runtime(folder)) if ask_runtime else [c.expected for c in batch]
        limit = FLOAT32_LIMIT if ask_runtime else FLOAT64_LIMIT
        for case, result, truth in zip(batch, results, truths, strict=True):
            for j, (actual, expected) in enumerate(zip(result, truth, strict=True)):
                if fault := fault_in(actual, expected, limit):
                    faults.append(f"{case}: output {j}: {fault}")
    assert not faults, f"{len(faults)} faults\n" + "\n".join(faults[:12])


class Draws:
    """Seeded random choices, as plain Python values."""

    def __init__(self, seed):
        self.generator = np.random.default_rng(seed)

    def between(self, low, high, count=None):
        return np.asarray(self.generator.integers(low, high, count, endpoint=True)).tolist()

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def flag(self):
        return self.between(0, 1)

    def normal(self, *shape, dtype=np.float32):
        return np.asarray(self.generator.standard_normal(shape), dtype)

    def uniform(self, low, high, *shape, dtype=np.float32):
        return np.asarray(self.generator.uniform(low, high, shape), dtype)

    def float_type(self):
        """Float32 weights take the reference's widening path, and float64 the direct one."""
        return self.pick(np.float32, np.float64)
