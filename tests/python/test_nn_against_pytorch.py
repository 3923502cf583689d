"""The neural-network operators against PyTorch in float64, over seeded shapes and attributes."""

import numpy as np
import pytest
import torch
from node_batches import Case, Draws, assert_cases
from torch.nn import functional

EPSILON = float(np.float32(1e-5))


def wide(*arrays):
    return [None if x is None else torch.from_numpy(np.array(x, np.float64)) for x in arrays]


def products(draw):
    sizes = [draw.between(0, 9, 3) for _ in range(60)]
    sizes += [(1, 700, 530), (530, 700, 1), (300, 520, 7), (7, 520, 300), (290, 270, 310)]
    for m, k, n in sizes:
        dtype = draw.float_type()
        batches = [(), (1,), (2,), (3, 1), (3, 2)] if k < 10 else [()]
        left = (*draw.pick(*batches), m, k) if draw.between(0, 5) else (k,)
        right = (*draw.pick(*batches), k, n) if draw.between(0, 5) else (k,)
        a, b = draw.normal(*left, dtype=dtype), draw.normal(*right, dtype=dtype)
        yield Case("MatMul", [a, b], {}, [torch.matmul(*wide(a, b))])

        a, b = draw.normal(m, k, dtype=dtype), draw.normal(k, n, dtype=dtype)
        c = draw.normal(*draw.pick((), (n,), (m, 1), (m, n)), dtype=dtype)
        factors = {"alpha": draw.pick(1.0, -0.5), "beta": draw.pick(1.0, 0.0, 0.25)}
        flips = {"transA": draw.flag(), "transB": draw.flag()}
        operands = [a.T if flips["transA"] else a, b.T if flips["transB"] else b, c]
        yield Case("Gemm", operands, factors | flips, [torch.addmm(*wide(c, a, b), **factors)])


def convolutions(draw):
    for trial in range(150):
        large = trial < 8
        rank, dtype = 2 if large else draw.between(1, 3), draw.float_type()
        groups = draw.between(1, 3)
        inner, filters = draw.between(30, 40, 2) if large else draw.pick((1, 1), (1, 9), (2, 3))
        kernel = draw.between(1, draw.pick(1, 3, 4), rank)
        strides, dilations = draw.between(1, draw.pick(1, 3), rank), draw.between(1, 2, rank)
        pads = draw.between(0, draw.pick(0, 3), 2 * rank)
        sizes = draw.between(20, 25, rank) if large else draw.between(7, 11, rank)
        x = draw.normal(draw.pick(0, 1, 1, 2, 2, 3), groups * inner, *sizes, dtype=dtype)
        bias = draw.pick(None, draw.normal(groups * filters, dtype=dtype))
        attributes = {"strides": strides, "dilations": dilations, "pads": pads, "group": groups}
        options = {"stride": strides, "dilation": dilations, "groups": groups}
        edges = [pads[side * rank + axis] for axis in reversed(range(rank)) for side in (0, 1)]

        w = draw.normal(groups * filters, inner, *kernel, dtype=dtype)
        padded = functional.pad(*wide(x), edges)
        y = getattr(functional, f"conv{rank}d")(padded, *wide(w, bias), **options)
        yield Case("Conv", [x, w, bias], attributes, [y])

        w = draw.normal(groups * inner, filters, *kernel, dtype=dtype)
        extra = {"output_padding": [draw.between(0, stride - 1) for stride in strides]}
        y = getattr(functional, f"conv_transpose{rank}d")(*wide(x, w, bias), **options, **extra)
        cropped = functional.pad(y, [-edge for edge in edges])
        yield Case("ConvTranspose", [x, w, bias], attributes | extra, [cropped])


