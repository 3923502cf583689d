"""How well faults planted in a runtime that is known only as a function are located."""

import argparse
import json
import random
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from _architectures import NAMES, exported
from _models import OPSET, FirstOutput
from onnx import helper, numpy_helper

import onnxwhy

Feeds = dict[str, Any]

FAULTS = ("scaled by 1.01", "scaled by 1.001", "one element", "offset by 1%")


def full_size(name: str, x: torch.Tensor, folder: Path) -> Path:
    library: Any = transformers
    config = library.AutoConfig.for_model(name)
    # The fused attention is exported with an IsNaN, which MNN lacks.
    model = FirstOutput(library.AutoModel.from_config(config, attn_implementation="eager")).eval()
    path = folder / f"{name}.onnx"
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(model, (x,), path, input_names=["x"], opset_version=OPSET, dynamo=False)
    return path


def run(model: onnx.ModelProto, feeds: Feeds) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds))


def corrupt(model: onnx.ModelProto, node: onnx.NodeProto, factor: Any, offset: Any) -> None:
    """Makes the node give `factor * y + offset` in place of `y`."""
    result, node.output[0] = node.output[0], "planted/right"
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value, np.float32), f"planted/{name}")
        for name, value in (("factor", factor), ("offset", offset))
    )
    model.graph.node.extend(
        [
            helper.make_node("Mul", ["planted/right", "planted/factor"], ["planted/scaled"]),
            helper.make_node("Add", ["planted/scaled", "planted/offset"], [result]),
        ]
    )


@dataclass
class Planted:
    """A runtime that miscomputes the node which `victim` picks from the graph, if it picks one."""

    victim: Callable[[onnx.GraphProto], onnx.NodeProto | None]
    factor: Any = 1.01
    offset: Any = 0.0
    runs: int = 0

    def __call__(self, path: Path, feeds: Feeds) -> list[Any]:
        self.runs += 1
        model = onnx.load(path)
        if (node := self.victim(model.graph)) is not None:
            corrupt(model, node, self.factor, self.offset)
        return run(model, feeds)


def named(name: str) -> Callable[[onnx.GraphProto], onnx.NodeProto | None]:
    return lambda graph: next((node for node in graph.node if node.name == name), None)


def fused(first: str, second: str) -> Callable[[onnx.GraphProto], onnx.NodeProto | None]:
    def victim(graph: onnx.GraphProto) -> onnx.NodeProto | None:
        maker = named(first)(graph)
        hidden = maker is not None and all(o.name != maker.output[0] for o in graph.output)
        return named(second)(graph) if hidden else None

    return victim


def float_results(path: Path, feeds: Feeds) -> dict[str, Any]:
    """By node name, the first results that are floats and neither zero nor a mask."""
    model = onnx.load(path)
    nodes = [node for node in model.graph.node if node.op_type not in ("Constant", "Identity")]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in nodes)
    values = zip(nodes, run(model, feeds), strict=True)
    return {n.name: y for n, y in values if y.dtype == np.float32 and 0 < abs(y).max() < 1e30}


def plant(fault: str, name: str, y: Any, rng: random.Random) -> Planted:
    size = np.sqrt(np.mean(y.astype(float) ** 2))
    if fault == "one element":
        offset = np.zeros(y.shape)
        offset.flat[rng.randrange(y.size)] = size
        return Planted(named(name), 1, offset)
    if fault == "offset by 1%":
        return Planted(named(name), 1, size / 100)
    return Planted(named(name), float(fault.rsplit(maxsplit=1)[-1]))


