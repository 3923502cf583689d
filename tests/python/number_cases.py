"""Small models, converters and runtimes for the tests of numerics and quantization."""

import json
import warnings
from types import SimpleNamespace

import exporting
import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator
from onnxruntime.quantization import QuantType, quantize_static
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

import onnxwhy


class Net(torch.nn.Module):
    """`forward(net, *inputs)` with these layers and buffers."""

    def __init__(self, forward, **parts):
        super().__init__()
        self.function = forward
        for name, part in parts.items():
            setattr(
                self, name, part if isinstance(part, torch.nn.Module) else torch.nn.Buffer(part)
            )
        self.eval()

    def forward(self, *inputs):
        return self.function(self, *inputs)


def export(model, inputs, path, **options):
    names = [f"x{i}" for i in range(len(inputs))]
    return exporting.export(
        model, inputs, path, input_names=names, **{"opset_version": 17, **options}
    )


def to_half(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        half = convert_float_to_float16(onnx.load(path), keep_io_types=True, **options)
    if options:  # it casts to float16 and back between two nodes that it keeps in float32
        OnnxModel(half).remove_cascaded_cast_nodes()
    OnnxModel.graph_topological_sort(half.graph)
    onnx.save(half, path.with_name("half.onnx"))
    return path.with_name("half.onnx")


def quantize(path, batches, **options):
    """Static quantization on tuples of inputs; uint8 throughout, so that nothing saturates."""
    feeds = iter([{f"x{i}": x.numpy() for i, x in enumerate(batch)} for batch in batches])
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    options = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8, **options}
    quantize_static(path, path.with_name("int8.onnx"), reader, **options)
    return path.with_name("int8.onnx")


def edit_initializer(path, name, change):
    model = onnx.load(path)
    [tensor] = [tensor for tensor in model.graph.initializer if tensor.name == name]
    old = onnx.numpy_helper.to_array(tensor)
    tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(change(old), old.dtype), name))
    onnx.save(model, path)


def numpy_runtime(*operators):
    """A runtime that really computes in each declared type, with these kernels for its own."""

    def run(path, feeds):
        with np.errstate(all="ignore"):
            return ReferenceEvaluator(str(path), new_ops=list(operators)).run(None, dict(feeds))

    return run


def check(path, inputs, **options):
    report = onnxwhy.check(path, inputs, **{"probes": False, **options})
    print(report)
    return report


def expect(report, verdict, cause, node=None):
    """The first finding, which must have this cause and blame this node."""
    assert (report.verdict, report.findings[0].cause if report.findings else None) == (
        verdict,
        cause,
    )
    if node is not None:
        assert node in report.findings[0].nodes
    return report.findings[0]


def part_of(report, name):
    return json.loads(report.to_json())[name]


def table_of(report, key):
    [table] = [table for table in part_of(report, "tables") if table["key"] == key]
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
