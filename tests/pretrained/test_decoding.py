"""Decodes distilgpt2 with a key/value cache. It downloads 350 MB."""

import json

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import onnxwhy

NAME = "distilbert/distilgpt2"
STEPS = 32


class Cached(torch.nn.Module):
    """The model with its cache as plain tensors. `int` makes the exporter freeze the offset."""

    def __init__(self, model, frozen):
        super().__init__()
        self.model = model
        self.frozen = frozen

    def forward(self, input_ids, attention_mask, *past):
        offset = int(past[0].shape[2]) if self.frozen else past[0].shape[2]
        positions = torch.arange(input_ids.shape[1])[None] + offset
        cache = DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        mask = (attention_mask[:, None, None].float() - 1) * torch.finfo(torch.float32).max
        result = self.model(
            input_ids, past_key_values=cache, attention_mask=mask, position_ids=positions
        )
        return result.logits, *flat(cache)


def flat(cache):
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


@pytest.fixture(scope="module")
def model():
    return AutoModelForCausalLM.from_pretrained(NAME, attn_implementation="eager").eval()


@pytest.fixture(scope="module")
def prompt():
    return AutoTokenizer.from_pretrained(NAME)("The old lighthouse keeper", return_tensors="pt")


def decode(model, prompt, frozen, path):
    ids = prompt.input_ids
    with torch.no_grad():
        past = flat(model(ids[:, :-1], use_cache=True).past_key_values)
    inputs = (ids[:, -1:], prompt.attention_mask, *past)
    slots = [f"{layer}.{kind}" for layer in range(len(past) // 2) for kind in ("key", "value")]
    cache = [f"past_key_values.{slot}" for slot in slots]
    wrapped = Cached(model, frozen).eval()
    torch.onnx.export(
        wrapped,
        inputs,
        path,
        dynamo=False,
        input_names=["input_ids", "attention_mask", *cache],
        output_names=["logits", *(f"present.{slot}" for slot in slots)],
        dynamic_axes={"attention_mask": {1: "total"}, **{name: {2: "past"} for name in cache}},
    )
    report = onnxwhy.check(path, inputs, model=wrapped, steps=STEPS)
    print(report)
    return report


def test_it_decodes_to_a_match(model, prompt, tmp_path):
    report = decode(model, prompt, False, tmp_path / "healthy.onnx")
    assert report.verdict == "match"
    tokens = model.generate(**prompt, max_new_tokens=STEPS, do_sample=False)[0]
    expected = " ".join(map(str, tokens[prompt.input_ids.shape[1] :].tolist()))
    assert expected in " ".join(json.loads(report.to_json())["notes"])


def test_a_frozen_offset_is_caught_once_the_cache_has_grown(model, prompt, tmp_path):
    report = decode(model, prompt, True, tmp_path / "frozen.onnx")
    (finding,) = report.findings
    assert (finding.cause, finding.details.step) == ("baked-shape", ["2"])
    assert "int(past[0].shape[2])" in str(report)
