"""`fix` on real and planted faults. Plain ONNX Runtime, NumPy and PyTorch judge what it writes."""

import json
import os
import platform
import shutil
import subprocess
import sys
import warnings

import numpy as np
import onnx
import onnxruntime as ort
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from torch import nn

import onnxwhy
from onnxwhy._engine import engine_environment, engine_path


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def write(folder, text, opset=17, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in weights.items())
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def export(folder, model, inputs, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(model, inputs, folder / "model.onnx", dynamo=False, **options)
    return folder / "model.onnx"


def run(path, feeds, optimize=True):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    if not isinstance(feeds, dict):
        feeds = {i.name: x.numpy() for i, x in zip(session.get_inputs(), feeds, strict=True)}
    return session.run(None, feeds)


def unoptimized(path, feeds):
    return run(path, feeds, optimize=False)


def assert_close(actual, expected, atol=1e-5):
    if isinstance(expected, torch.Tensor):
        expected = expected.detach().numpy()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=False)


def fixed(path, inputs, **options):
    """The result of a fix that must succeed, keep the input file and write a valid one."""
    before = path.read_bytes()
    result = onnxwhy.fix(path, inputs, **options)
    if result.before.verdict == "match" and not result.fixed:
        pytest.skip("these versions do not have the fault")
    assert result.fixed, str(result)
    assert path.read_bytes() == before
    onnx.checker.check_model(result.path)
    if "rebind" not in result.remedies:
        old, new = (onnx.load(file).graph for file in (path, result.path))
        assert [v.name for v in (*old.input, *old.output)] == [
            v.name for v in (*new.input, *new.output)
        ]
    return result


def miscompiling(change):
    """ONNX Runtime behind a compiler with a planted fault, which gets each node and its makers."""

    def runtime(path, feeds):
        model = onnx.load(path)
        makers = {name: node for node in model.graph.node for name in node.output}
        for node in model.graph.node:
            change(node, [makers.get(name, onnx.NodeProto()) for name in node.input])
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        return ort.InferenceSession(model.SerializeToString(), options).run(None, dict(feeds))

    return runtime


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


PAD_THEN_POOL = """
    g (float[1, 2, height, 6] x) => (float[1, 2, ?, 6] y)
    <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, float two = {2}> {
        low = Sub (x, two)
        padded = Pad (low, pads)
        y = MaxPool <kernel_shape = [3, 3]> (padded)
    }"""

OPTIMIZER_FAULTS = {
    "pad into pool": (PAD_THEN_POOL, (1, 2, 5, 6)),
    "idle transpose into gemm": (
        """g (float[4, 4] x) => (float[4, 4] y) {
            t = Tanh (x)
            same = Transpose <perm = [0, 1]> (t)
            y = Gemm (same, x)
        }""",
        (4, 4),
    ),
    "reversal into slice": (
        """g (float[steps, 3] x) => (float[steps, 3] y) <int64 zero = {0}, int64 back = {-1}> {
            sizes = Shape (x)
            steps = Gather (sizes, zero)
            last = Add (steps, back)
            order = Range (last, back, back)
            y = Gather (x, order)
        }""",
        (5, 3),
    ),
    "epsilon first": (
        """g (float[2, 3, 4] x) => (float[2, 3, 4] y)
        <float quiet = {0.002}, float two = {2}, float eps = {1e-8}, float[4] gain = {1, 2, 3, 4}> {
            t = Tanh (x)
            v = Mul (t, quiet)
            squares = Pow (v, two)
            power = ReduceMean <axes = [-1]> (squares)
            guarded = Add (eps, power)
            size = Sqrt (guarded)
            unit = Div (v, size)
            y = Mul (unit, gain)
        }""",
        (2, 3, 4),
    ),
    "two faults in turn": (
        """g (float[1, 1, 4, 4] x) => (float[4, 4] y, float[1, 1, 4, 4] z)
        <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, int64[2] square = {4, 4}, float two = {2}> {
            low = Sub (x, two)
            padded = Pad (low, pads)
            z = MaxPool <kernel_shape = [3, 3]> (padded)
            flat = Reshape (x, square)
            t = Tanh (flat)
            same = Transpose <perm = [0, 1]> (t)
            y = Gemm (same, flat)
        }""",
        (1, 1, 4, 4),
    ),
}


