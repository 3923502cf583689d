"""The same inputs and seed give the same report, whatever else runs."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import torch
from cli import onnxwhy_command, parse_graph

import onnxwhy

TANH = parse_graph("g (float[n] x) => (float[n] y) { y = Tanh (x) }")


def forms_of(report):
    return str(report), report.to_json(), report.to_html()


def test_processes_at_once_and_any_number_of_threads(tmp_path):
    model = parse_graph("""g (float[64, 8, 24, 24] x) => (float[64, 1] y) {
        a = Conv (x, k)  b = Flatten (a)  c = MatMul (b, w)  d = Softmax (c)  e = Mul (d, c)
        last = Constant <value_ints = [1]> ()  y = ReduceSum (e, last) }""")
    for name, shape in {"k": (4, 8, 3, 3), "w": (4 * 22 * 22, 96)}.items():
        weight = np.random.default_rng(0).normal(size=shape).astype(np.float32) / 20
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.save(model, path := tmp_path / "model.onnx")

    def check(threads):
        flags = ["--all-layers", "--no-probes", "--json=-", "--html", tmp_path / "shared.html"]
        return onnxwhy_command("check", path, *flags, "--threads", threads).stdout

    with ThreadPoolExecutor(3) as pool:
        reports = set(pool.map(check, [1, 2, 7]))
    assert len(reports) == 1
    assert '"verdict": "match"' in reports.pop()
    assert (tmp_path / "shared.html").read_text().count("</html>") == 1


class Slow(torch.nn.Module):
    """Gives other threads the time to get in between its steps."""

    def __init__(self, noise):
        super().__init__()
        self.noise = noise
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, x):
        time.sleep(0.005)
        return torch.tanh(x) + (torch.rand(x.shape) if self.noise else self.calls.add_(1))


def test_threads_with_live_models():
    models = [Slow(noise=True).eval(), Slow(noise=False).eval()]
    x = torch.linspace(-1, 1, 5)

    def check(model):
        return forms_of(onnxwhy.check(TANH, x, model=model, probes=False))

    alone, state = [check(model) for model in models], torch.get_rng_state()
    assert [forms[0].split(":")[0] for forms in alone] == [
        "mismatch[random-op]",
        "mismatch[stateful-source]",
    ]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(check, 2 * models)) == 2 * alone
    assert torch.equal(torch.get_rng_state(), state)
    assert models[1].calls == 0


def test_no_temporary_name_enters_a_report():
    model = parse_graph("g (float[n] x) => (float[n] y) { a = Sin (x)  y = Relu (a) }")

    def refuses_variants(path, feeds):
        if path.name != "model.onnx":
            raise RuntimeError(f"cannot load {path}")
        return [np.sin(feeds["x"]).clip(0)]

    first, second = (
        forms_of(onnxwhy.check(model, runtime=refuses_variants, all_layers=True)) for _ in range(2)
    )
    assert "cannot load" in first[0]
    assert first == second


def test_a_report_says_when_the_clock_cut_a_search_short():
    x = torch.linspace(-1, 1, 5)
    for model in (torch.tanh, lambda x: torch.tanh(x) if x.sum() > 1 else x):
        assert "probing stopped" in str(onnxwhy.check(TANH, x, model=model, probe_seconds=0))
        assert "probing stopped" not in str(onnxwhy.check(TANH, x, model=model))
