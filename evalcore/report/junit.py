"""A run as JUnit XML: a test case for each row."""

from collections.abc import Iterable
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, tostring

from evalcore.report import formats
from evalcore.schema.case import Case
from evalcore.schema.result import RowResult
from evalcore.schema.run import Summary
from evalcore.schema.text import excerpt, printable

_LONGEST_TEXT = 10_000
_NOT_CHARACTERS = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def write_junit(summary: Summary, rows: Iterable[tuple[Case, RowResult]], out: BinaryIO) -> None:
    """Writes the rows one at a time. Those that were never run are errors, so that a cut run is not green."""
    gate = summary.gate
    counts = {"tests": summary.total, "failures": summary.failed, "errors": summary.errors + summary.pending}
    totals = {name: str(count) for name, count in counts.items()}
    suites = Element("testsuites", totals, name="evalcore")
    suite = SubElement(suites, "testsuite", totals, name=_text(summary.plan), skipped="0")
    suite.set("timestamp", f"{summary.started_at:%Y-%m-%dT%H:%M:%S}")
    if summary.finished_at:
        suite.set("time", f"{(summary.finished_at - summary.started_at).total_seconds():.3f}")
    properties = SubElement(suite, "properties")
    facts = {"run_id": summary.run_id, "gate": formats.verdict(summary), "reasons": "; ".join(gate.reasons)}
    for name, value in (facts | {"baseline": gate.baseline or ""}).items():
        SubElement(properties, "property", name=name, value=_text(value))
    head, closing, tail = tostring(suites, "utf-8", xml_declaration=True).rpartition(b"</testsuite>")
    out.write(head + b"\n")
    marks = dict.fromkeys(gate.flaky, "flaky") | dict.fromkeys(gate.regressed, "regressed")
    suite_name, unwritten = _text(f"{summary.project}.{summary.plan}"), summary.total
    for case, row in rows:
        out.write(tostring(_test_case(suite_name, case, row, marks.get(row.case_id)), "utf-8") + b"\n")
        unwritten -= 1
    for number in range(1, unwritten + 1):
        missing = RowResult(case_id=f"row not run ({number} of {unwritten})", position=0)
        out.write(tostring(_test_case(suite_name, Case(), missing, None), "utf-8") + b"\n")
    out.write(closing + tail + b"\n")


def _test_case(suite_name: str, case: Case, row: RowResult, mark: str | None) -> Element:
    seconds = f"{(row.transcript.latency_ms or 0) / 1000:.3f}"
    element = Element("testcase", classname=suite_name, name=_text(formats.row_name(row)), time=seconds)
    if row.status != "pass":
        faults = [f"{name}: {reason}" for name, reason in formats.faults(row)] or ["this row was not run"]
        outcome = SubElement(element, "failure" if row.status == "fail" else "error", type=mark or row.status)
        outcome.set("message", _text(formats.one_line("; ".join(faults), 500)))
        # Not in <system-out>, where CI servers act on markers such as [[ATTACHMENT|path]].
        said = (f"{message.role}: {message.content}" for message in row.transcript.messages)
        expected = [f"expected: {answer}" for answer in case.answers]
        outcome.text = "\n".join(_text(line) for line in (*faults, *expected, *said))
    return element


def _text(text: str) -> str:
    return printable(excerpt(text, _LONGEST_TEXT)).translate(_NOT_CHARACTERS)
