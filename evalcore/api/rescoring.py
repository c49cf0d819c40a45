"""Scoring stored replies again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalcore.api.running import Engine, OnProgress, carry_out
from evalcore.engine.baselines import find_run
from evalcore.engine.rescore import prepare_rescore, scoring_plan
from evalcore.engine.sources import PlanLike, resolve
from evalcore.schema.run import Run, Summary

Setting = str | dict[str, Any]


def rescore(
    run: str | Path,
    plan: PlanLike | None = None,
    *,
    engine: Engine | None = None,
    on_progress: OnProgress | None = None,
    **changes: Any,
) -> Summary:
    """Scores a run's replies as a new run, with no call to the target. `start_rescore` lists the changes."""
    return carry_out(start_rescore(run, plan, **changes), engine, on_progress)


def start_rescore(
    run: str | Path,
    plan: PlanLike | None = None,
    *,
    metrics: Sequence[Setting] = (),
    judge: Setting | None = None,
    cache: bool = True,
    budget_usd: float | None = None,
    workspace: str | None = None,
) -> Run:
    """Prepares a rescore by the run's own plan or another. `metrics` and `judge` take the place of that plan's."""
    old = find_run(run, workspace)
    other = None if plan is None else resolve(plan, old.workspace)
    source = scoring_plan(old, other, list(metrics), {"model": judge} if isinstance(judge, str) else judge)
    return prepare_rescore(old, source, cache=cache, budget_usd=budget_usd)
