"""What the engine learns from a traced run."""

import sys

import numpy as np
import torch
from engine_side import Hosted
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)
        self.norm = nn.LayerNorm(3)
        self.register_buffer("shift", torch.ones(3))
        self.scale = torch.full((3,), 2.0)

    def forward(self, x):
        x = self.linear(x) + self.shift
        return self.norm(x * self.scale).relu_()


def trace(model, *inputs, **settings):
    run = Hosted(model, inputs).run(trace=True, **settings)
    assert not run.raised, run.raised
    return run


def test_steps_have_their_line_module_and_call():
    run = trace(nn.Sequential(Block()), torch.randn(2, 3))
    (norm,) = run.steps("layer_norm")
    assert run.code(norm) == "return self.norm(x * self.scale).relu_()"
    assert run.site(norm)["module"] == "0.norm"
    assert run.site(norm)["file"] == __file__
    assert run.site(norm)["function"].endswith("forward")
    assert (norm["call"], norm["arguments"]) == ("layer_norm", "[3], 1e-05")
    assert run.site(run.steps("aten.mul")[0])["module"] == "0"


def test_the_caller_is_no_place_in_a_bare_sequential():
    run = trace(nn.Sequential(nn.ReLU()), torch.randn(2))
    assert [(s["file"], s["module"]) for s in run.trace["sites"]] == [("", "0")]


def test_values_know_their_origin_and_their_content_before_a_write():
    model, x = Block(), torch.randn(2, 3)
    run = trace(model, x)
    origins = {v["name"]: v["origin"] for v in run.trace["values"] if v["name"]}
    assert (origins["x"], origins["linear.weight"]) == ("argument", "parameter")
    assert (origins["shift"], origins["scale"]) == ("buffer", "attribute")
    (relu,) = run.steps("write")
    before, after = run.tensor(relu["inputs"][0]), run.tensor(relu["outputs"][0])
    assert before.min() < 0
    np.testing.assert_array_equal(after, np.maximum(before, 0))
    assert run.trace["outputs"] == relu["outputs"]
    np.testing.assert_array_equal(run.outputs[0], model(x).detach())


def test_a_write_through_a_view_reaches_only_what_it_overlaps():
    def model(x):
        boxes = x * 1
        left, right = boxes[:, :2], boxes[:, 2:]
        left += 10
        return boxes, right

    run = trace(model, torch.zeros(3, 4))
    boxes, right = run.trace["outputs"]
    (alias,) = run.steps("alias_write")
    assert (alias["outputs"], run.code(alias)) == ([boxes], "left += 10")
    assert [run.tensor(value).sum() for value in (*alias["inputs"], boxes)] == [0, 60, 60]
    assert all(step["kind"] != "write" for step in run.feeding(right))


def test_a_view_shares_its_bytes_and_a_known_weight_is_not_sent():
    layer = nn.Linear(6, 2)
    hosted = Hosted(lambda x: layer(x.view(1, 6)), (torch.randn(2, 3),))
    run = hosted.run(trace=True)
    view = run.steps("aten.view")[0]
    before, after = (run.trace["values"][view[side][0]] for side in ("inputs", "outputs"))
    assert before["snapshot"] == after["snapshot"]
    keys = [snapshot["key"] for snapshot in run.trace["snapshots"] if snapshot["key"]]
    assert len(keys) == 3  # the weight, its transpose, and the bias
    again = hosted.run(trace=True, cached=keys).trace["snapshots"]
    assert [snapshot["key"] for snapshot in again if snapshot["tensor"] is None] == keys
    wide = hosted.run(trace=True, cached=keys, float64=True).trace["snapshots"]
    assert all(snapshot["tensor"] for snapshot in wide)


def test_escapes_are_the_users_own():
    def model(x, n):
        if x.sum() > 0:
            x = x / x.max().item()
        order = np.argsort(np.asarray(x[0]))
        rows = list(iter(x))
        x = nn.functional.normalize(x[:n, torch.from_numpy(order)])
        return x * len(rows[0]) * x.shape[0]

    run = trace(model, torch.ones(2, 3), torch.tensor(1))
    escapes = run.trace["escapes"]
    assert [(e["kind"], e["how"]) for e in escapes] == [
        ("truth", "bool()"),
        ("value", ".item()"),
        ("value", "np.asarray()"),
        ("size", "iter()"),
        ("value", "as a number in __getitem__"),
        ("size", "len()"),
        ("size", ".shape"),
    ]
    assert (run.code(escapes[0]), escapes[0]["before_step"]) == ("if x.sum() > 0:", 2)
    (order,) = (value for value in run.trace["values"] if value["origin"] == "foreign")
    assert "from_numpy" in run.code(order)


def test_a_write_by_numpy_is_not_taken_for_the_operators_result():
    def model(x):
        y = x + 1
        y.numpy()[0] = 7
        return y * 2

    run = trace(model, torch.zeros(2))
    assert run.tensor(run.steps("aten.add")[0]["outputs"][0]).tolist() == [1, 1]
    assert run.tensor(run.steps("aten.mul")[0]["inputs"][0]).tolist() == [7, 1]


def test_lines_show_how_often_a_loop_ran():
    def model(x):
        for _ in range(len(x) - 1):
            x = x + 1
        return x

    before = sys.gettrace()
    for length in (1, 3):
        run = trace(model, torch.zeros(length), lines=True)
        lines = [run.code({"site": site}) for site in run.trace["lines"][::2]]
        assert (lines.count("x = x + 1"), lines[-1]) == (length - 1, "return x")
    assert sys.gettrace() is before


def test_lines_leave_out_imports_and_generated_code(tmp_path, monkeypatch):
    (tmp_path / "imported_late.py").write_text("FACTOR = 2")
    monkeypatch.syspath_prepend(tmp_path)

    def model(x):
        import imported_late

        return x * imported_late.FACTOR

    run = trace(model, torch.ones(1), lines=True)
    assert [run.site({"site": s})["file"] for s in run.trace["lines"][::2]] == [__file__] * 2


def test_only_steps_that_draw_are_random_and_attention_shows_its_inside():
    layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True).eval()
    run = trace(lambda x: layer(x) + torch.rand(1), torch.randn(1, 3, 4))
    assert [step["op"] for step in run.trace["steps"] if step.get("random")] == [
        "aten.rand.default"
    ]
    assert run.answer["drew_random"]
    assert len(run.steps("layer_norm")) == 2
    assert torch.backends.mha.get_fastpath_enabled()
    assert not trace(layer, torch.randn(1, 3, 4)).answer["drew_random"]


def test_complex_values_get_a_last_axis():
    run = trace(lambda x: torch.fft.rfft(x).conj(), torch.tensor([0.0, 1, 0, 0]))
    assert run.tensor(run.trace["outputs"][0]).tolist() == [[1, 0], [0, 1], [-1, 0]]
