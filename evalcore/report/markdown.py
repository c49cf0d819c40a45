"""A run's summary as Markdown."""

import re

from evalcore.report import formats
from evalcore.schema.run import Summary


def escaped(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>|~#!&@$]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def summary_markdown(summary: Summary) -> str:
    """The headline figures and the gate's reasons."""
    lines = [
        f"## {escaped(summary.plan)}: {formats.verdict(summary)}",
        "",
        f"- Rows: {formats.counts(summary)}",
        f"- Pass rate: {formats.pass_rate(summary)}",
        f"- Cost: {escaped(formats.cost(summary))}",
        *(f"- {escaped(reason)}" for reason in summary.gate.reasons),
    ]
    return "\n".join(lines) + "\n"
