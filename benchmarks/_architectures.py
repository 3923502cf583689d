"""Real architectures at a small size, exported with a dynamic batch and length."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

FOLDER = Path(__file__).resolve().parent.parent / "build" / "models" / "small"
TEXT = {"vocab_size": 99, "num_hidden_layers": 2, "num_attention_heads": 2}
WIDTHS = {"hidden_size": 32, "intermediate_size": 48}
Inputs = dict[str, Tensor]


class FirstOutput(nn.Module):
    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, first: Tensor, mask: Tensor | None = None) -> Tensor:
        output: Tensor = self.model(**dict(zip(self.names, (first, mask), strict=False)))[0]
        return output


def text() -> Inputs:
    ids = torch.randint(3, 99, (2, 9))
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}


def image() -> Inputs:
    return {"pixel_values": torch.randn(2, 3, 32, 32)}


def architectures(t: Any) -> dict[str, Callable[[], tuple[nn.Module, Inputs]]]:
    decoder = {**TEXT, "use_cache": False, "bos_token_id": 1, "eos_token_id": 2}
    return {
        "bert": lambda: (t.BertModel(t.BertConfig(**TEXT, **WIDTHS)), text()),
        "distilbert": lambda: (
            t.DistilBertModel(t.DistilBertConfig(**TEXT, dim=32, hidden_dim=48)),
            text(),
        ),
        "gpt2": lambda: (t.GPT2LMHeadModel(t.GPT2Config(**decoder, n_embd=32)), text()),
        "llama": lambda: (t.LlamaForCausalLM(t.LlamaConfig(**decoder, **WIDTHS)), text()),
        "t5": lambda: (
            t.T5EncoderModel(
                t.T5Config(**TEXT, d_model=32, d_kv=16, d_ff=48, attn_implementation="eager")
            ),
            text(),
        ),
        "vit": lambda: (
            t.ViTModel(t.ViTConfig(**TEXT, **WIDTHS, image_size=32, patch_size=8)),
            image(),
        ),
        "resnet": lambda: (
            t.ResNetForImageClassification(
                t.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[2, 2], num_labels=9)
            ),
            image(),
        ),
        "mobilenet_v2": lambda: (
            t.MobileNetV2ForImageClassification(
                t.MobileNetV2Config(depth_multiplier=0.1, tf_padding=False, num_labels=9)
            ),
            image(),
        ),
        "convnext": lambda: (
            t.ConvNextForImageClassification(
                t.ConvNextConfig(
                    num_stages=2, hidden_sizes=[8, 16], depths=[2, 2], layer_scale_init_value=0.5
                )
            ),
            image(),
        ),
        "whisper": lambda: (
            t.WhisperModel(
                t.WhisperConfig(
                    d_model=24,
                    encoder_layers=2,
                    decoder_layers=0,
                    encoder_ffn_dim=48,
                    num_mel_bins=12,
                    max_source_positions=20,
                )
            ).encoder,
            {"input_features": torch.randn(2, 12, 40)},
        ),
        "wav2vec2": lambda: (
            t.Wav2Vec2Model(
                t.Wav2Vec2Config(
                    **TEXT,
                    **WIDTHS,
                    conv_dim=[8, 8],
                    conv_stride=[4, 2],
                    conv_kernel=[8, 3],
                    num_conv_pos_embeddings=8,
                    num_conv_pos_embedding_groups=2,
                )
            ),
            {"input_values": torch.randn(2, 120)},
        ),
    }


NAMES = list(architectures(transformers))


def as_if_trained(model: nn.Module) -> None:
    """Fresh weights are tiny, zero or one, and would make most wrong nodes harmless."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.dim() > 1:
                weight.normal_(std=weight[0].numel() ** -0.5)
            else:
                weight.normal_(mean=0 if "bias" in name else 1, std=0.2)
        for name, buffer in model.named_buffers():
            if name.endswith(("running_mean", "running_var")):
                buffer += 0.2 * torch.rand_like(buffer)


def exported(name: str, dynamo: bool) -> tuple[nn.Module, tuple[Tensor, ...], Path]:
    torch.manual_seed(0)
    inner, named = architectures(transformers)[name]()
    as_if_trained(inner)
    model, inputs = FirstOutput(inner, list(named)).eval(), tuple(named.values())
    path = FOLDER / f"{name}-{dynamo}-{torch.__version__}-{transformers.__version__}.onnx"
    if path.exists():
        return model, inputs, path

    axes = {0: "batch", 1: "length"} if inputs[0].dim() == 2 else {0: "batch"}
    options: dict[str, Any] = (
        {"dynamic_shapes": [dict.fromkeys(axes, torch.export.Dim.DYNAMIC)] * len(inputs)}
        if dynamo
        else {"dynamic_axes": dict.fromkeys(named, axes), "opset_version": 17}
    )
    FOLDER.mkdir(parents=True, exist_ok=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model,
            inputs,
            path,
            input_names=list(named),
            dynamo=dynamo,
            external_data=False,
            verbose=False,
            **options,
        )
    return model, inputs, path