@pytest.mark.parametrize("name", OPTIMIZER_FAULTS)
def test_a_faulty_optimizer_leaves_the_fixed_file_alone(name, tmp_path):
    text, shape = OPTIMIZER_FAULTS[name]
    path = write(tmp_path, text)
    result = fixed(path, {"x": normal(*shape)})
    other = {"x": normal(*shape, seed=1)}
    for actual, expected in zip(run(result.path, other), unoptimized(path, other), strict=True):
        assert_close(actual, expected)
    assert "disable_specified_optimizers" in result.notes[0]


def test_an_unknown_fusion_is_ended_in_every_layer(tmp_path):
    def drops_relu_after_matmul(node, makers):
        if node.op_type == "Relu" and makers[0].op_type == "MatMul":
            node.op_type = "Identity"

    layers = "".join(f"p{i} = MatMul (h{i}, w) h{i + 1} = Relu (p{i}) " for i in range(10))
    w, x = normal(6, 6) / 2, normal(3, 6)
    path = write(tmp_path, f"g (float[3, 6] h0) => (float[3, 6] h10) {{ {layers} }}", w=w)
    runtime = miscompiling(drops_relu_after_matmul)
    result = fixed(path, {"h0": x}, runtime=runtime)
    assert_close(runtime(result.path, {"h0": x})[0], unoptimized(path, {"h0": x})[0])


@pytest.mark.parametrize(
    ("operator", "shape", "remedy"),
    [
        ("Softmax <axis = 1> (x)", (2, 3, 4), "decompose"),
        ("HardSwish (x)", (2, 5), "decompose"),
        ("Transpose <perm = [0, 4, 2, 1, 3]> (x)", (2, 3, 3, 3, 3), "split-transpose"),
    ],
)
def test_a_faulty_kernel_is_replaced_by_others(operator, shape, remedy, tmp_path):
    def skips_it(node, makers):
        if node.name == "broken":
            node.op_type = "Identity"
            del node.attribute[:]

    kind = f"float{list(shape)}"
    path = write(tmp_path, f"g ({kind} x) => ({kind} y) {{ [broken] y = {operator} }}")
    runtime, feeds = miscompiling(skips_it), {"x": normal(*shape)}
    result = fixed(path, feeds, runtime=runtime)
    assert result.remedy == remedy
    assert_close(runtime(result.path, feeds)[0], run(path, feeds)[0])


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (
            "AveragePool <kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1, "
            "count_include_pad = 1> (x)",
            lambda x: nn.functional.avg_pool1d(x, 3, 2, 1, ceil_mode=True),
        ),
        (
            'MaxPool <kernel_shape = [3], dilations = [2], auto_pad = "SAME_UPPER"> (x)',
            lambda x: nn.functional.max_pool1d(nn.functional.pad(x, (2, 2), value=-9), 3, 1, 0, 2),
        ),
    ],
)
def test_a_pool_is_right_at_every_size(node, expected, tmp_path):
    path = write(tmp_path, f"g (float[1, 3, n] x) => (float[1, 3, ?] y) {{ y = {node} }}")
    result = fixed(path, {"x": normal(1, 3, 8)})
    for size in (5, 8, 11, 14):
        x = torch.randn(1, 3, size)
        assert_close(run(result.path, (x,))[0], expected(x))


RESIZE = """g (float[1, 1, 2, {width}] x) => (float[1, 1, 2, 6] y) <int64[4] to = {{1, 1, 2, 6}}> {{
    y = Resize <mode = "nearest", nearest_mode = "round_prefer_ceil"> (x, "", "", to) }}"""


