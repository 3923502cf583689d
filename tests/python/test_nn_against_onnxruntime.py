"""The attributes and old opsets that PyTorch has no word for, against ONNX Runtime."""

import numpy as np
import pytest
from node_batches import Case, Draws, assert_cases

AUTOMATIC = ("SAME_UPPER", "SAME_LOWER", "VALID")


def automatic_padding(draw):
    for _ in range(80):
        rank, opset = draw.between(1, 3), draw.pick(10, 22)
        x, kernel = draw.normal(2, 3, *draw.between(5, 9, rank)), draw.between(1, 4, rank)
        strides = [draw.between(1, size) for size in kernel]
        window = {"auto_pad": draw.pick(*AUTOMATIC), "strides": strides, "kernel_shape": kernel}
        yield Case("Conv", [x, draw.normal(4, 3, *kernel)], window, opset=opset)
        yield Case("ConvTranspose", [x, draw.normal(3, 2, *kernel)], window, opset=opset)
        order = {"storage_order": draw.flag()}
        yield Case("MaxPool", [x], window | order, opset=opset, outputs=2)
        yield Case("AveragePool", [x], window | {"count_include_pad": draw.flag()}, opset=opset)
        yield Case("LpPool", [x], window | {"p": draw.between(1, 3)}, opset=opset)

        full = [(n - 1) * s + k for n, s, k in zip(x.shape[2:], strides, kernel, strict=True)]
        sized = {"strides": strides, "output_shape": [n - draw.between(0, 3) for n in full]}
        yield Case("ConvTranspose", [x, draw.normal(3, 2, *kernel)], sized, opset=opset)


def uneven_pools(draw):
    for _ in range(80):
        rank = draw.between(1, 3)
        x, kernel = draw.normal(1, 2, *draw.between(6, 9, rank)), draw.between(1, 3, rank)
        window = {
            "kernel_shape": kernel,
            "strides": draw.between(1, 3, rank),
            "dilations": draw.between(1, 2, rank),
            "pads": [draw.between(0, size - 1) for size in kernel * 2],
            "ceil_mode": draw.flag(),
        }
        yield Case("AveragePool", [x], window | {"count_include_pad": draw.flag()})
        yield Case("LpPool", [x], window)
        yield Case("MaxPool", [(x * 30).astype(np.int8)], window)
        yield Case(draw.pick("GlobalMaxPool", "GlobalAveragePool"), [x])
        yield Case("GlobalLpPool", [x], {"p": 3}, opset=10)


def old_norms(draw):
    for _ in range(10):
        x = draw.normal(*draw.between(2, 5, 4))
        for spatial in (0, 1):
            shape = x.shape[1:2] if spatial else x.shape[1:]
            inputs = [x, *draw.normal(3, *shape), draw.uniform(0.1, 2, *shape)]
            yield Case("BatchNormalization", inputs, {"spatial": spatial}, opset=7)
        axes = draw.pick([0, 2, 3], [1, 3], [1, 2, 3])
        yield Case("MeanVarianceNormalization", [x], {"axes": axes}, opset=13)
        yield Case("Hardmax", [x.round()], {"axis": draw.between(0, 3)}, opset=draw.pick(7, 13))
        inputs = [x, draw.normal(x.shape[0], 1, *x.shape[2:]), draw.normal(x.shape[-1])]
        yield Case("LayerNormalization", [*inputs[:2], inputs[1]], outputs=3)


