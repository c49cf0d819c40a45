"""Several runs side by side in one process, where they share each endpoint's limits."""

import contextvars
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from evalcore.engine.prepare import prepare
from evalcore.engine.verification import Lineup, SampleRequest
from evalcore.schema.errors import UsageError
from evalcore.schema.run import Run
from evalcore.store import runs


def prepare_leaderboard(lineup: Lineup, request: SampleRequest = None) -> list[Run]:
    """Verifies the models that are not yet verified, then creates a run for each. One failure leaves no run."""
    if not lineup.models:
        raise UsageError("name the models to compare, each with --model")
    if failed := [check for check in lineup.verify(("not checked", "failed"), request) if check.state == "failed"]:
        lines = [f"{c.model}: {c.error}" + (f"\n  The agent's output: {c.output}" if c.output else "") for c in failed]
        raise UsageError("\n".join(["nothing was run, because not every model could be verified", *lines]))
    # Models are measured against each other, so the plan's baseline has no say.
    shared = {"group": secrets.token_hex(6), "baseline": "none", "trigger": "leaderboard"}
    prepared: list[Run] = []
    try:
        for model in lineup.models:
            prepared.append(prepare(lineup.source, lineup.options.model_copy(update=shared | {"model": model})))
    except BaseException:
        for run in prepared:
            runs.abandon(run.id, "the rest of its leaderboard could not be prepared")
        raise
    return prepared


def side_by_side(prepared: Sequence[Run], carry_out: Callable[[Run], object]) -> None:
    """Carries the runs out at once. One that fails leaves the others to finish; an interrupt stops them all."""
    with ThreadPoolExecutor(len(prepared) or 1, thread_name_prefix="evalcore-run") as pool:
        try:
            futures = [pool.submit(contextvars.copy_context().run, carry_out, run) for run in prepared]
            errors = [future.exception() for future in futures]
        except BaseException:
            for run in prepared:
                runs.request_stop(run.id, "it was interrupted")
            raise
    for error in filter(None, errors):
        raise error
