"""Where runtimes differ or fail, the values that the specification gives, and what it forbids."""

import math

import numpy as np
import pytest
from node_batches import Case, Draws, assert_cases, compute_cases, try_cases


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def ramp(length):
    return np.arange(length, dtype=np.float32).reshape(1, 1, length)


def test_windows(tmp_path):
    past_the_padding = {"kernel_shape": [3], "strides": [2], "pads": [1, 1], "ceil_mode": 1}
    dilated = {"kernel_shape": [3], "dilations": [2], "auto_pad": "SAME_UPPER"}
    cases = [
        Case(
            "AveragePool",
            [ones(1, 1, 4)],
            past_the_padding | {"count_include_pad": 1},
            [[[[2 / 3, 1, 1 / 2]]]],
            18,
        ),
        Case("MaxPool", [ramp(6)], dilated, [[[[2.0, 3, 4, 5, 4, 5]]]], 18),
        Case("MaxPool", [ramp(2)], {"kernel_shape": [3]}, [ones(1, 1, 0)], 18),
        Case(
            "Conv",
            [ones(1, 0, 3), ones(2, 0, 2), np.float32([4, 5])],
            {},
            [[[[4.0, 4], [5, 5]]]],
            18,
        ),
        Case("Conv", [ones(1, 1, 0), ones(1, 1, 1)], {"pads": [1, 1]}, [[[[0.0, 0]]]], 18),
    ]
    assert_cases(cases, tmp_path)