def recurrences(draw):
    for op, gates, functions in [("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3)] * 25:
        steps, batch, width, size = draw.between(1, 5, 4)
        direction = draw.pick("forward", "reverse", "bidirectional")
        count = 2 if direction == "bidirectional" else 1
        inputs = [
            draw.normal(steps, batch, width),
            draw.normal(count, gates * size, width),
            draw.normal(count, gates * size, size) / 2,
            draw.pick(None, draw.normal(count, 2 * gates * size)),
            draw.pick(None, np.int32(draw.between(0, steps, batch))),
            draw.pick(None, draw.normal(count, batch, size)),
        ]
        attributes = {"hidden_size": size, "direction": direction}
        attributes |= draw.pick({}, {"clip": 0.75})
        if draw.flag():
            names = draw.pick(
                ["Relu", "Tanh", "Sigmoid", "Softsign"], ["HardSigmoid", "ScaledTanh"]
            )
            attributes["activations"] = [draw.pick(*names) for _ in range(count * functions)]
            attributes["activation_alpha"] = draw.uniform(0.2, 1, count * functions).tolist()
            attributes["activation_beta"] = draw.uniform(0.2, 1, count * functions).tolist()
        if op == "GRU":
            attributes["linear_before_reset"] = draw.flag()
        if op == "LSTM":
            attributes["input_forget"] = draw.flag()
            inputs += [
                draw.normal(count, batch, size),
                draw.pick(None, draw.normal(count, 3 * size)),
            ]
        yield Case(op, inputs, attributes, opset=draw.pick(7, 14), outputs=3 if op == "LSTM" else 2)


def resizes(draw):
    transforms = (
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
    )
    roundings = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    for _ in range(300):
        x = draw.normal(1, 2, *draw.between(6, 20, 2))
        factors = (0.25, 1 / 3, 0.6, 0.7, 1.2, 1.5, 2, 2.7, 3)
        scales = np.float32([1, 1, draw.pick(*factors), draw.pick(*factors)])
        mode = draw.pick("nearest", "linear", "cubic")
        # ONNX Runtime's own rounding decides the ties of a symmetric transform.
        usable = [t for t in transforms if mode != "nearest" or t != "half_pixel_symmetric"]
        attributes = {"mode": mode, "coordinate_transformation_mode": draw.pick(*usable)}
        if mode == "nearest":
            attributes["nearest_mode"] = draw.pick(*roundings)
        elif mode == "cubic":
            attributes |= {"exclude_outside": draw.flag(), "cubic_coeff_a": draw.pick(-0.5, -0.75)}
        yield Case("Resize", [x, None, scales], attributes, opset=19)

        old = {"mode": draw.pick("nearest", "linear")}
        yield Case("Resize", [x, scales], old, opset=10)
        yield Case("Upsample", [x], old | {"scales": np.maximum(scales, 1).tolist()}, opset=7)


def crops_and_aspects(draw):
    for _ in range(40):
        x, sizes = draw.normal(1, 2, *draw.between(4, 12, 2)), draw.between(2, 16, 2)
        policy = {
            "keep_aspect_ratio_policy": draw.pick("not_larger", "not_smaller"),
            "axes": [2, 3],
        }
        yield Case(
            "Resize", [x, None, None, np.array(sizes)], policy | {"mode": "linear"}, opset=19
        )
        # ONNX Runtime does not crop an axis that keeps its size.
        sizes = [size + (size == old) for size, old in zip(sizes, x.shape[2:], strict=True)]
        roi = np.float32([0, 0, *draw.uniform(-0.3, 0.4, 2), 1, 1, *draw.uniform(0.6, 1.3, 2)])
        attributes = {
            "mode": draw.pick("nearest", "linear", "cubic"),
            "coordinate_transformation_mode": "tf_crop_and_resize",
            "extrapolation_value": 3.0,
        }
        yield Case("Resize", [x, roi, None, np.array([1, 2, *sizes])], attributes, opset=19)


def regions(draw):
    for _ in range(40):
        x, count = draw.normal(2, 3, 9, 12), draw.between(1, 5)
        corner = draw.uniform(-4, 16, count, 2)
        boxes = np.hstack([corner, corner + draw.uniform(0.2, 14, count, 2)])
        images, bins = np.array(draw.between(0, 1, count)), draw.between(1, 7, 2)
        scale = {"spatial_scale": draw.pick(1.0, 0.5)}
        attributes = {
            "mode": draw.pick("avg", "max"),
            "output_height": bins[0],
            "output_width": bins[1],
            "sampling_ratio": draw.between(0, 2),
        }
        yield Case("RoiAlign", [x, boxes, images], attributes | scale, opset=draw.pick(10, 16))
        rois = np.float32(np.column_stack([images, boxes]))
        yield Case("MaxRoiPool", [x, rois], {"pooled_shape": bins} | scale, opset=16)


def suppressions(draw):
    for _ in range(40):
        boxes, scores = draw.uniform(0, 10, 2, 30, 4), draw.uniform(0, 1, 2, 3, 30).round(1)
        limits = [np.array([draw.between(0, 20)]), draw.uniform(0, 0.7, 1)]
        inputs = [boxes, scores, *limits, draw.pick(None, np.float32([0.5]))]
        yield Case("NonMaxSuppression", inputs, {"center_point_box": draw.flag()}, opset=11)


FAMILIES = [
    automatic_padding, uneven_pools, old_norms, recurrences, resizes, crops_and_aspects, regions,
    suppressions,
]  # fmt: skip


@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_onnxruntime(family, tmp_path):
    assert_cases(family(Draws(0)), tmp_path)
