"""Damages well-formed JSON, so that a fuzzer gets past a parser's first check."""

from hypothesis import strategies as st

_ODD = st.sampled_from([None, True, -1, 1.5, 1e400, 10**30, "", "[", "[[]]", "[1]", "{}", "\ud800", "\0", [], {}])


@st.composite
def damaged(draw, value, also=()):
    """The value with one of its parts, at any depth, left out or replaced by something odd or one of `also`."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 7))):
        odd = draw(_ODD | st.sampled_from([value, *also]))
        return draw(st.sampled_from([odd, odd, [odd], {"stringValue": odd}]))
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 15)):
        copy[key] = draw(damaged(value[key], also))
    else:
        del copy[key]
    return copy
