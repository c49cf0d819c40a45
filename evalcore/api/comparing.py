"""Comparing runs, and following a plan over time."""

from collections.abc import Sequence
from pathlib import Path

from evalcore.analysis.comparison import compare_runs
from evalcore.analysis.flaky import flaky_cases
from evalcore.engine.baselines import find_run, pinned_id
from evalcore.engine.finalize import summary_of
from evalcore.schema.base import suggest
from evalcore.schema.comparison import Comparison, Trend
from evalcore.schema.errors import NotFoundError, UsageError
from evalcore.store import datasets, runs


def compare(
    base: str | Path,
    new: str | Path,
    workspace: str | None = None,
    *,
    by: Sequence[str] = (),
    cluster_by: str | None = None,
    rows: int = 100,
) -> Comparison:
    """Pairs two runs by case. Each is an id, a prefix, `latest` or, unless a workspace is given, an exported file.

    `by` names the columns to slice by, the tags by default. Up to `rows` changed cases come with their rows.
    """
    before, after = find_run(base, workspace), find_run(new, workspace)
    has_tags = "tags" in datasets.get_version(after.dataset_version).fields
    columns = ["tags" if name == "tag" and has_tags else name for name in by] or ["tags"] * has_tags
    return compare_runs((before, summary_of(before)), (after, summary_of(after)), columns, cluster_by, max(rows, 0))


def trend(
    plan: str, project: str | None = None, workspace: str | None = None, *, limit: int = 30, flaky: bool = True
) -> Trend:
    """A plan's last runs, by its name or file. Finding the flaky cases reads their rows; the rest needs none."""
    from evalcore.engine.sources import PLAN_SUFFIXES, resolve

    if workspace is None and plan.lower().endswith(PLAN_SUFFIXES):
        written = resolve(plan).plan
        plan, project, workspace = written.name, written.project, written.workspace
    found = runs.listed(plan_name=plan, project=project, workspace=workspace, status="completed", limit=limit * 10)
    if len(places := {f"{run.workspace}/{run.project}" for run in found}) > 1:
        raise UsageError(
            f"plans named `{plan}` ran in {', '.join(sorted(places))}; give the project or the plan's file"
        )
    if not found and not project:
        known = {run.plan_name for run in runs.listed(workspace=workspace, status="completed", limit=200)}
        raise NotFoundError(f"no plan named `{plan}` has a completed run. {suggest(plan, known)}")
    history = [run for run in found if run.is_regular][:limit][::-1]
    return Trend(
        plan=plan,
        project=project or found[0].project,
        runs=[summary_of(run) for run in history],
        pinned=pinned_id(found[0]) if found else None,
        flaky=flaky_cases(history) if flaky else [],
    )
