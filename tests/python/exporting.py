"""Exports small models, and tells which line a finding should name."""

import inspect
import logging
import warnings

import torch
from torch import nn

import onnxwhy


class Around(nn.Module):
    """Puts a function between two layers, so that its fault is neither first nor last."""

    def __init__(self, function):
        super().__init__()
        self.before, self.function, self.after = nn.Linear(6, 6), function, nn.Tanh()

    def forward(self, x, *more):
        return self.after(self.function(self.before(x), *more) * 0.37)


def export(model, inputs, path, dynamo=False, dynamic=None, **options):
    """`dynamic` names axes of the first input."""
    if dynamic and dynamo:
        first = dict.fromkeys(dynamic, torch.export.Dim.DYNAMIC)
        options["dynamic_shapes"] = (first, *[None] * (len(inputs) - 1))
    elif dynamic:
        options.update(input_names=["x"], dynamic_axes={"x": dynamic})
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(model, inputs, path, dynamo=dynamo, verbose=False, **options)
    return path


def check_exported(model, inputs, folder, given=None, **options):
    path = export(model.eval(), inputs, folder / "model.onnx", **options)
    return onnxwhy.check(path, given or inputs, model=model)


def marked_line(function):
    lines, first = inspect.getsourcelines(function)
    return next(first + i for i, line in enumerate(lines) if line.rstrip().endswith("# here"))


def only_finding(report, cause):
    assert report.verdict == "mismatch", report
    assert [finding.cause for finding in report.findings] == [cause], report
    assert report.findings[0].confirmed, report
    return report.findings[0]
