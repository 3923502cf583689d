"""A file that takes its two inputs in another order than the model, and is fed by position."""

import tempfile
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

import onnxwhy


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ask = nn.Linear(8, 8)

    def forward(self, query: Tensor, passage: Tensor) -> Tensor:
        return torch.tanh(self.ask(query)) * passage


class Served(nn.Module):
    def __init__(self, ranker: Ranker) -> None:
        super().__init__()
        self.ranker = ranker

    def forward(self, passage: Tensor, query: Tensor) -> Tensor:
        scores: Tensor = self.ranker(query, passage)
        return scores


def main() -> None:
    torch.manual_seed(0)
    model, query, passage = Ranker().eval(), torch.randn(2, 8), torch.randn(2, 8)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder, "ranker.onnx")
        served, names = Served(model).eval(), ["passage", "query"]
        torch.onnx.export(
            served, (passage, query), path, dynamo=False, input_names=names, output_names=["scores"]
        )
        print(onnxwhy.check(path, (query, passage), model=model))


if __name__ == "__main__":
    main()
