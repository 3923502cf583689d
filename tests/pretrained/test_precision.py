"""Pretrained models in float16 and int8: no false alarm, and a spoiled scale is ranked first."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import onnx
import pytest
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from test_exports import distilbert, resnet

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
import number_cases
from number_cases import edit_initializer, expect, export, quantize, table_of, to_half
from plain_runtime import run_plainly

REDUCED = {"weight_type": QuantType.QInt8, "per_channel": True, "reduce_range": True}
STATIC = {"op_types_to_quantize": ["Conv", "MatMul", "Gemm"], **REDUCED}


@pytest.fixture(scope="module", params=[distilbert, resnet])
def exported(request, tmp_path_factory):
    torch.manual_seed(0)
    model, inputs = request.param()
    path = export(model.eval(), inputs, tmp_path_factory.mktemp("precision") / "float.onnx")
    return path, model, inputs


@pytest.fixture(scope="module")
def static(exported):
    path, _, inputs = exported
    return quantize(path, [inputs], **STATIC)


def check(path, exported):
    _, model, inputs = exported
    started = time.perf_counter()
    report = number_cases.check(path, inputs, model=model)
    print(f"{time.perf_counter() - started:.0f} s")
    return report


def test_half_precision_is_no_mismatch(exported):
    assert check(to_half(exported[0]), exported).verdict in ("match", "rounding")


def test_static_quantization_is_no_mismatch_unless_the_loss_is_real(exported, static):
    """DistilBERT has a channel that is 200 times the others, and one scale cannot serve both."""
    path, model, inputs = exported
    report = check(static, exported)
    if report.verdict == "rounding":
        return

    def error(file):
        feeds = {f"x{i}": x.numpy() for i, x in enumerate(inputs)}
        return abs(run_plainly(file, feeds)[0] - model(*inputs).detach().numpy()).max()

    excluded = expect(report, "mismatch", "quant-loss").details.keep_float
    spared = shutil.copy(path, Path(tempfile.mkdtemp(dir=path.parent)) / path.name)
    assert (
        error(quantize(spared, [inputs], nodes_to_exclude=excluded, **STATIC)) < error(static) / 3
    )


def test_dynamic_quantization_is_no_mismatch(exported):
    path = exported[0].with_name("dynamic.onnx")
    quantize_dynamic(exported[0], path, op_types_to_quantize=["MatMul"], **REDUCED)
    assert check(path, exported).verdict in ("match", "rounding")


def test_a_spoiled_scale_is_ranked_first(exported, static):
    path = shutil.copy(static, static.with_name("spoiled.onnx"))
    nodes = [node for node in onnx.load(path).graph.node if node.op_type == "QuantizeLinear"]
    tensor, scale = nodes[len(nodes) // 2].input[:2]
    edit_initializer(path, scale, lambda value: value * 100)
    report = check(path, exported)
    assert table_of(report, "quantization")[0]["tensor"] == tensor
    expect(report, "mismatch", "quant-loss", scale)
