"""Seeded random nodes of the core operators, at old and new opsets, against ONNX Runtime."""

import numpy as np
import pytest
from node_batches import Case, Draws, assert_cases

OPSETS = (7, 9, 10, 11, 13, 17, 18, 22)
ROUNDS = 5


def longs(values):
    return np.array(values, np.int64)


class Maker(Draws):
    def __init__(self, seed, opset):
        super().__init__([seed, opset])
        self.opset = opset

    def case(self, op, *inputs, outputs=1, expected=None, **attributes):
        return Case(op, list(inputs), attributes, expected, self.opset, outputs)

    def listing(self, op, x, name, values, since, **attributes):
        """A node with a list that is an attribute before `since`, and then an input."""
        if self.opset >= since:
            return self.case(op, x, longs(values), **attributes)
        return self.case(op, x, **{name: values}, **attributes)

    def shape(self, least_rank=0, least_size=0):
        rank = self.between(least_rank, 4)
        return [max(self.pick(0, 1, 1, 2, 2, 3, 3, 4, 5, 19), least_size) for _ in range(rank)]

    def narrower(self, shape):
        """A shape that broadcasts to `shape`."""
        return [self.pick(1, size, size) for size in shape[self.between(0, len(shape)) :]]

    def axis(self, rank):
        return self.between(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank):
        chosen = self.generator.permutation(rank)[: self.between(1, rank)].tolist()
        return [axis - rank * (self.opset >= 11 and self.flag()) for axis in chosen]

    def whole(self, shape, dtype=np.int64, low=-4, high=4):
        return np.array(self.generator.integers(low, high, shape, endpoint=True)).astype(dtype)

    def data(self, shape):
        return self.whole(shape, self.pick(np.float32, np.float64, np.int32, np.int64), -99, 99)


def unary(m):
    x = m.normal(*m.shape()) * np.float32(3)
    for op in ("Abs", "Neg", "Ceil", "Floor", "Relu", "Softplus", "Softsign", "Tanh", "Exp"):
        yield m.case(op, x)
    for op in ("Elu", "LeakyRelu", "Selu", "HardSigmoid"):
        yield m.case(op, x, **m.pick({}, {"alpha": 0.3}))
    yield m.case("PRelu", x, m.normal(*m.narrower(x.shape)))
    if m.opset < 11:
        yield m.case("Clip", x, **m.pick({"min": -1.0}, {"max": 0.5}, {"min": 0.0, "max": 2.0}))
    else:
        yield m.case("Clip", x, m.pick(None, m.normal()), m.normal())
        yield m.case("Round", m.whole(x.shape, np.float32) / np.float32(2))
    if m.opset >= 10:
        yield m.case("Sign", m.data(x.shape))
        yield m.case(
            "Shrink", m.pick(x, m.whole(x.shape, np.int32)), bias=m.pick(1.0, 0.5), lambd=1.5
        )
        yield m.case("ThresholdedRelu", x, alpha=0.5)
    if m.opset >= 13:
        yield m.case("Celu", x, alpha=2.0)
    if m.opset >= 20:
        yield m.case("Gelu", x, approximate=m.pick("none", "tanh"))
    for target in (3, 5, 6, 7, 9, 11):
        yield m.case("Cast", m.pick(x, m.whole(x.shape, low=-70000, high=70000)), to=target)


def binary(m):
    shape = m.shape()
    a = m.data(m.narrower(shape))
    b = m.whole(m.narrower(shape), a.dtype)
    divisor = np.where(b == 0, 7, b).astype(a.dtype)
    for op in ("Add", "Sub", "Mul"):
        yield m.case(op, a, b)
    yield m.case("Div", a, divisor)
    yield m.case("Pow", m.uniform(0.1, 3, *a.shape), m.pick(m.normal(*b.shape), np.float32(2)))
    p, q = (m.whole(x.shape, bool, 0, 1) for x in (a, b))
    yield m.case(m.pick("And", "Or", "Xor"), p, q)
    if m.opset >= 10:
        yield m.case(m.pick("Less", "Greater"), a, b)
        yield m.case("Where", m.whole(m.narrower(shape), bool, 0, 1), a, b)
        yield m.case("Mod", a, divisor, fmod=int(a.dtype.kind == "f" or m.flag()))
        for op in ("Sum", "Mean", "Max", "Min"):
            yield m.case(op, *(m.normal(*m.narrower(shape)) for _ in range(m.between(1, 3))))
    if m.opset >= 13:
        yield m.case(m.pick("Equal", "LessOrEqual", "GreaterOrEqual"), a, b)
        yield m.case("Pow", m.whole(a.shape), m.whole(b.shape, m.pick(np.int32, np.float32), 0, 5))
    if m.opset >= 18:
        kind = m.pick(np.uint8, np.uint32, np.uint64)
        bits = m.whole(a.shape, kind)
        yield m.case(m.pick("BitwiseAnd", "BitwiseOr", "BitwiseXor"), bits, m.whole(b.shape, kind))
        yield m.case("BitwiseNot", bits)
        yield m.case(
            "BitShift", bits, m.whole(b.shape, kind, 0, 7), direction=m.pick("LEFT", "RIGHT")
        )


