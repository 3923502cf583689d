"""The reference's functions of one number against mpmath, in units in the last place."""

import mpmath
import numpy as np
import pytest
from mpmath import mp, mpf
from node_batches import Case, compute_cases

MOST_ULPS = 4
POINTS = 400
SELU_ALPHA, SELU_GAMMA = (
    float(np.float32(1.6732632423543772)),
    float(np.float32(1.0507009873554805)),
)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def softplus(x):
    return mp.log1p(mp.exp(x))


# Each with the interval that it is tried on.
FUNCTIONS = {
    "Acos": (mp.acos, -1, 1),
    "Acosh": (mp.acosh, 1, 1e6),
    "Asin": (mp.asin, -1, 1),
    "Asinh": (mp.asinh, -1e6, 1e6),
    "Atan": (mp.atan, -100, 100),
    "Atanh": (mp.atanh, -0.999999, 0.999999),
    "Cos": (mp.cos, -1e6, 1e6),
    "Cosh": (mp.cosh, -700, 700),
    "Elu": (lambda x: x if x > 0 else mp.expm1(x), -50, 5),
    "Erf": (mp.erf, -7, 7),
    "Exp": (mp.exp, -745, 709),
    # Further down, one rounding of x / sqrt(2) alone moves the result by more than the limit.
    "Gelu": (lambda x: x * mp.ncdf(x), -1, 10),
    "HardSwish": (lambda x: x * min(max(x / 6 + mpf(1) / 2, 0), 1), -4, 4),
    "Log": (mp.log, 1e-300, 10),
    "Mish": (lambda x: x * mp.tanh(softplus(x)), -40, 40),
    "Selu": (lambda x: SELU_GAMMA * (x if x > 0 else SELU_ALPHA * mp.expm1(x)), -50, 5),
    "Sigmoid": (sigmoid, -740, 40),
    "Sin": (mp.sin, -1e6, 1e6),
    "Sinh": (mp.sinh, -700, 700),
    "Softplus": (softplus, -740, 800),
    "Softsign": (lambda x: x / (1 + abs(x)), -100, 100),
    "Sqrt": (mp.sqrt, 0, 1e6),
    "Swish": (lambda x: x * sigmoid(x), -700, 40),
    "Tan": (mp.tan, -100, 100),
    "Tanh": (mp.tanh, -20, 20),
}


def points_in(low, high, generator):
    """Spread over the interval, and over the magnitudes near 0."""
    small = generator.choice([-1, 1], POINTS) * 10 ** generator.uniform(-12, 1, POINTS)
    x = np.concatenate([generator.uniform(low, high, POINTS), small, [low, high]])
    return x[(x >= low) & (x <= high)]


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("functions")
    generator = np.random.default_rng(0)
    points = {op: points_in(low, high, generator) for op, (_, low, high) in FUNCTIONS.items()}
    points["tail"] = generator.uniform(-35, -1, POINTS)
    cases = [Case("Gelu" if op == "tail" else op, [x], opset=24) for op, x in points.items()]
    results = compute_cases(cases, folder)
    return {op: (x, y) for (op, x), (y,) in zip(points.items(), results, strict=True)}


def ulps(function, xs, ys):
    with mpmath.workdps(40):
        exact = [function(mpf(x)) for x in xs]
        errors = [
            abs(y - e) / np.spacing(abs(float(e))) for y, e in zip(ys.tolist(), exact, strict=True)
        ]
    return np.array(errors, float)


@pytest.mark.parametrize("op", FUNCTIONS)
def test_within_four_ulps(computed, op):
    assert ulps(FUNCTIONS[op][0], *computed[op]).max() <= MOST_ULPS


def test_gelu_does_not_cancel_in_its_lower_tail(computed):
    x, y = computed["tail"]
    condition = x**2  # the ulps by which the result moves when x moves by one
    assert np.all(ulps(FUNCTIONS["Gelu"][0], x, y) <= MOST_ULPS + 2 * condition)