def pools(draw):
    for _ in range(120):
        rank = draw.between(1, 3)
        x = draw.normal(draw.pick(0, 1, 2, 2), 3, *draw.between(7, 12, rank))
        kernel, strides = draw.between(1, 4, rank), draw.between(1, 4, rank)
        pads, dilations = [draw.between(0, k // 2) for k in kernel], draw.between(1, 2, rank)
        ceil, include = draw.flag(), draw.flag()
        window = {"kernel_shape": kernel, "strides": strides, "pads": pads * 2, "ceil_mode": ceil}

        average = getattr(functional, f"avg_pool{rank}d")
        y = average(*wide(x), kernel, strides, pads, bool(ceil), bool(include))
        yield Case("AveragePool", [x], window | {"count_include_pad": include}, [y])

        x = np.where(x > 2.5, np.float32("nan"), x.round(1))  # ties and NaN decide the indices
        largest = getattr(functional, f"max_pool{rank}d")
        y, places = largest(*wide(x), kernel, strides, pads, dilations, bool(ceil), True)
        planes = torch.arange(len(x) * 3).reshape(len(x), 3, *[1] * rank)
        places = places + planes * int(np.prod(x.shape[2:]))
        yield Case("MaxPool", [x], window | {"dilations": dilations}, [y, places])


def unpools_and_folds(draw):
    for _ in range(20):
        size = draw.between(5, 9, 2)
        y, places = functional.max_pool2d(*wide(draw.normal(2, 3, *size)), 2, return_indices=True)
        flat = places + torch.arange(6).reshape(2, 3, 1, 1) * size[0] * size[1]
        inputs = [y.numpy(), flat.numpy(), np.array([2, 3, *size])]
        expected = functional.max_unpool2d(y, places, 2, output_size=size)
        yield Case("MaxUnpool", inputs, {"kernel_shape": [2, 2], "strides": [2, 2]}, [expected])

        block, strides, pads = draw.between(1, 3, 2), draw.between(1, 3, 2), draw.between(0, 2, 2)
        shape = functional.unfold(expected, block, 2, pads, strides).shape
        columns = draw.normal(*shape)
        attributes = {"strides": strides, "pads": pads * 2, "dilations": [2, 2]}
        image = functional.fold(*wide(columns), size, block, 2, pads, strides)
        yield Case("Col2Im", [columns, np.array(size), np.array(block)], attributes, [image])


def norms(draw):
    for _ in range(30):
        shape = [draw.between(2, 3), 6, *draw.between(2, 9, draw.between(1, 3))]
        x = draw.normal(*shape) + draw.pick(0, 100)
        scale, bias, mean = draw.normal(3, 6)
        variance = draw.uniform(0.1, 2, 6)
        inputs = [x, scale, bias, mean, variance]
        for training in (0, 1):
            y = functional.batch_norm(
                *wide(x, mean, variance, scale, bias), bool(training), 0, EPSILON
            )
            expected = [y]
            if training:
                spread, centre = torch.var_mean(
                    wide(x)[0].transpose(0, 1).flatten(1), 1, correction=0
                )
                expected += [(wide(mean)[0] + centre) / 2, (wide(variance)[0] + spread) / 2]
            attributes = {"training_mode": training, "momentum": 0.5}
            yield Case("BatchNormalization", inputs, attributes, expected)
        y = functional.group_norm(*wide(x), 6, *wide(scale, bias), EPSILON)
        yield Case("InstanceNormalization", inputs[:3], {}, [y])
        y = functional.group_norm(*wide(x), 2, *wide(scale, bias), EPSILON)
        yield Case("GroupNormalization", inputs[:3], {"num_groups": 2}, [y])
        y = functional.local_response_norm(*wide(x), 3, 0.5, 0.75, 2.0)
        yield Case("LRN", [x], {"size": 3, "alpha": 0.5, "bias": 2.0}, [y])

        axis, p = draw.between(-len(shape), len(shape) - 1), draw.between(1, 2)
        scale, bias = draw.normal(2, *shape[axis:])
        y = functional.layer_norm(*wide(x), shape[axis:], *wide(scale, bias), EPSILON)
        yield Case("LayerNormalization", [x, scale, bias], {"axis": axis}, [y])
        y = functional.rms_norm(*wide(x), shape[axis:], *wide(scale), EPSILON)
        yield Case("RMSNormalization", [x, scale], {"axis": axis}, [y], opset=23)
        y = functional.normalize(*wide(x), p, axis)
        yield Case("LpNormalization", [x], {"axis": axis, "p": p}, [y])


def softmaxes(draw):
    for _ in range(60):
        x = draw.normal(*draw.between(0, 21, draw.between(1, 3))) * draw.pick(1, 300)
        x[x > 1.5] = draw.pick(2, -np.inf, -3e38, np.inf, np.nan)
        axis = draw.between(0, x.ndim - 1)
        for op, function in (("Softmax", torch.softmax), ("LogSoftmax", torch.log_softmax)):
            yield Case(op, [x], {"axis": axis}, [function(*wide(x), axis)])
            y = function(wide(x)[0].flatten(axis), -1).reshape(x.shape)
            yield Case(op, [x], {"axis": axis}, [y], opset=11)


def recurrences(draw):
    gate_orders = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}
    for op in list(gate_orders) * 8:
        steps, batch, width, size = draw.between(1, 6, 4)
        directions, layout = draw.between(1, 2), draw.flag()
        options = {"bidirectional": directions == 2, "batch_first": bool(layout)}
        layer = getattr(torch.nn, op)(width, size, **options).double().requires_grad_(False)
        parts = []
        for parameter in layer.parameters():
            parameter.copy_(*wide(draw.normal(*parameter.shape)))
            gates = np.split(parameter.numpy(), len(gate_orders[op]))
            parts.append(np.concatenate([gates[gate] for gate in gate_orders[op]]))
        w, r, w_bias, r_bias = (np.stack(parts[i::4]) for i in range(4))
        x = draw.normal(*((batch, steps) if layout else (steps, batch)), width, dtype=np.float64)
        states = list(draw.normal(1 + (op == "LSTM"), directions, batch, size, dtype=np.float64))
        y, last = layer(*wide(x), tuple(wide(*states)) if op == "LSTM" else wide(*states)[0])
        y, last = y.unflatten(2, (directions, size)), list(last) if op == "LSTM" else [last]
        if layout:
            states, last = [s.swapaxes(0, 1) for s in states], [s.swapaxes(0, 1) for s in last]
        attributes = {"hidden_size": size, "layout": layout}
        attributes |= {"direction": "bidirectional"} if directions == 2 else {}
        attributes |= {"linear_before_reset": 1} if op == "GRU" else {}
        inputs = [x, w, r, np.hstack([w_bias, r_bias]), None, *states]
        yield Case(op, inputs, attributes, [y if layout else y.transpose(1, 2), *last])


def resizes(draw):
    for _ in range(120):
        x, size = draw.normal(2, 2, *draw.between(1, 12, 2)), draw.between(2, 20, 2)
        mode, antialias = draw.pick("linear", "cubic"), draw.flag()
        corners = not antialias and bool(draw.flag())
        attributes = {
            "mode": mode,
            "coordinate_transformation_mode": "align_corners" if corners else "half_pixel",
            "antialias": antialias,
            "exclude_outside": antialias,
            "cubic_coeff_a": -0.5 if antialias else -0.75,
            "axes": [2, 3],
        }
        options = {"mode": "bi" + mode, "align_corners": corners, "antialias": bool(antialias)}
        y = functional.interpolate(*wide(x), size, **options)
        yield Case("Resize", [x, None, None, np.array(size)], attributes, [y])
        if not antialias:
            scales = [draw.pick(0.75, 1.5, 2.25) if n > 3 else 2.0 for n in x.shape[2:]]
            y = functional.interpolate(*wide(x), scale_factor=scales, **options)
            yield Case("Resize", [x, None, np.float32(scales)], attributes, [y])


def grids(draw):
    for _ in range(120):
        rank, corners = draw.between(2, 3), draw.flag()
        x = draw.normal(2, 3, *draw.between(1, 6, rank))
        grid = draw.normal(2, *draw.between(1, 4, rank), rank) * draw.pick(0.7, 4)
        mode = draw.pick("nearest", "linear", "cubic" if rank == 2 else "linear")
        padding = draw.pick("zeros", "border", "reflection")
        name = mode if mode == "nearest" else "bi" + mode
        y = functional.grid_sample(*wide(x, grid), name, padding, bool(corners))
        attributes = {"mode": mode, "padding_mode": padding, "align_corners": corners}
        yield Case("GridSample", [x, grid], attributes, [y])

        theta, size = draw.normal(2, rank, rank + 1), [2, 3, *draw.between(2, 5, rank)]
        y = functional.affine_grid(*wide(theta), size, bool(corners))
        yield Case("AffineGrid", [theta, np.array(size)], {"align_corners": corners}, [y])


def deformed_convolutions(draw):
    """Each tap is a 1x1 convolution of the image, sampled where that tap was moved."""
    for _ in range(10):
        x, w, bias = draw.normal(2, 4, 5, 6), draw.normal(6, 2, 3, 2), draw.normal(6)
        offset, mask = draw.normal(2, 2, 6, 2, 3, 5), draw.normal(2, 2, 6, 3, 5)
        rows, columns = np.mgrid[:3, :5]
        y = wide(bias)[0].reshape(6, 1, 1)
        for tap, (down, right) in enumerate(np.ndindex(3, 2)):
            shift = offset[:, :, tap].reshape(4, 2, 3, 5)
            points = np.stack(
                [(columns + right + shift[:, 1]) / 5, (rows + down + shift[:, 0]) / 4], -1
            )
            image, grid = wide(x.reshape(4, 2, 5, 6), 2 * points - 1)
            seen = functional.grid_sample(image, grid, align_corners=True)
            seen = (seen * wide(mask[:, :, tap].reshape(4, 1, 3, 5))[0]).reshape(2, 4, 3, 5)
            y = y + functional.conv2d(seen, *wide(w[:, :, down, right, None, None]), groups=2)
        inputs = [x, w, offset.reshape(2, 24, 3, 5), bias, mask.reshape(2, 12, 3, 5)]
        yield Case("DeformConv", inputs, {"group": 2, "offset_group": 2}, [y])

    x, w = draw.normal(2, 3, 20, 21), draw.normal(4, 3, 3, 3)
    unmoved = np.zeros((2, 18, 18, 19), np.float32)
    yield Case("DeformConv", [x, w, unmoved], {}, [functional.conv2d(*wide(x, w))])


def einsums(draw):
    for _ in range(150):
        sizes = dict(zip("abcdE", draw.between(draw.pick(0, 1, 1, 1), 4, 5), strict=True))
        terms = [
            "".join(draw.pick(*sizes) for _ in range(draw.between(0, 3)))
            for _ in range(draw.between(1, 3))
        ]
        dots = draw.pick("", "...")
        hidden = [draw.pick((), (3,), (2, 1), (2, 3)) if dots else () for _ in terms]
        operands = [
            draw.normal(*before, *[sizes[letter] for letter in term])
            for before, term in zip(hidden, terms, strict=True)
        ]
        kept = [letter for letter in reversed(sizes) if letter in "".join(terms) and draw.flag()]
        output = draw.pick("", "->" + "".join(kept) + dots)
        equation = ", ".join(dots + term for term in terms) + output + " "
        yield Case(
            "Einsum", operands, {"equation": equation}, [torch.einsum(equation, *wide(*operands))]
        )


def attentions(draw):
    for trial in range(40):
        length, keys = (200, 210) if trial == 0 else draw.between(1, 9, 2)
        key_heads, size, value_size = draw.pick(1, 2, 4), *draw.between(1, 8, 2)
        q, k = draw.normal(2, 4, length, size), draw.normal(2, key_heads, keys, size)
        v = draw.normal(2, key_heads, keys, value_size)
        bias = draw.normal(*draw.pick((), (4,), (2, 1)), length, keys)
        mask = draw.pick(None, bias, bias >= bias.mean(-1, keepdims=True) - 0.5)
        causal = mask is None and bool(draw.flag())
        given = wide(mask)[0] if mask is None or mask.dtype != bool else torch.from_numpy(mask)
        y = functional.scaled_dot_product_attention(
            *wide(q, k, v), given, is_causal=causal, enable_gqa=True
        )
        yield Case("Attention", [q, k, v, mask], {"is_causal": int(causal)}, [y], opset=23)


def losses(draw):
    for _ in range(30):
        rest = draw.between(1, 4, draw.between(0, 2))
        x, target = draw.normal(5, 4, *rest), np.array(draw.between(0, 3, (5, *rest)))
        weight = draw.pick(None, draw.uniform(0.1, 2, 4))
        options = {
            "reduction": draw.pick("mean", "sum", "none"),
            "ignore_index": draw.pick(-100, 2),
        }
        for op, function in (
            ("NegativeLogLikelihoodLoss", functional.nll_loss),
            ("SoftmaxCrossEntropyLoss", functional.cross_entropy),
        ):
            y = function(*wide(x), torch.from_numpy(target), *wide(weight), **options)
            yield Case(op, [x, target, weight], options, [y])


FAMILIES = [
    products, convolutions, pools, unpools_and_folds, norms, softmaxes, recurrences, resizes,
    grids, deformed_convolutions, einsums, attentions, losses,
]  # fmt: skip


@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_pytorch_in_float64(family, tmp_path):
    assert_cases(family(Draws(0)), tmp_path)
