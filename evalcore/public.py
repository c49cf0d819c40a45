"""The Python API, which `evalcore` exposes under its own name."""

from evalcore.api.running import dry_run, export, resume, rows, run, runs, show
from evalcore.schema.errors import EvalcoreError, UsageError
from evalcore.schema.plan import Plan
from evalcore.schema.run import Summary

__all__ = [
    "EvalcoreError",
    "Plan",
    "Summary",
    "UsageError",
    "dry_run",
    "export",
    "resume",
    "rows",
    "run",
    "runs",
    "show",
]
