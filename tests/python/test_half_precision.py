"""Values out of range, constants lost in a conversion, and predictions for narrow devices."""

import copy

import numpy as np
import pytest
import torch
from cli import save_graph
from exporting import marked_line
from number_cases import Net, check, expect, export, numpy_runtime, part_of, table_of, to_half
from torch import nn

import onnxwhy


def rms_norm(gain, epsilon=1e-3):
    def forward(net, x):
        x = net.body(x) * gain
        return net.head(x * torch.rsqrt((x**2).mean(-1, keepdim=True) + epsilon))

    return Net(forward, body=nn.Linear(6, 16), head=nn.Linear(16, 3)), (torch.randn(4, 6),)


def test_an_overflow_is_located_and_widening_the_named_nodes_mends_it(tmp_path):
    model, inputs = rms_norm(1000)
    path = export(model, inputs, tmp_path / "m.onnx")
    finding = expect(
        check(to_half(path), inputs, model=model, runtime=numpy_runtime()),
        "mismatch",
        "overflow",
        "/Pow",
    )
    largest = (model.body(*inputs) * 1000).square().max().item()
    assert float(finding.details.headroom[0]) == pytest.approx(65504 / largest, rel=0.01)

    mended = to_half(path, node_block_list=finding.details.keep_wide)
    assert check(mended, inputs, model=model, runtime=numpy_runtime()).verdict != "mismatch"


def test_an_overflow_that_the_runtime_hides_is_a_warning(tmp_path):
    model, inputs = rms_norm(1000)
    report = check(
        to_half(export(model, inputs, tmp_path / "m.onnx")), inputs, model=model, all_layers=True
    )
    assert report.verdict != "mismatch"
    assert any("/Pow" in warning and "hides" in warning for warning in part_of(report, "warnings"))


def test_a_square_that_underflows(tmp_path):
    model, inputs = rms_norm(1e-4, epsilon=0)
    path = to_half(export(model, inputs, tmp_path / "m.onnx"))
    expect(
        check(path, inputs, model=model, runtime=numpy_runtime()), "mismatch", "underflow", "/Pow"
    )


def test_an_epsilon_that_the_converter_raised(tmp_path):
    model, inputs = rms_norm(3e-4, epsilon=1e-12)
    finding = expect(
        check(to_half(export(model, inputs, tmp_path / "m.onnx")), inputs, model=model),
        "mismatch",
        "underflow",
        "/Add",
    )
    assert float(finding.details.original[0]) == pytest.approx(1e-12)


def test_a_lost_constant_has_the_line_that_holds_it(tmp_path):
    def forward(net, x):
        power = net.body(x).relu()
        return power.clamp(min=1e-10).log10()  # here

    model, inputs = Net(forward, body=nn.Linear(6, 6)), (torch.randn(5, 6),)
    path = to_half(export(model, inputs, tmp_path / "m.onnx"))
    finding = expect(check(path, inputs, model=model), "mismatch", "underflow")
    assert finding.line == marked_line(forward)


def test_an_epsilon_that_became_zero_is_noticed_without_the_model(tmp_path):
    model = Net(lambda net, x: nn.functional.normalize(x, dim=-1))
    inputs = (torch.randn(3, 4).half(),)
    report = check(export(model, inputs, tmp_path / "m.onnx"), inputs)
    assert any("epsilon" in warning for warning in part_of(report, "warnings"))


def test_a_constant_that_became_infinite(tmp_path):
    def forward(net, x, keep):
        return (net.body(x) + (1 - keep) * net.penalty).softmax(-1).float()

    model = Net(forward, body=nn.Linear(6, 6), penalty=torch.tensor(-1e9))
    inputs = (torch.randn(3, 6), torch.tensor([1.0, 1, 1, 1, 0, 0]))
    path = export(copy.deepcopy(model).half(), tuple(x.half() for x in inputs), tmp_path / "m.onnx")
    expect(check(path, inputs, model=model), "mismatch", "overflow", "penalty")


def test_lost_factors_that_cancel_in_the_model(tmp_path):
    model = Net(lambda net, x: net.body(x) * 1e-9 * 1e5 * 1e4, body=nn.Linear(6, 6))
    inputs = (torch.randn(5, 6),)
    path = to_half(export(model, inputs, tmp_path / "m.onnx"))
    expect(check(path, inputs, model=model), "mismatch", "overflow", "/Mul_1")


def test_a_large_weight_that_became_infinite(tmp_path):
    model = Net(lambda net, x: net.body(x).tanh().float(), body=nn.Linear(512, 512))
    model.body.weight.data[3, 0] = 1e6
    inputs = (torch.randn(2, 512).index_fill(1, torch.tensor(0), 0),)
    path = export(copy.deepcopy(model).half(), (inputs[0].half(),), tmp_path / "m.onnx")
    expect(check(path, inputs, model=model), "mismatch", "overflow", "body.weight")