def random_nodes(count: int) -> None:
    print("architecture  nodes  named  no effect  missed  runs of the runtime (median)")
    rng = random.Random(0)
    for name in NAMES:
        _, inputs, path = exported(name, dynamo=False)
        names = [value.name for value in onnx.load(path).graph.input]
        feeds = {name: x.numpy() for name, x in zip(names, inputs, strict=False)}
        results = float_results(path, feeds)
        healthy = run(onnx.load(path), feeds)[0]
        found, idle, runs = 0, 0, []
        for index in range(count):
            node, fault = rng.choice(list(results)), FAULTS[index % len(FAULTS)]
            runtime = plant(fault, node, results[node], rng)
            report = onnxwhy.check(path, feeds, runtime=runtime, probes=False)
            runs.append(runtime.runs)
            first = report.findings[0] if report.findings else None
            if first and first.cause == "kernel" and first.nodes == [node]:
                found += 1
                continue
            # Such as a factor before a normalization: no user would have a reason to ask.
            effect = abs(runtime(path, feeds)[0] - healthy).max() / abs(healthy).max()
            idle += first is None and effect < 1e-5
            print(f"  {node}, {fault}: {first and first.summary}; outputs moved by {effect:.1e}")
        nodes, missed = len(onnx.load(path).graph.node), count - found - idle
        print(f"{name:14}{nodes:5}{found:7}{idle:11}{missed:8}{np.median(runs):6.0f}", flush=True)


def chain(length: int, path: Path) -> Feeds:
    """Rotations, with an operator between them that keeps every error alive."""
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(8, 8)))[0].astype(np.float32)
    nodes = [
        helper.make_node("Neg", [f"t{i}"], [f"t{i + 1}"], f"n{i}")
        if i % 2
        else helper.make_node("MatMul", [f"t{i}", "w"], [f"t{i + 1}"], f"n{i}")
        for i in range(length)
    ]
    x, y = (helper.make_tensor_value_info(f"t{i}", 1, [4, 8]) for i in (0, length))
    graph = helper.make_graph(nodes, "chain", [x], [y], [numpy_helper.from_array(rotation, "w")])
    opsets = [helper.make_opsetid("", OPSET)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return {"t0": rng.normal(size=(4, 8)).astype(np.float32)}


def fused_pairs(folder: Path, count: int) -> None:
    print("nodes  pairs located  most runs of the runtime")
    rng = random.Random(0)
    for length in (16, 64, 256, 1024, 4096):
        feeds = chain(length, path := folder / "chain.onnx")
        found, most = 0, 0
        for first in rng.sample(range(length - 1), count):
            pair = [f"n{first}", f"n{first + 1}"]
            runtime = Planted(fused(*pair))
            report = onnxwhy.check(path, feeds, runtime=runtime, probes=False)
            found += [(f.cause, f.nodes) for f in report.findings] == [("optimizer", pair)]
            most = max(most, runtime.runs)
        print(f"{length:5}{found:10} of {count}{most:6}", flush=True)


def healthy_models(folder: Path, runtimes: list[str]) -> None:
    """ResNet-50 and DistilBERT at their full size, with every node checked."""
    torch.manual_seed(0)
    examples = {"resnet": torch.randn(1, 3, 224, 224), "distilbert": torch.randint(999, (1, 128))}
    for name, x in examples.items():
        path, feeds = full_size(name, x, folder), {"x": x.numpy()}
        for runtime in runtimes:
            report = onnxwhy.check(path, feeds, runtime=runtime, probes=False, all_layers=True)
            layers = json.loads(report.to_json())["layers"]
            worst = max((layer["runtime_error"] or 0 for layer in layers), default=0)
            print(
                f"{name} on {runtime}: {report.verdict}; worst node at {worst:.2f} of the limit",
                flush=True,
            )
            for finding in report.findings:
                print(f"  {finding.cause}: {finding.summary}; {finding.confirmed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=8, help="faults for each architecture")
    parser.add_argument("--pairs", type=int, default=3, help="fused pairs for each size of graph")
    parser.add_argument(
        "--healthy", nargs="+", metavar="RUNTIME", help="also look for false alarms"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.nodes:
            random_nodes(arguments.nodes)
        if arguments.pairs:
            fused_pairs(Path(folder), arguments.pairs)
        if arguments.healthy:
            healthy_models(Path(folder), arguments.healthy)


if __name__ == "__main__":
    main()