def reductions(m):
    names = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp")
    for name in names:
        op, shape = f"Reduce{name}", m.shape(1, least_size=1)
        x = m.uniform(0.9, 1.1, *shape)
        if name in ("Sum", "Mean", "Max", "Min", "L1"):
            x = m.pick(x, m.whole(shape, np.int32))
        since = 13 if name == "Sum" else 18
        yield m.listing(op, x, "axes", m.axes(x.ndim), since, keepdims=m.flag())
        yield m.case(op, x, keepdims=m.flag())
    x = m.whole(m.shape(1, least_size=1), np.float32)
    axis = m.axis(x.ndim)
    last = {"select_last_index": m.flag()} if m.opset >= 12 else {}
    yield m.case(m.pick("ArgMax", "ArgMin"), x, axis=axis, keepdims=m.flag(), **last)
    k = m.between(1, x.shape[axis])
    if m.opset < 10:
        yield m.case("TopK", x, k=k, axis=axis, outputs=2)
    if m.opset >= 11:
        yield m.case("TopK", x, longs([k]), axis=axis, largest=m.flag(), outputs=2)
        yield m.case("CumSum", x, longs(axis), exclusive=m.flag(), reverse=m.flag())
        yield m.case("Unique", x, sorted=m.flag(), outputs=4, **m.pick({}, {"axis": axis}))
        size = m.between(1, 5)
        yield m.case("Det", m.normal(3, size, size))


def shapes(m):
    x = m.data(m.shape(1))
    yield m.case("Transpose", x, **m.pick({}, {"perm": m.generator.permutation(x.ndim).tolist()}))
    yield m.case("Flatten", x.astype(np.float32), axis=m.pick(m.axis(x.ndim), x.ndim))
    yield m.listing("Unsqueeze", x, "axes", m.axes(x.ndim + 1)[:1], 13)
    yield m.listing("Squeeze", x[None, ..., None], "axes", [x.ndim + 1, 0], 13)
    yield m.case("Squeeze", x)
    yield m.case("Tile", x, longs(m.between(0, 2, x.ndim)))
    if x.size:
        yield m.case("Reshape", x, longs([0, -1, 1]))
    if m.opset >= 9:
        yield m.case("Expand", m.data(m.narrower(x.shape)), longs(m.narrower(x.shape)))
        yield m.case("EyeLike", m.data(m.between(1, 4, 2)), k=m.between(-4, 4))
    if m.opset >= 15:
        yield m.case("Shape", x, start=m.between(-5, 5), end=m.between(-5, 5))
        yield m.case("Trilu", x[None].astype(np.int64), longs(m.between(-6, 6)), upper=m.flag())
    if m.opset >= 11:
        yield m.case(
            "Range", *longs([m.between(-9, 9), m.between(-9, 9), m.pick(-3, -1, 1, 2)])[:, None]
        )
    block = m.between(1, 3)
    mode = {"mode": m.pick("DCR", "CRD")} if m.opset >= 11 else {}
    yield m.case("DepthToSpace", m.normal(2, 2 * block**2, 3, 2), blocksize=block, **mode)
    yield m.case("SpaceToDepth", m.normal(2, 3, 2 * block, block), blocksize=block)


def cuts(m):
    x = m.data(m.shape(1))
    axis, axes = m.axis(x.ndim), m.axes(x.ndim)
    yield m.case("Concat", x, np.repeat(x, m.between(0, 2), axis), x, axis=axis)
    first = m.between(0, x.shape[axis])
    yield m.listing("Split", x, "split", [first, x.shape[axis] - first], 13, axis=axis, outputs=2)
    starts, ends = ([m.pick(m.between(-6, 6), -99, 99) for _ in axes] for _ in range(2))
    if m.opset < 10:
        yield m.case("Slice", x, starts=starts, ends=ends, axes=axes)
    else:
        steps = [m.pick(1, 1, 2, 3, -1, -2) for _ in axes]
        yield m.case("Slice", x, *map(longs, (starts, ends, axes, steps)))

    x = m.normal(*m.shape(1, least_size=3))
    mode = m.pick("constant", "edge", "reflect", *["wrap"] * (m.opset >= 19))
    pads = m.between(-1 if mode in ("constant", "edge") else 0, 2, 2 * x.ndim)
    yield m.listing("Pad", x, "pads", pads, 11, mode=mode)
    if m.opset >= 18:
        axes = m.axes(x.ndim)
        yield m.case("Pad", x, longs(m.between(0, 2, 2 * len(axes))), m.normal(), longs(axes))
        yield m.case("CenterCropPad", x, longs(m.between(1, 7, len(axes))), axes=axes)
        yield m.case("Split", m.normal(2, 11), axis=1, num_outputs=3, outputs=3)
    if m.opset >= 10:
        batch = m.flag()
        lengths = longs(m.between(1, 3, 3))
        yield m.case(
            "ReverseSequence", m.data([3, 3, 2]), lengths, batch_axis=batch, time_axis=1 - batch
        )


