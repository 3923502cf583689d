"""A speech model whose file is right, compared with a PyTorch model that is still training."""

import tempfile
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

import onnxwhy


class Recognizer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.listen = nn.Conv1d(8, 16, 3)
        self.norm = nn.BatchNorm1d(16)
        self.drop = nn.Dropout(0.2)
        self.letters = nn.Linear(16, 28)

    def forward(self, spectrum: Tensor) -> Tensor:
        heard = self.drop(self.norm(self.listen(spectrum)).relu())
        return torch.log_softmax(self.letters(heard.transpose(1, 2)), -1)


def main() -> None:
    torch.manual_seed(0)
    model, spectrum = Recognizer(), torch.randn(1, 8, 20)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder, "recognizer.onnx")
        # This exporter switches to eval mode, and back again when it is done.
        torch.onnx.export(model, (spectrum,), path, dynamo=False, output_names=["log_probs"])
        print(onnxwhy.check(path, (spectrum,), model=model))


if __name__ == "__main__":
    main()
