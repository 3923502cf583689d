"""Quantized operators and ONNX Runtime's own, against ONNX Runtime."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from many_nodes import MICROSOFT, Nodes, assert_runtime_agrees

F32 = np.float32


class Draw:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def reals(self, *shape):
        return self.rng.normal(size=shape).astype(F32)

    def scales(self, *shape, size=0.02):
        return np.asarray(size * self.rng.uniform(0.5, 1.5, shape), F32)

    def codes(self, dtype, *shape):
        # Seven bits of int8, so that the result is the same on every CPU.
        low, high = (0, 256) if dtype == np.uint8 else (-64, 64)
        return self.rng.integers(low, high, shape).astype(dtype)

    def quantized(self, dtype, *shape):
        return self.codes(dtype, *shape), self.scales(), self.codes(dtype)

    def indices(self, high, *shape, dtype=np.int32):
        return self.rng.integers(0, high, shape).astype(dtype)


@pytest.fixture
def draw():
    return Draw()


def test_quantize_and_dequantize(draw, tmp_path):
    nodes = Nodes()
    x = draw.reals(3, 70, 11)
    forms = [((), {}), ((1,), {})]
    for axis, size in enumerate(x.shape):
        blocked = (*x.shape[:axis], -(-size // 2), *x.shape[axis + 1 :])
        forms += [((size,), {"axis": axis - 3}), (blocked, {"axis": axis, "block_size": 2})]
    for (shape, attributes), dtype in itertools.product(forms, [np.uint8, np.int8, np.int16]):
        parameters = draw.scales(*shape), draw.codes(dtype, *shape)
        codes = nodes.node("QuantizeLinear", x, *parameters, **attributes)
        nodes.keep(codes)
        nodes.case("DequantizeLinear", codes, *parameters, **attributes)
    codes = nodes.node("QuantizeLinear", x, F32(0.1), np.uint16(99), domain=MICROSOFT)
    nodes.case("DequantizeLinear", codes, F32(0.1), np.uint16(99), domain=MICROSOFT)
    for values in (x, np.abs(x), -np.abs(x), 0 * x):
        nodes.case("DynamicQuantizeLinear", values, outputs=(0, 1, 2))
    assert_runtime_agrees(nodes.save(tmp_path))


def test_integer_products(draw, tmp_path):
    nodes = Nodes()
    for a_type, b_type in [(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)]:
        y = draw.scales(size=0.3), draw.codes(a_type)
        for columns in [(), (6,)]:
            a, a_scale, a_zero = draw.quantized(a_type, 2, 5, 19)
            b, b_scale = draw.codes(b_type, 19, 6), draw.scales(*columns)
            b_zero, bias = draw.codes(b_type, *columns), draw.reals(6)
            nodes.case("MatMulInteger", a, b, a_zero, b_zero)
            nodes.case("QLinearMatMul", a, a_scale, a_zero, b, b_scale, b_zero, *y)
            fused = {"domain": MICROSOFT}
            nodes.case(
                "MatMulIntegerToFloat", a, b, a_scale, b_scale, a_zero, b_zero, bias, **fused
            )
            nodes.case(
                "DynamicQuantizeMatMul", draw.reals(2, 5, 19), b, b_scale, b_zero, bias, **fused
            )
            for flip_a, flip_b in itertools.product([0, 1], repeat=2):
                operands = (a[0].T if flip_a else a[0], a_scale, a_zero)
                operands += (b.T if flip_b else b, b_scale, b_zero, draw.indices(999, 6))
                attributes = {"transA": flip_a, "transB": flip_b, "alpha": 0.7, **fused}
                nodes.case("QGemm", *operands, **attributes)
                nodes.case("QGemm", *operands, *y, **attributes)

            image = draw.quantized(a_type, 2, 4, 7, 6)
            w, w_zero = draw.codes(b_type, 6, 2, 3, 2), draw.codes(b_type)
            window = {"group": 2, "pads": [1, 0, 2, 1], "strides": [2, 1]}
            nodes.case("ConvInteger", image[0], w, image[2], w_zero, **window)
            nodes.case(
                "QLinearConv", *image, w, b_scale, w_zero, *y, draw.indices(999, 6), **window
            )
    assert_runtime_agrees(nodes.save(tmp_path))


def test_qlinear_family(draw, tmp_path):
    nodes = Nodes(MICROSOFT)
    for dtype, lowest in [(np.uint8, 0), (np.int8, -128)]:
        x, other = draw.quantized(dtype, 2, 4, 9, 8), draw.quantized(dtype, 2, 4, 9, 8)
        y = draw.scales(size=0.04), draw.codes(dtype)
        unit = F32(1 / 256), dtype(lowest)
        for op in ("QLinearAdd", "QLinearMul"):
            nodes.case(op, *x, *draw.quantized(dtype, 4, 1, 8), *y)
        nodes.case("QLinearSigmoid", *x, *unit)
        nodes.case("QLinearLeakyRelu", *x, *y, alpha=0.2)
        nodes.case("QLinearSoftmax", *x, *unit, opset=13, axis=1)
        nodes.case("QLinearSoftmax", *x, *unit, opset=12, axis=2)
        nodes.case("QLinearConcat", *y, *x, *other, axis=-2)
        nodes.case("QLinearWhere", draw.reals(9, 8) > 0, *x, *other, *y)
        for last in (0, 1):
            nodes.case("QLinearGlobalAveragePool", *x, *y, channels_last=last)
            window = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "count_include_pad": last}
            nodes.case("QLinearAveragePool", *x, *y, channels_last=last, **window)
    assert_runtime_agrees(nodes.save(tmp_path))


def test_block_quantized_weights(draw, tmp_path):
    nodes = Nodes(MICROSOFT)
    for bits, depth in [(2, 48), (4, 48), (4, 40), (8, 48)]:
        a, scales = draw.reals(2, 3, depth), draw.scales(5, 3)
        b = draw.codes(np.uint8, 5, 3, 2 * bits)
        packed = draw.codes(np.uint8, 5, -(-3 * bits // 8))
        sizes = {"K": depth, "N": 5, "bits": bits, "block_size": 16}
        nodes.case("MatMulNBits", a, b, scales, **sizes)
        nodes.case("MatMulNBits", a, b, scales, packed, None, draw.reals(5), **sizes)
        if (bits, depth) == (4, 48):
            nodes.case("MatMulNBits", a, b, scales, 8 + draw.reals(5, 3), **sizes)

    indices = draw.indices(7, 2, 3, dtype=np.int64) - 2
    for bits in (4, 8):
        data, scales = draw.codes(np.uint8, 7, 8 * bits), draw.scales(7, 4)
        for zeros in (None, draw.codes(np.uint8, 7, bits // 2)):
            nodes.case(
                "GatherBlockQuantized", data, indices, scales, zeros, bits=bits, block_size=16
            )
    data = (draw.indices(16, 7, 40) - 8).astype(ml_dtypes.int4)
    for axis in (0, 1):
        zeros = (draw.indices(16, 7, 3) - 8).astype(ml_dtypes.int4)
        operands = data, indices, draw.scales(7, 3), zeros
        nodes.case("GatherBlockQuantized", *operands, gather_axis=axis, block_size=16)
    assert_runtime_agrees(nodes.save(tmp_path))


def test_fused_layers(draw, tmp_path):
    nodes = Nodes(MICROSOFT)
    x, vector = draw.reals(2, 5, 8), draw.reals(8)
    nodes.case("Gelu", x)
    nodes.case("QuickGelu", x, alpha=1.3)
    nodes.case("FastGelu", x)
    nodes.case("FastGelu", x, vector)
    nodes.case("BiasGelu", x, vector)

    conv = draw.reals(1, 3, 6, 6), draw.reals(4, 3, 3, 3) / 4, draw.reals(4)
    nodes.case("FusedConv", *conv, draw.reals(1, 4, 4, 4), activation="Relu")
    nodes.case("FusedConv", *conv, activation="Tanh", pads=[1] * 4)
    for name, parameters in [
        ("LeakyRelu", [0.3]),
        ("Clip", [-0.5, 1.0]),
        ("HardSigmoid", [0.3, 0.4]),
    ]:
        nodes.case("FusedConv", *conv, activation=name, activation_params=parameters)
    gemm = x[0], draw.reals(8, 8), vector
    nodes.case("FusedGemm", *gemm, activation="Sigmoid", transB=1, alpha=0.5, beta=2.0)
    nodes.case("FusedGemm", *gemm, activation="LeakyRelu", activation_alpha=0.3)
    for flags in itertools.product([0, 1], repeat=4):
        names = ["transA", "transB", "transBatchA", "transBatchB"]
        cubes = draw.reals(3, 3, 3, 3), draw.reals(3, 3, 3, 3)
        nodes.case("FusedMatMul", *cubes, alpha=0.5, **dict(zip(names, flags, strict=True)))

    gamma, beta = draw.reals(8), draw.reals(8)
    nodes.case("SimplifiedLayerNormalization", x, gamma, domain="", epsilon=0.1)
    nodes.case("SkipLayerNormalization", x, draw.reals(5, 8), gamma)
    nodes.case("SkipLayerNormalization", x, -2 * x, gamma, beta, vector, outputs=(0, 3))
    nodes.case("SkipSimplifiedLayerNormalization", x, -2 * x, gamma, vector, outputs=(0, 3))
    words, places, kinds = draw.reals(9, 8), draw.reals(7, 8), draw.reals(2, 8)
    ids, mask = draw.indices(9, 2, 5), np.int32([[1, 1, 1, 0, 0], [1] * 5])
    nodes.case(
        "EmbedLayerNormalization", ids, None, words, places, None, gamma, beta, outputs=(0, 1)
    )
    full = (
        ids,
        draw.indices(2, 2, 5),
        words,
        places,
        kinds,
        gamma,
        beta,
        mask,
        draw.indices(7, 1, 5),
    )
    nodes.case("EmbedLayerNormalization", *full, outputs=(0, 1, 2))
    assert_runtime_agrees(nodes.save(tmp_path))


def padding_masks(draw, keys):
    raw = draw.indices(2, 2, 5, keys)
    raw[..., 0] = 1
    return [None, np.int32([3, keys]), raw[:, 0], raw]


def test_attention(draw, tmp_path):
    nodes = Nodes(MICROSOFT)
    x, weights, bias = draw.reals(2, 5, 8), draw.reals(8, 24) / 3, draw.reals(24)
    past, cached = draw.reals(2, 2, 2, 3, 4), {"outputs": (0, 1), "num_heads": 2}
    for causal in (0, 1):
        for mask in padding_masks(draw, 5):
            nodes.case("Attention", x, weights, bias, mask, num_heads=2, unidirectional=causal)
        for mask in padding_masks(draw, 8):
            nodes.case("Attention", x, weights, bias, mask, past, unidirectional=causal, **cached)
    nodes.case("Attention", x, weights, bias, np.int32([4, 5, 1, 2]), num_heads=2, scale=0.2)
    uneven = {"num_heads": 2, "qkv_hidden_sizes": [6, 6, 12]}
    nodes.case("Attention", x, weights, bias, None, None, draw.reals(1, 2, 5, 5), **uneven)
    for dtype in (np.uint8, np.int8):
        operands = draw.codes(np.uint8, 2, 5, 8), draw.codes(dtype, 8, 24), bias
        scales = draw.scales(size=0.01), draw.scales(24, size=0.005)
        zeros = np.uint8(120), draw.codes(dtype, 24)
        nodes.case("QAttention", *operands, *scales, np.int32([3, 5]), *zeros, num_heads=2)
        nodes.case("QAttention", *operands, *scales, None, *zeros, past, unidirectional=1, **cached)
    assert_runtime_agrees(nodes.save(tmp_path))


def test_multi_head_attention(draw, tmp_path):
    nodes = Nodes(MICROSOFT)
    query, key, value = draw.reals(2, 5, 8), draw.reals(2, 7, 8), draw.reals(2, 7, 6)
    for mask in padding_masks(draw, 7):
        operands = query, key, value, draw.reals(22), mask, draw.reals(2, 1, 5, 7)
        nodes.case("MultiHeadAttention", *operands, num_heads=2)
    heads_apart = draw.reals(2, 2, 7, 4), draw.reals(2, 2, 7, 4)
    nodes.case("MultiHeadAttention", query, *heads_apart, draw.reals(24), num_heads=2, scale=0.3)
    for causal in (0, 1):
        operands = query, -query, draw.reals(2, 5, 8), None, None, None, *heads_apart
        attributes = {"num_heads": 2, "unidirectional": causal, "outputs": (0, 1, 2)}
        nodes.case("MultiHeadAttention", *operands, **attributes)
    assert_runtime_agrees(nodes.save(tmp_path))


def test_rotary_and_grouped_attention(draw, tmp_path):
    nodes = Nodes(MICROSOFT)
    tables = np.cos(angles := draw.reals(12, 8)), np.sin(angles)
    for interleaved, ids in itertools.product(
        [0, 1], [np.int64([2]), draw.indices(12, 2, 5, dtype=int)]
    ):
        for x in (draw.reals(2, 5, 48), draw.reals(2, 3, 5, 16)):
            nodes.case("RotaryEmbedding", x, ids, *tables, interleaved=interleaved)
        partial = {"interleaved": interleaved, "num_heads": 2, "rotary_embedding_dim": 16}
        nodes.case("RotaryEmbedding", draw.reals(2, 5, 48), ids, *tables, **partial)

    variants = [
        {},
        {"local_window_size": 2, "scale": 0.3},
        {"softcap": 1.5},
        {"smooth_softmax": 1},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1},
    ]
    heads = {"num_heads": 4, "kv_num_heads": 2, "outputs": (0, 1, 2)}
    # A first prompt, one token after pasts of unequal length, and a later prompt.
    for tokens, pasts in [(5, [0, 0]), (1, [6, 3]), (3, [4])]:
        batch, total = len(pasts), max(pasts) + tokens
        qkv = [draw.reals(batch, tokens, size) for size in (64, 32, 32)]
        cache = [draw.reals(batch, 2, max(pasts), 16) if any(pasts) else None for _ in "kv"]
        rest = *cache, np.int32(pasts) + tokens - 1, np.int32(total)
        for variant in variants:
            rotary = tables if "do_rotary" in variant else ()
            nodes.case("GroupQueryAttention", *qkv, *rest, *rotary, **heads, **variant)
        nodes.case("GroupQueryAttention", np.concatenate(qkv, -1), None, None, *rest, **heads)
        extras = None, None, None, draw.reals(1, 4, tokens, total), draw.reals(4)
        nodes.case("GroupQueryAttention", *qkv, *rest, *extras, **heads)
    assert_runtime_agrees(nodes.save(tmp_path))
