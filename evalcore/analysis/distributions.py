"""The tails that the paired tests need. scipy would take longer to import than a comparison takes to run."""

import math
from functools import cache


def binomial_tail(at_least: int, trials: int) -> float:
    """The chance of this many heads or more from a fair coin."""
    return _incomplete_beta(at_least, trials - at_least + 1, 0.5) if at_least else 1.0


def t_tails(t: float, freedom: int) -> float:
    """The chance that Student's t lies further from 0 than this, on either side."""
    return _incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t))


@cache
def t95(freedom: int) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    low, high = 1.9, 13.0
    while high - low > 1e-10:
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(middle, freedom) > 0.05 else (low, middle)
    return high


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """The regularized incomplete beta function, from its continued fraction."""
    if not 0 < x < 1:
        return x
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, 1 - x)
    # On this side of the mean, the terms needed grow with the root of the larger parameter at worst.
    fraction = 1.0
    for m in range(40 + math.isqrt(int(max(a, b))), -1, -1):
        fraction = 1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / fraction
        fraction = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / fraction
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
