"""The difference between two runs on the same cases: its interval, its test, and what could have been detected."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist

from evalcore.analysis.distributions import binomial_tail, t95, t_tails
from evalcore.analysis.intervals import Z95, wilson
from evalcore.schema.comparison import Difference, PairedTest

Units = Sequence[tuple[int, float, float, int]]
"""Independent units, each a case or a cluster: its cases, their sum in each run, and how many units are alike."""

FEW_CHANGES = 30
_DETECTION = Z95 + NormalDist().inv_cdf(0.8)
_ROUNDING = 1e-9
# Changes of so many sizes get the t test whatever the others are, so those need no counting.
_ENOUGH_SIZES = 1000


def difference(units: Units) -> Difference:
    """The mean of new minus base, over cases."""
    count = sum(alike for *_, alike in units)
    if not count:
        return Difference()
    cases = sum(size * alike for size, _, _, alike in units)
    base = math.fsum(before * alike for _, before, _, alike in units) / cases
    new = math.fsum(after * alike for _, _, after, alike in units) / cases
    delta = round(new - base, 14)
    base_squares = new_squares = products = squares = 0.0
    changes = Counter[float]()
    for size, before, after, alike in units:
        x, y = before - size * base, after - size * new
        base_squares += alike * x * x
        new_squares += alike * y * y
        products += alike * x * y
        squares += alike * (y - x) ** 2
        if len(changes) < _ENOUGH_SIZES and abs(after - before) > _ROUNDING:
            changes[after - before] += alike
    error = math.sqrt(squares * count / (count - 1)) / cases if squares > _ROUNDING**2 * count else 0.0
    binary = all(size == 1 and before in (0, 1) and after in (0, 1) for size, before, after, _ in units)
    if binary and (changes.total() < FEW_CHANGES or not error):
        low, high = _newcombe(base, new, cases, products)
    else:
        # With no spread to go by, the doubt is the share of units that could differ without one being seen.
        reach = t95(count - 1) * error if error else wilson(0, count)[1]
        low, high = delta - reach, delta + reach
    test, p_value = _test(changes, delta / error if error else math.inf, count)
    # Even if nothing else varies, a handful of units must flip before an exact test can tell.
    fewest = _DETECTION**2 / count if binary or not error else 0.0
    varies = min(base_squares, new_squares) > _ROUNDING**2 * count
    return Difference(
        paired=cases,
        clusters=count,
        base_mean=base,
        new_mean=new,
        delta=delta,
        standard_error=error,
        ci95=(max(low, -1), min(high, 1)),
        p_value=p_value,
        test=test,
        correlation=products / math.sqrt(base_squares * new_squares) if varies else None,
        detectable=min(max(_DETECTION * error, fewest), 1),
    )


def sign_test(fell: int, rose: int) -> float:
    """The exact two-sided p-value of so many changes in each direction: McNemar's test."""
    return 2 * binomial_tail(max(fell, rose), fell + rose) if abs(fell - rose) > 1 else 1.0


def _test(changes: Counter[float], t: float, count: int) -> tuple[PairedTest, float]:
    sizes = [abs(change) for change in changes]
    if not sizes or max(sizes) - min(sizes) < _ROUNDING:
        fell = sum(alike for change, alike in changes.items() if change < 0)
        return "exact", sign_test(fell, changes.total() - fell)
    if changes.total() < FEW_CHANGES:
        return "exact", _permutation_test(list(changes.elements()))
    return "t", t_tails(t, count - 1)


def _permutation_test(changes: list[float]) -> float:
    """The share of all ways to flip the changes' signs whose sum is as far from 0. Each half is listed once."""
    left, right = (_signed_sums(changes[half::2]) for half in (0, 1))
    seen = abs(sum(changes)) - _ROUNDING
    beyond = sum(len(right) - bisect_left(right, seen - part) for part in left)
    return min(1.0, 2 * beyond / (len(left) * len(right)))


def _signed_sums(values: list[float]) -> list[float]:
    sums = [0.0]
    for value in values:
        sums = [total + signed for signed in (value, -value) for total in sums]
    return sorted(sums)


def _newcombe(base: float, new: float, cases: int, products: float) -> tuple[float, float]:
    """Newcombe's interval for paired rates (1998, method 10), which joins the Wilson intervals of the two."""
    (base_low, base_high), (new_low, new_high) = wilson(base, cases), wilson(new, cases)
    spread = cases * math.sqrt(base * (1 - base) * new * (1 - new))
    phi = (max(products - 0.5, 0) if products > 0 else products) / spread if spread else 0.0

    def reach(one: float, other: float) -> float:
        return math.sqrt(one * one - 2 * phi * one * other + other * other)

    return new - base - reach(new - new_low, base_high - base), new - base + reach(new_high - new, base - base_low)