def indexing(m):
    x = m.data(m.shape(1, least_size=1))
    axis = m.axis(x.ndim)
    size = x.shape[axis]
    low = -size if m.opset >= 11 else 0
    yield m.case(
        "Gather", x, m.whole(m.shape()[:2], m.pick(np.int32, np.int64), low, size - 1), axis=axis
    )
    if m.opset < 11:
        return
    yield m.case(
        "Compress", x, m.whole(m.between(1, size), bool, 0, 1), **m.pick({}, {"axis": axis})
    )
    yield m.case("NonZero", m.whole(x.shape, np.float32, -1, 1))
    yield m.case("OneHot", m.whole(x.shape), longs(3), m.normal(2), axis=m.axis(x.ndim + 1))

    indices = m.whole([m.between(1, n) for n in x.shape], np.int64, low, size - 1)
    folds = ["add", "mul"] * (m.opset >= 16) + ["max", "min"] * (m.opset >= 18)
    fold = m.pick({}, *({"reduction": name} for name in folds))
    yield m.case("GatherElements", x, indices, axis=axis)
    yield m.case(
        "ScatterElements", x, indices, m.whole(indices.shape, x.dtype, -2, 2), axis=axis, **fold
    )

    depth = m.between(1, x.ndim)
    rows = np.stack([m.whole([2, 3], low=-n, high=n - 1) for n in x.shape[:depth]], axis=-1)
    yield m.case("GatherND", x, rows)
    if m.opset >= 12:
        yield m.case("GatherND", np.stack([x, -x]), rows, batch_dims=1)
    rows = rows if fold else rows[0, :1]  # without a fold, repeated indices have no fixed result
    yield m.case("ScatterND", x, rows, m.whole(rows.shape[:-1] + x.shape[depth:], x.dtype), **fold)


def signals(m):
    if m.opset < 17:
        return
    for op in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        yield m.case(op, longs(m.between(3, 40)), periodic=m.flag())
    edges = np.float32([m.between(0, 300), m.between(3000, 7000)])
    yield m.case("MelWeightMatrix", *longs([m.between(4, 40), m.pick(64, 400), 16000]), *edges)
    length = m.pick(8, 12)
    signal = m.normal(2, m.between(12, 50), 1)
    yield m.case(
        "STFT", signal, longs(m.between(1, 5)), m.normal(length), longs(length), onesided=m.flag()
    )


@pytest.mark.parametrize("family", [unary, binary, reductions, shapes, cuts, indexing, signals])
def test_agrees_with_onnxruntime(family, tmp_path):
    makers = [Maker(seed, opset) for opset in OPSETS for seed in range(ROUNDS)]
    assert_cases([case for maker in makers for case in family(maker)], tmp_path)


def test_fourier_transforms_agree_with_numpy_in_float64(tmp_path):
    m, cases = Maker(0, 20), []
    for length in (1, 2, 3, 8, 30, 400, 1024, 10007):
        x = m.normal(m.pick(length, length + 3, length // 2 + 1), 2, 2, dtype=np.float64)
        z, given = x[..., 0] + 1j * x[..., 1], [longs(length), longs(0)]
        for transform, signal, attributes in (
            (np.fft.fft, z, {}),
            (np.fft.ifft, z, {"inverse": 1}),
            (np.fft.rfft, z.real, {"onesided": 1}),
            (np.fft.irfft, z, {"inverse": 1, "onesided": 1}),
        ):
            expected = [in_parts(transform(signal, length, axis=0))]
            cases.append(m.case("DFT", in_parts(signal), *given, expected=expected, **attributes))
    assert_cases(cases, tmp_path)


def in_parts(z):
    return np.stack([z.real, z.imag], axis=-1) if np.iscomplexobj(z) else z[..., None]


def test_tensors_large_enough_for_threads_and_tiles_agree_with_numpy(tmp_path):
    m = Maker(0, 22)
    x = m.normal(7, 67, 5, 131, dtype=np.float64)
    bias, mask = m.normal(67, 1, 1, dtype=np.float64), m.whole([7, 1, 1, 131], bool, 0, 1)
    cases = [
        m.case("Sub", x, bias, expected=[x - bias]),
        m.case("Where", mask, x, bias, expected=[np.where(mask, x, bias)]),
        m.case("Tanh", x, expected=[np.tanh(x)]),
        m.case("CumSum", x, longs(1), expected=[x.cumsum(1)]),
    ]
    for perm in ((0, 2, 3, 1), (3, 2, 1, 0), (0, 2, 1, 3), (1, 3, 0, 2)):
        cases.append(m.case("Transpose", x, perm=perm, expected=[x.transpose(perm)]))
    for axes in ((0,), (1, 2), (3,), (0, 2), (1, 3)):
        cases.append(m.case("ReduceSum", x, longs(axes), keepdims=0, expected=[x.sum(axes)]))
        cases.append(m.case("ReduceMax", x, longs(axes), keepdims=0, expected=[x.max(axes)]))
    assert_cases(cases, tmp_path)
