"""Well-known architectures with seeded random weights, exported once to build/models."""

import argparse
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

FOLDER = Path(__file__).resolve().parent.parent / "build" / "models"
OPSET = 17


class FirstOutput(nn.Module):
    """Gives a transformers model the plain signature that an exporter needs."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.model(x)[0]
        return output


def resnet50(library: Any) -> tuple[nn.Module, Tensor]:
    config = library.ResNetConfig(num_labels=1000)
    return library.ResNetForImageClassification(config), torch.randn(1, 3, 224, 224)


def mobilenet_v2(library: Any) -> tuple[nn.Module, Tensor]:
    # The default weights are so small that the signal would fade to nothing.
    config = library.MobileNetV2Config(num_labels=1000, tf_padding=False, initializer_range=0.1)
    return library.MobileNetV2ForImageClassification(config), torch.randn(1, 3, 224, 224)


def bert_base(library: Any) -> tuple[nn.Module, Tensor]:
    config = library.BertConfig()
    model = library.BertModel(config, add_pooling_layer=False)
    return model, torch.randint(config.vocab_size, (1, 128))


def whisper_tiny_encoder(library: Any) -> tuple[nn.Module, Tensor]:
    return library.WhisperModel(library.WhisperConfig()).encoder, torch.randn(1, 80, 3000)


ARCHITECTURES: dict[str, Callable[[Any], tuple[nn.Module, Tensor]]] = {
    "resnet50": resnet50,
    "mobilenet_v2": mobilenet_v2,
    "bert_base": bert_base,
    "whisper_tiny_encoder": whisper_tiny_encoder,
}


@dataclass
class Exported:
    model: nn.Module
    inputs: tuple[Tensor]
    onnx_path: Path
    inputs_path: Path


def build(name: str) -> tuple[nn.Module, tuple[Tensor]]:
    """The model in eval mode and its inputs, the same at every call."""
    torch.manual_seed(0)
    model, example = ARCHITECTURES[name](transformers)
    return FirstOutput(model).eval(), (example,)


def exported(name: str) -> Exported:
    """Builds a model, and exports it unless these versions of the libraries already have."""
    model, inputs = build(name)
    folder = FOLDER / f"torch-{torch.__version__}-transformers-{transformers.__version__}"
    path = folder / f"{name}.onnx"
    inputs_path = path.with_suffix(".npz")
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(inputs_path, x=inputs[0].numpy())
        draft = path.with_suffix(f".{os.getpid()}.draft")
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                model,
                inputs,
                str(draft),
                input_names=["x"],
                output_names=["y"],
                opset_version=OPSET,
                dynamo=False,
            )
        draft.replace(path)
    return Exported(model, inputs, path, inputs_path)


def add_names_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", nargs="+", choices=list(ARCHITECTURES), default=list(ARCHITECTURES)
    )
