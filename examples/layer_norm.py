"""LayerNorm over values near -10000: a visible difference with no bug, and then a NaN with one."""

import tempfile
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

import onnxwhy


class Masked(nn.Module):
    """Normalizes features that a mask has pushed far from zero."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(64)

    def forward(self, features: Tensor, penalty: Tensor) -> Tensor:
        normalized: Tensor = self.norm(features + penalty)
        return normalized


def main() -> None:
    torch.manual_seed(0)
    model, inputs = Masked().eval(), (torch.randn(1, 8, 64), torch.full((1, 8, 64), -10000.0))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder, "masked.onnx")
        # Before opset 17 a LayerNorm is written out in steps, which the runtime may fuse.
        torch.onnx.export(model, inputs, path, dynamo=False, opset_version=14, output_names=["y"])
        for level in ("none", "all"):
            print(f"With --optimization {level}:\n")
            print(onnxwhy.check(path, inputs, model=model, optimization=level), end="\n\n")


if __name__ == "__main__":
    main()
