"""The special functions that NumPy lacks. Each is written for one float64, and applied to arrays."""

import math
from collections.abc import Callable, Iterator
from statistics import NormalDist

import numpy as np

from graphviz_core.ops.declaration import KernelError

ASYMPTOTIC_FROM = 12  # the series in 1/x below have full precision from here on
BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}
MAX_TERMS = 2000
PRECISION = 1e-15
TINY = 1e-300


def on_arrays(function: Callable[..., float]) -> np.vectorize:
    return np.vectorize(lambda *numbers: function(*map(float, numbers)), otypes=[np.float64])


erf = np.vectorize(math.erf, otypes=[np.float64])
erfc = np.vectorize(math.erfc, otypes=[np.float64])


def _is_pole(x: float) -> bool:
    return x <= 0 and x.is_integer()


def log_gamma(x: float) -> float:
    return math.inf if _is_pole(x) else math.lgamma(x)


def normal_quantile(p: float) -> float:
    return NormalDist().inv_cdf(p) if 0 < p < 1 else {0.0: -math.inf, 1.0: math.inf}.get(p, math.nan)


def inverse_erf(y: float) -> float:
    return normal_quantile((y + 1) / 2) / math.sqrt(2)


def digamma(x: float) -> float:
    if x == 0:
        return -math.copysign(math.inf, x)
    if _is_pole(x) or not x > -math.inf:
        return math.nan
    if x < 0:
        return digamma(1 - x) - math.pi / math.tan(math.pi * (x - round(x)))
    if x < ASYMPTOTIC_FROM:
        return digamma(x + 1) - 1 / x
    return math.log(x) - 0.5 / x - sum(number * x**-order / order for order, number in BERNOULLI.items())


def zeta(s: float, q: float) -> float:
    """The sum of (q + k)^-s over k = 0, 1, …: some terms, then Euler and Maclaurin's tail."""
    if s == 1:
        return math.inf
    if not s > 1 or math.isnan(q) or (q <= 0 and not s.is_integer()):
        return math.nan
    if _is_pole(q):
        return math.nan if s % 2 else math.inf
    terms = ASYMPTOTIC_FROM + math.ceil(s) + max(math.ceil(-q), 0)
    if terms > MAX_TERMS:
        raise KernelError("The arguments of zeta are too far out")
    rest = q + terms
    corrections = (
        number / math.factorial(order) * math.prod((s + k) / rest for k in range(order - 1))
        for order, number in BERNOULLI.items()
    )
    tail = math.pow(rest, -s) * (rest / (s - 1) + 0.5 + sum(corrections))
    return sum(math.pow(q + k, -s) for k in range(terms)) + tail


def polygamma(n: float, x: float) -> float:
    if n < 0 or not n.is_integer():
        return math.nan
    return math.pow(-1, n + 1) * math.gamma(n + 1) * zeta(n + 1, x) if n else digamma(x)


def lower_gamma(a: float, x: float) -> float:
    """The regularized incomplete gamma function P(a, x)."""
    if x == 0:
        return 0.0
    if not (a > 0 and x > 0):
        return math.nan
    if x > a + 1:
        return 1 - upper_gamma(a, x)
    fraction = _continued_fraction(
        (-(a + k // 2) * x if k % 2 else k // 2 * x, a + k) if k else (1, a) for k in range(MAX_TERMS)
    )
    return math.exp(a * math.log(x) - x - math.lgamma(a)) * fraction


def upper_gamma(a: float, x: float) -> float:
    """Q(a, x), which is 1 - P(a, x), without losing the digits of a small result."""
    if not (a > 0 and x >= 0):
        return math.nan
    if x <= a + 1:
        return 1 - lower_gamma(a, x)
    if x == math.inf:
        return 0.0
    fraction = _continued_fraction((k * (a - k) if k else 1, x + 2 * k + 1 - a) for k in range(MAX_TERMS))
    return math.exp(a * math.log(x) - x - math.lgamma(a)) * fraction


def incomplete_beta(a: float, b: float, x: float) -> float:
    if not (a > 0 and b > 0 and 0 <= x <= 1):
        return math.nan
    if x in (0, 1):
        return x
    is_mirrored = x > (a + 1) / (a + b + 2)  # the fraction converges quickly only below this
    if is_mirrored:
        a, b, x = b, a, 1 - x

    def numerator(k: int) -> float:
        m = k // 2
        return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k))

    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / a
    result = front * _continued_fraction((numerator(k) if k else 1, 1) for k in range(MAX_TERMS))
    return 1 - result if is_mirrored else result


def _continued_fraction(terms: Iterator[tuple[float, float]]) -> float:
    """a₀ / (b₀ + a₁ / (b₁ + …)) from the pairs (a, b), by Lentz's method."""
    first, value = next(terms)
    upper, lower = value, 0.0
    for a, b in terms:
        upper, lower = (b + a / upper) or TINY, 1 / ((b + a * lower) or TINY)
        value *= upper * lower
        if abs(upper * lower - 1) < PRECISION:
            return first / value
    raise KernelError("A continued fraction did not converge")