def test_resize_coordinates(tmp_path):
    halves_up = {"nearest_mode": "round_prefer_ceil"}
    floor = {"nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
    corners = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    large = np.array([2**62 + 1, 3])
    cases = [
        Case(
            "Resize",
            [ramp(20), None, None, np.array([1, 1, 6])],
            halves_up,
            [[[[1.0, 5, 8, 11, 15, 18]]]],
        ),
        Case(
            "Resize",
            [ramp(10), None, np.float32([1, 1, 0.7])],
            floor,
            [[[[0.0, 1, 2, 4, 5, 7, 8]]]],
        ),
        Case("Resize", [ramp(9), None, np.float32([1, 1, 1 / 3])], floor, [[[[0.0, 3, 6]]]]),
        Case("Resize", [ramp(5), None, np.float32([1, 1, 0.5])], corners, [[[[0.0, 4]]]]),
        Case("Resize", [ramp(3), None, np.float32([1, 1, 0.25])], {}, [ones(1, 1, 0)]),
        Case("Resize", [large, None, np.float32([2])], {}, [large.repeat(2)]),
    ]
    assert_cases(cases, tmp_path)


def test_integer_products_are_exact_and_wrap(tmp_path):
    draw = Draws(0)
    cases = []
    for dtype, bits in (
        (np.int32, 8),
        (np.int32, 30),
        (np.int64, 30),
        (np.int64, 62),
        (np.uint64, 62),
    ):
        a = np.array(draw.between(-(2**bits), 2**bits, (2, 3, 5))).astype(dtype)
        b = np.array(draw.between(-(2**bits), 2**bits, (2, 5, 4))).astype(dtype)
        cases.append(Case("MatMul", [a, b], {}, [a @ b]))
        cases.append(
            Case("Einsum", [a, b], {"equation": "bij,bjk->ki"}, [np.einsum("bij,bjk->ki", a, b)])
        )
        inputs = [a[0].T, b[0].T, b[1, 0]]
        cases.append(
            Case(
                "Gemm",
                inputs,
                {"transA": 1, "transB": 1, "alpha": 2.0},
                [2 * a[0] @ b[0] + b[1, 0]],
            )
        )
    assert_cases(cases, tmp_path)


def test_norms_keep_their_digits(tmp_path):
    far = np.float64([[1e9 - 1, 1e9 + 1]])
    doubles = ones(2, dtype=np.float64)
    by_group = [np.float32([[[1], [3], [5], [9]]]), np.float32([2, 3]), np.float32([0, 1])]
    cases = [
        Case(
            "LayerNormalization", [far, doubles], {"epsilon": 0.0}, [[[-1.0, 1]], [[1e9]], [[1.0]]]
        ),
        Case("LogSoftmax", [np.float64([0, -50])], {}, [[-np.exp(-50), -50]]),
        Case("LpNormalization", [np.float32([0, 0])], {}, [[0.0, 0]]),
        Case(
            "GroupNormalization",
            by_group,
            {"num_groups": 2, "epsilon": 0.0},
            [[[[-2.0], [2], [-2], [4]]]],
            18,
        ),
    ]
    assert_cases(cases, tmp_path)
    [[y]] = compute_cases(cases[1:2], tmp_path)
    assert y[0] == pytest.approx(-np.exp(-50), rel=1e-14, abs=0)


def test_softmax_is_accurate_down_to_the_smallest_doubles(tmp_path):
    x = np.append(Draws(0).uniform(-750, -40, 5000, dtype=np.float64), 0)
    [[y]] = compute_cases([Case("Softmax", [x])], tmp_path)
    expected = np.array([math.exp(value) for value in x])  # their sum rounds to 1
    np.testing.assert_array_max_ulp(y, expected, 2)


IMAGE = ones(1, 2, 4, 4)
REFUSED = {
    "3 columns meet 4 rows": Case("MatMul", [ones(2, 3), ones(4, 2)]),
    "2 channels in each group": Case("Conv", [IMAGE, ones(1, 3, 1, 1)]),
    "into 0 groups": Case("Conv", [IMAGE, ones(1, 2, 1, 1)], {"group": 0}),
    "B must have shape [1]": Case("Conv", [IMAGE, ones(1, 2, 1, 1), ones(2)]),
    "strides [0, 1] must lie": Case("Conv", [IMAGE, ones(1, 2, 1, 1)], {"strides": [0, 1]}),
    "larger than the output": Case("ConvTranspose", [IMAGE, ones(2, 1, 1, 1)], {"pads": [9] * 4}),
    "does not fit into 4": Case("MaxPool", [IMAGE], {"kernel_shape": [9, 9]}),
    "must have 2 values": Case("AveragePool", [IMAGE], {"kernel_shape": [2]}),
    "index 99 lies outside": Case(
        "MaxUnpool", [ones(1, 1, 1), np.array([[[99]]])], {"kernel_shape": [2]}
    ),
    "has 2 channels": Case("BatchNormalization", [IMAGE, *[ones(3)] * 4]),
    "W must have shape [1, 8, 3]": Case("LSTM", [ones(1, 1, 3), ones(1, 8, 2), ones(1, 8, 2)]),
    "a length of 5": Case("RNN", [ones(1, 1, 1)] * 3 + [None, np.int32([5])]),
    "a scale must be positive": Case("Resize", [IMAGE, None, np.float32([1, 1, np.nan, 1])]),
    "--max-tensor-bytes": Case("Resize", [IMAGE, None, np.float32([1, 1, 1e12, 1])]),
    "one of nearest, linear": Case("Resize", [IMAGE, None, ones(4)], {"mode": "area"}),
    "must have size 3": Case("Einsum", [ones(3), ones(2)], {"equation": "i,i"}),
    "cannot share 2 heads": Case("Attention", [ones(1, 3, 4, 4), IMAGE, IMAGE], opset=23),
    "the grid must have shape": Case("GridSample", [IMAGE, ones(1, 2, 2, 3)]),
    "has no image 1": Case("RoiAlign", [IMAGE, ones(1, 4), np.array([1])]),
    "boxes must have shape": Case("NonMaxSuppression", [ones(1, 2, 4), ones(1, 1, 3)]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refuses_what_the_specification_forbids(message, tmp_path):
    finished = try_cases([REFUSED[message]], tmp_path)
    assert finished.returncode == 2
    assert message in finished.stderr