def test_an_exponential_overflows_float32(tmp_path):
    text = """g (float[2, 3] x) => (float[2, 3] y)
              { [exp] e = Exp (x) \n s = ReduceSum (e) \n y = Div (e, s) }"""
    feeds = {"x": np.float32([[100, 99, 0], [1, 2, 3]])}
    expect(check(save_graph(tmp_path / "m.onnx", text), feeds), "mismatch", "overflow", "exp")


def test_a_sum_of_squares_overflows_inside_a_kernel(tmp_path):
    text = "g (float16[2, 8] x) => (float16[1, 1] y) { [norm] y = ReduceL2 (x) }"
    feeds = {"x": np.full((2, 8), 300, np.float16)}
    expect(
        check(save_graph(tmp_path / "m.onnx", text), feeds, runtime=numpy_runtime()),
        "mismatch",
        "overflow",
        "norm",
    )


def test_a_healthy_half_file_is_low_precision_and_its_mask_is_no_overflow(tmp_path):
    def forward(net, x):
        scores = net.body(x) @ x.T + net.mask + net.mask
        return net.head(scores.softmax(-1) @ x) * 10

    model = Net(
        forward,
        body=nn.Linear(16, 16),
        head=nn.Linear(16, 16),
        mask=torch.full((8, 8), -6e4).triu(1),
    )
    inputs = (torch.randn(8, 16),)
    report = check(
        to_half(export(model, inputs, tmp_path / "m.onnx")),
        inputs,
        model=model,
        runtime=numpy_runtime(),
    )
    expect(report, "rounding", "low-precision")
    assert part_of(report, "warnings") == []


def test_predictions_come_near_a_runtime_that_really_computes_in_half(tmp_path):
    model, inputs = rms_norm(10)
    path = export(model, inputs, tmp_path / "m.onnx")
    report = check(path, inputs, predict=["fp16", "bf16", "tf32"])
    half, brain, tensor_float = table_of(report, "predictions")
    [actual] = numpy_runtime()(to_half(path), {"x0": inputs[0].numpy()})
    error = np.abs(actual - model(*inputs).detach().numpy()).max()

    assert report.verdict == "match"
    assert error / 3 < float(half["largest error"]) < error * 3
    assert (
        float(tensor_float["of its size"])
        < float(half["of its size"])
        < float(brain["of its size"]) / 3
    )
    assert half["first out of range"] == "none"
    headroom = 65504 / (model.body(*inputs) * 10).square().max().item()
    assert float(half["headroom"].split("x at /Pow")[0]) == pytest.approx(headroom, rel=0.05)


def test_a_predicted_overflow_is_named(tmp_path):
    model, inputs = rms_norm(1000)
    report = check(export(model, inputs, tmp_path / "m.onnx"), inputs, predict=["fp16", "bf16"])
    assert [row["first out of range"] for row in table_of(report, "predictions")] == [
        "/Pow",
        "none",
    ]
    with pytest.raises(onnxwhy.Error, match="fp16, bf16 or tf32"):
        check(tmp_path / "m.onnx", inputs, predict="fp8")


def test_an_epsilon_that_became_zero_in_two_layers(tmp_path):
    def forward(net, x):
        return nn.functional.normalize(net.body(nn.functional.normalize(x, dim=-1)), dim=-1).float()

    model = Net(forward, body=nn.Linear(4, 4, bias=False))
    inputs = (torch.randn(3, 4) * torch.tensor([[1.0], [0], [1]]),)
    path = export(copy.deepcopy(model).half(), (inputs[0].half(),), tmp_path / "m.onnx")
    expect(check(path, inputs, model=model), "mismatch", "underflow")


def test_the_logarithm_of_a_sigmoid_that_reached_zero(tmp_path):
    text = "g (float[4] x) => (float[4] y) { [sigmoid] s = Sigmoid (x) \n y = Log (s) }"
    report = check(save_graph(tmp_path / "m.onnx", text), {"x": np.float32([-30, -1, 0, 5])})
    expect(report, "mismatch", "underflow", "sigmoid")


def test_a_floor_that_half_precision_tips_over(tmp_path):
    model = Net(lambda net, x: torch.floor(net.body(x) * 100), body=nn.Linear(8, 16))
    inputs = (torch.randn(40, 8),)
    path = to_half(export(model, inputs, tmp_path / "m.onnx"))
    expect(check(path, inputs, model=model), "rounding", "tie-flip", "/Floor")
