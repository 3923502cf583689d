"""The right pixels in the wrong places, twice: first the file is at fault, and then the runtime."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from torch import Tensor, nn

import onnxwhy


class Upscaler(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Conv2d(1, 8, 3, padding=1)
        self.shuffle = nn.PixelShuffle(2)

    def forward(self, image: Tensor) -> Tensor:
        larger: Tensor = self.shuffle(self.features(image))
        return larger


def misread(path: Path) -> bytes:
    """The file with the other of the two channel orders that DepthToSpace knows."""
    file = onnx.load(path)
    for node in file.graph.node:
        for attribute in node.attribute:
            if node.op_type == "DepthToSpace" and attribute.name == "mode":
                attribute.s = b"DCR"
    return file.SerializeToString()


def careless_runtime(path: Path, feeds: dict[str, Any]) -> Any:
    return onnxruntime.InferenceSession(misread(path)).run(None, feeds)


def main() -> None:
    torch.manual_seed(0)
    model, image = Upscaler().eval(), torch.randn(1, 1, 6, 6)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        right, wrong = Path(folder, "right.onnx"), Path(folder, "wrong.onnx")
        torch.onnx.export(model, (image,), right, dynamo=False, output_names=["larger"])
        wrong.write_bytes(misread(right))
        print("A wrong file on a sound runtime:\n")
        print(onnxwhy.check(wrong, (image,), model=model))
        print("\nA sound file on a wrong runtime:\n")
        print(onnxwhy.check(right, (image,), model=model, runtime=careless_runtime))


if __name__ == "__main__":
    main()
