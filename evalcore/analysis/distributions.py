"""The tails that the paired tests need. scipy would take longer to import than a comparison takes to run."""

import math
from functools import cache

_PRECISION = 1e-14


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
    """The regularized incomplete beta function, from its hypergeometric series, whose terms are all positive."""
    if not 0 < x < 1:
        return x
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, 1 - x)
    total = term = 1.0
    step = 0
    while term > total * _PRECISION:
        term *= x * (a + b + step) / (a + 1 + step)
        total += term
        step += 1
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) * total / a
