"""A file that is right on most of a data set. The few samples that take another branch show why."""

import tempfile
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

import onnxwhy


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.classes = nn.Linear(16, 10)

    def forward(self, signal: Tensor) -> Tensor:
        if signal.abs().max() > 3:
            signal = signal.clamp(-1, 1)
        logits: Tensor = self.classes(signal)
        return logits


def main() -> None:
    torch.manual_seed(0)
    model = Classifier().eval()
    loader = DataLoader(TensorDataset(torch.randn(200, 16), torch.randint(10, (200,))))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder, "classifier.onnx")
        torch.onnx.export(model, (torch.rand(1, 16),), path, dynamo=False, output_names=["logits"])
        print(onnxwhy.check_dataset(path, loader, model=model))


if __name__ == "__main__":
    main()