def test_a_nearest_resize_becomes_a_gather(tmp_path):
    x = normal(1, 1, 2, 20)
    result = fixed(write(tmp_path, RESIZE.format(width=20)), {"x": x})
    assert_close(run(result.path, {"x": x})[0], x[..., (2 * np.arange(6) + 1) * 20 // 12], atol=0)


def test_a_rewrite_that_holds_at_one_size_only_is_refused(tmp_path):
    path = write(tmp_path, RESIZE.format(width="width"))
    result = onnxwhy.fix(path, {"x": normal(1, 1, 2, 20)}, probes=False)
    if result.before.verdict == "match":
        pytest.skip("this runtime does not have the fault")
    assert (result.fixed, result.exit_code) == (False, 1)
    assert "does not mean what the file does" in " ".join(str(result).split())
    assert os.listdir(tmp_path) == ["model.onnx"]


def test_the_log_of_a_tiny_sigmoid_is_finite(tmp_path):
    text = "g (float[4] x) => (float[4] y) { s = Sigmoid (x) y = Log (s) }"
    x = np.array([-120, -30, -15, 3], np.float32)
    result = fixed(write(tmp_path, text), {"x": x})
    assert_close(run(result.path, {"x": x})[0], -np.logaddexp(0, -x.astype(np.float64)))


@pytest.mark.parametrize(("opset", "runtime"), [(16, unoptimized), (16, run), (17, run)])
def test_a_layernorm_far_from_zero_gets_a_pivot(opset, runtime, tmp_path):
    model = nn.Sequential(nn.LayerNorm(12), nn.Linear(12, 5)).eval()
    x = torch.randn(8, 12) * 0.5 - 10000
    path = export(tmp_path, model, (x,), opset_version=opset)
    result = fixed(path, (x,), model=model, **({} if runtime is run else {"runtime": runtime}))
    assert result.advice[0].endswith("\nx = x - x[..., :1]")
    for either in (run, unoptimized):
        assert_close(either(result.path, (x,))[0], model(x - x[..., :1]))
    assert_close(run(result.path, (x,))[0], model.double()(x.double()))


def test_a_long_sum_is_taken_in_float64(tmp_path):
    text = """g (float[1] x) => (float y) <int64[1] many = {4000000}> {
        all = Expand (x, many)
        y = ReduceSum <keepdims = 0> (all) }"""
    x = np.array([0.1], np.float32)
    result = fixed(write(tmp_path, text), {"x": x})
    assert_close(run(result.path, {"x": x})[0], 4e6 * float(x[0]), atol=0.05)


class Block(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain
        self.qkv, self.up, self.down = nn.Linear(16, 48), nn.Linear(16, 32), nn.Linear(32, 16)
        self.norm = nn.LayerNorm(16)

    def forward(self, x):
        query, key, value = self.qkv(self.norm(x)).chunk(3, -1)
        x = x + (query @ key.transpose(1, 2) / 4).softmax(-1) @ value
        hidden = self.up(x) * self.gain
        hidden = hidden * torch.rsqrt(hidden.pow(2).mean(-1, keepdim=True) + 1e-3)
        return x + self.down(hidden.relu())


def on_a_float16_device(path, feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(str(path)).run(None, dict(feeds))


def halved(path, **options):
    model = OnnxModel(convert_float_to_float16(onnx.load(path), keep_io_types=True, **options))
    model.remove_cascaded_cast_nodes()
    OnnxModel.graph_topological_sort(model.graph())
    onnx.save(model.model, half := path.with_name("half.onnx"))
    return half


def test_two_overflows_in_a_transformer_keep_few_nodes_in_float32(tmp_path):
    model = nn.Sequential(*(Block(1000.0 if i in (1, 4) else 1.5) for i in range(6))).eval()
    x = torch.randn(1, 5, 16)
    full = export(tmp_path, model, (x,), opset_version=17, input_names=["x"])
    path, feeds = halved(full), {"x": x.numpy()}
    result = fixed(path, feeds, runtime=on_a_float16_device)
    assert_close(on_a_float16_device(result.path, feeds)[0], model(x), atol=0.03)

    block_list = json.loads(result.notes[0].split("node_block_list=")[1][:-1])
    assert {name.split("/")[1] for name in block_list} == {"1", "4"}
    assert len(block_list) < 0.05 * len(onnx.load(path).graph.node)
    converted = halved(full, node_block_list=block_list)
    assert_close(on_a_float16_device(converted, feeds)[0], model(x), atol=0.03)


def test_an_epsilon_lost_to_float16_is_put_back(tmp_path):
    class Unit(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(5, 6, padding_idx=0)

        def forward(self, tokens):
            return nn.functional.normalize(self.embed(tokens), dim=-1).float()

    model, tokens = Unit().eval(), torch.tensor([3, 1, 0])
    half = Unit().eval()
    half.load_state_dict(model.state_dict())
    result = fixed(export(tmp_path, half.half(), (tokens,)), (tokens,), model=model)
    assert_close(run(result.path, (tokens,))[0], model(tokens), atol=2e-3)


def test_frequencies_get_their_digits_back(tmp_path):
    class Waves(nn.Module):
        def __init__(self):
            super().__init__()
            self.frequencies = nn.Buffer(500.0 ** -(torch.arange(6) / 6))

        def forward(self, places):
            return (places[:, None].float() * self.frequencies).cos()

    model, places = Waves().eval(), torch.tensor([0, 5, 900, 2000])
    result = fixed(halved(export(tmp_path, model, (places,))), (places,), model=model)
    assert_close(run(result.path, (places,))[0], model(places), atol=2e-3)


def quantized_product(folder):
    weights = np.random.default_rng(0).choice([-127, -110, 110, 127], (16, 4)).astype(np.int8)
    text = """g (float[3, 16] x) => (float[3, 4] y)
        <float sx = {0.004}, float sw = {0.002}, float sy = {0.02}, uint8 zx = {0}, int8 zw = {0},
         uint8 zy = {128}> {
            xq = QuantizeLinear (x, sx, zx)
            xd = DequantizeLinear (xq, sx, zx)
            wd = DequantizeLinear (w, sw, zw)
            p = MatMul (xd, wd)
            pq = QuantizeLinear (p, sy, zy)
            y = DequantizeLinear (pq, sy, zy)
        }"""
    x = np.random.default_rng(1).integers(150, 256, (3, 16))
    exact = np.rint(x @ weights.astype(np.int64) * 0.004 * 0.002 / 0.02) * 0.02
    return write(folder, text, w=weights), {"x": (x * 0.004).astype(np.float32)}, exact


@pytest.mark.parametrize("runtime", ["onnxruntime", unoptimized])  # the second never saturates
def test_int8_weights_move_to_uint8(runtime, tmp_path):
    path, feeds, exact = quantized_product(tmp_path)
    result = fixed(path, feeds, runtime=runtime)
    assert result.remedy == "unsigned-weights"
    assert_close(run(result.path, feeds)[0], exact)
    assert onnx.TensorProto.INT8 not in {
        w.data_type for w in onnx.load(result.path).graph.initializer
    }


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
def test_the_uint8_file_is_right_on_a_processor_without_avx2(tmp_path):
    path, feeds, exact = quantized_product(tmp_path)
    np.save(tmp_path / "x.npy", feeds["x"])
    script = (
        "import numpy, onnxruntime; session = onnxruntime.InferenceSession('model.fixed.onnx');"
        "numpy.save('y.npy', session.run(None, {'x': numpy.load('x.npy')})[0])"
    )
    fixed(path, feeds)
    command = ["qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-c", script]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert_close(np.load(tmp_path / "y.npy"), exact)


def test_a_tensor_that_its_scale_destroys_stays_in_float(tmp_path):
    model, x = nn.Sequential(nn.Tanh(), nn.Sigmoid()), torch.rand(4, 8)
    # The input's own range starts at 0, so that a probe with negative values is clipped.
    text = """g (float[4, 8] x) => (float[4, 8] y)
        <float fine = {0.004}, uint8 bottom = {0}, float scale = {40}, uint8 zero = {128}> {
        xq = QuantizeLinear (x, fine, bottom)
        xd = DequantizeLinear (xq, fine, bottom)
        [tanh] t = Tanh (xd)
        q = QuantizeLinear (t, scale, zero)
        d = DequantizeLinear (q, scale, zero)
        [sigmoid] y = Sigmoid (d) }"""
    result = fixed(write(tmp_path, text), (x,), model=model.eval())
    assert_close(run(result.path, (x,))[0], model(x), atol=1e-3)
    assert 'nodes_to_exclude=["tanh", "sigmoid"]' in result.notes[0]


def test_live_dropout_is_removed_with_no_model(tmp_path):
    text = """g (float[4, 8] x) => (float[4, 8] y) <float ratio = {0.5}, bool training = {1}> {
        t = Tanh (x)
        y = Dropout (t, ratio, training) }"""
    x = normal(4, 8)
    result = fixed(write(tmp_path, text), {"x": x})
    assert_close(unoptimized(result.path, {"x": x})[0], np.tanh(x))


def test_a_training_batchnorm_is_switched(tmp_path):
    model, x = nn.BatchNorm1d(3).eval(), torch.randn(5, 3) + 2
    text = """g (float[5, 3] x) => (float[5, 3] y) {
        y, mean, variance = BatchNormalization <training_mode = 1> (x, one, zero, zero, one) }"""
    path = write(tmp_path, text, one=np.ones(3, np.float32), zero=np.zeros(3, np.float32))
    result = fixed(path, (x,), model=model)
    assert result.remedy == "eval-mode"
    assert_close(run(result.path, (x,))[0], model(x))


class Blend(nn.Module):
    def forward(self, first, unused, second):
        return {"gap": first - 2 * second, "product": first * second}


def test_inputs_and_outputs_get_the_models_names_and_places(tmp_path):
    text = """g (float[4] second, float[4] first) => (float[4] {0}, float[4] {1}) {{
        twice = Add (first, first)
        {0} = Sub (second, twice)
        {1} = Mul (first, second) }}"""
    inputs = tuple(torch.randn(3, 4))
    expected = Blend()(*inputs)
    result = fixed(write(tmp_path, text.format("gap", "product")), inputs, model=Blend().eval())
    named = {k: v.numpy() for k, v in zip(("first", "unused", "second"), inputs, strict=True)}
    for feeds in (inputs, named):
        assert_close(run(result.path, feeds)[0], expected["gap"])

    text = """g (float[4] first, float[4] unused, float[4] second)
        => (float[4] product, float[4] gap) {
        twice = Add (second, second)
        product = Sub (first, twice)
        gap = Mul (first, second) }"""
    result = fixed(write(tmp_path, text), inputs, model=Blend().eval())
    for value in ort.InferenceSession(result.path).get_outputs():
        assert_close(
            ort.InferenceSession(result.path).run([value.name], named)[0], expected[value.name]
        )


def test_frozen_reshape_sizes_follow_the_input(tmp_path):
    class Heads(nn.Module):
        def forward(self, x):
            batch, length = int(x.shape[0]), int(x.shape[1])
            heads = x.reshape(batch, length, 2, 3).softmax(-1)
            return heads.reshape(batch * length, 6).tanh()

    model, x = Heads().eval(), torch.randn(2, 3, 6)
    path = export(tmp_path, model, (x,), input_names=["x"], dynamic_axes={"x": {0: "b", 1: "n"}})
    result = fixed(path, (x,), model=model)
    assert result.remedy == "thaw-reshape"
    other = torch.randn(5, 7, 6)
    assert_close(run(result.path, (other,))[0], model(other))


def test_a_wrong_export_is_made_again(tmp_path):
    model, x = nn.PixelShuffle(2).eval(), torch.randn(1, 4, 3, 3)
    text = """g (float[1, 4, 3, 3] low) => (float[1, 1, 6, 6] "7")
        <int64[6] cells = {1, 1, 2, 2, 3, 3}, int64[4] image = {1, 1, 6, 6}> {
        split = Reshape (low, cells)
        moved = Transpose <perm = [0, 1, 4, 3, 5, 2]> (split)
        "7" = Reshape (moved, image) }"""
    result = fixed(write(tmp_path, text, opset=9), (x,), model=model)
    assert result.remedy == "export-again"
    assert "dynamo=False" in result.changes[0]
    assert_close(run(result.path, (x,))[0], model(x), atol=0)


def test_a_failing_export_prints_nothing(tmp_path, capfd):
    class Spectrum(nn.Module):  # the tracing exporter has no Fourier transform
        def forward(self, x):
            return torch.fft.rfft(x).real

    path = write(tmp_path, "g (float[2] x) => (float[2] y) { y = Tanh (x) }")
    model, x = Spectrum().eval(), torch.randn(2)
    result = fixed(path, (x,), model=model)
    assert_close(run(result.path, (x,))[0], model(x))
    assert capfd.readouterr().out == ""


def test_what_only_the_source_can_mend_gets_advice_and_no_file(tmp_path):
    class Limiter(nn.Module):
        def forward(self, x):
            if x.abs().max() > 5:
                return x / 5
            return x.tanh()

    model, x = Limiter().eval(), torch.randn(3, 4)
    (output := tmp_path / "earlier.onnx").write_bytes(b"an earlier result")
    result = onnxwhy.fix(export(tmp_path, model, (x,)), (x,), output, model=model)
    assert (result.fixed, result.exit_code, result.path, result.after) == (False, 1, None, None)
    assert "test_fix.py:" in result.advice[0]
    assert "if x.abs().max() > 5:" in result.advice[0]
    assert output.read_bytes() == b"an earlier result"


def command(*arguments):
    return subprocess.run(
        [engine_path(), "fix", *arguments], env=engine_environment(), capture_output=True, text=True
    )


def test_a_healthy_file_needs_nothing(tmp_path):
    path = write(tmp_path, "g (float[4] x) => (float[4] y) { y = Tanh (x) }")
    done = command(path, "-o", tmp_path / "fixed.onnx")
    assert (done.returncode, os.listdir(tmp_path)) == (0, ["model.onnx"])
    assert "nothing needs fixing" in done.stdout


def test_the_command_shows_before_and_after(tmp_path):
    done = command(write(tmp_path, PAD_THEN_POOL), "-o", tmp_path / "fixed.onnx")
    if "nothing needs fixing" in done.stdout:
        pytest.skip("this runtime does not have the fault")
    assert done.returncode == 0
    rows = {line.split()[0]: line.split()[1:] for line in done.stdout.splitlines() if line.strip()}
    assert rows["verdict"] == ["mismatch[optimizer]", "match"]
    assert (rows["nodes"], rows["graph:"]) == (["3", "4"], ["+1", "Sum"])
    assert float(rows["latency"][0]) > 0


def test_another_file_as_the_source_judges_the_fix_too(tmp_path):
    path, feeds = write(tmp_path, PAD_THEN_POOL), {"x": normal(1, 2, 5, 6)}
    (tmp_path / "other").mkdir()
    other = write(tmp_path / "other", PAD_THEN_POOL.replace("two = {2}", "two = {3}"))
    result = onnxwhy.fix(path, feeds, against=other, json=tmp_path / "report.json")
    assert (result.fixed, result.exit_code) == (False, 1)
    assert json.loads((tmp_path / "report.json").read_text())["fix"]["advice"] == result.advice


@pytest.mark.parametrize("output", ["model.onnx", "link.onnx", "weights.bin", ".", "no/such.onnx"])
def test_an_output_that_would_do_harm_is_refused(output, tmp_path):
    path = write(
        tmp_path, "g (float[2, 8] x) => (float[2, 8] y) { y = MatMul (x, w) }", w=normal(8, 8)
    )
    onnx.save(
        onnx.load(path), path, save_as_external_data=True, location="weights.bin", size_threshold=0
    )
    (tmp_path / "link.onnx").symlink_to(path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(onnxwhy.Error):
        onnxwhy.fix(path, o=tmp_path / output)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
