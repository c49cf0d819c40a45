"""The second stage. The batches of a run that share a process share one worker: its target, pool and spend."""

import asyncio
import contextlib
import time
import warnings
from collections.abc import AsyncIterator
from functools import partial

from evalcore.engine.assembly import Assembly
from evalcore.engine.bottleneck import Stopwatch
from evalcore.engine.prepare import assemble
from evalcore.engine.rows import RowRunner
from evalcore.engine.saving import SAVE_EVERY, Saver, TakenOverError
from evalcore.engine.shares import give_up_shares
from evalcore.net import freezes
from evalcore.net.limiter import join_cluster
from evalcore.net.loop import submit, wait_for
from evalcore.schema.case import Case
from evalcore.schema.errors import StoreError, UsageError
from evalcore.schema.result import RowResult
from evalcore.schema.run import INTERRUPTED, Run
from evalcore.store import datasets, leases, results, runs
from evalcore.store.database import run_folder
from evalcore.store.presence import retry_outage

Work = list[tuple[Case, list[RowResult]]]

halted: set[str] = set()
"""The runs that this process is interrupting, which must end even if the store cannot carry the stop flag."""


def run_batch(run_id: str, number: int, *, in_cluster: bool = False) -> None:
    """Does the replies and scores of a batch that are missing or errored, so it is safe to call again."""
    if in_cluster:
        join_cluster()
    persist = partial(retry_outage, unless=lambda: run_id in halted)
    while not (run := persist(lambda: runs.get(run_id))).stop_status and run_id not in halted:
        if not persist(lambda: leases.claim(run_id, number)):
            time.sleep(SAVE_EVERY)
            continue
        try:
            if work := persist(lambda: _unfinished(run, number)):
                wait_for(_run(run, number, work, in_cluster))
        finally:
            # A lease that is left behind lapses by itself.
            with contextlib.suppress(StoreError):
                leases.release(run_id, number)
        return


def halt(run_id: str) -> None:
    """Cuts off a run's calls in this process at once. Take it out of `halted` when its batches have ended."""
    halted.add(run_id)
    if worker := _workers.get(run_id):
        submit(worker.interrupt())


def _unfinished(run: Run, number: int) -> Work:
    (batch,) = runs.get_batches(run.id, number=number)
    saved = {(row.position, row.repeat): row for row in results.load(run.id, batch.positions, batch.attempt)}
    cases = datasets.load_cases(run.dataset_version, batch.positions)
    work = []
    for position in batch.positions:
        case = cases[position]
        rows = [
            saved.get((position, n)) or RowResult(case_id=case.id, position=position, repeat=n, attempt=batch.attempt)
            for n in range(run.details.repeats)
            # The record may have fewer replies to score again than this run has repeats.
            if (position, n) in saved or not ((first := saved.get((position, 0))) and first.earlier)
        ]
        if any(row.status == "pending" or row.has_errors for row in rows):
            work.append((case, rows))
    return work


class Worker:
    """Runs cases, saves their rows as they change, and watches the stop flag."""

    def __init__(self, run: Run, assembly: Assembly, *, in_cluster: bool) -> None:
        self.users = 0
        self.saver = Saver(run, assembly.judge.flush if assembly.judge else None, in_cluster=in_cluster)
        self._assembly = assembly
        self._control = self.saver.control
        details = run.details
        self._runner = RowRunner(
            assembly, self._control, self.saver.mark, details.judged, details.agent_versions, details.required_model
        )
        self._run_id, self._stopwatch = run.id, Stopwatch()
        self._freezes = freezes.Freezes(run_folder(run.id) / "freezes.jsonl")
        self._case_has_ended = asyncio.Event()
        self._next_batch = asyncio.Lock()
        self._cases: set[asyncio.Task[None]] = set()
        self._failure: BaseException | None = None

    async def open(self) -> None:
        """Opens the target and starts saving."""
        await self.saver.take_shares()
        await self._assembly.__aenter__()
        self._pulse = asyncio.create_task(self._keep_saving())

    async def close(self) -> None:
        """Closes the target, and notes what the run mostly waited for."""
        async with self.saver.lock:
            self._pulse.cancel()
        await self._assembly.__aexit__()
        if bottleneck := self._stopwatch.bottleneck(self._control):
            with contextlib.suppress(StoreError):
                await asyncio.to_thread(runs.add_details, self._run_id, limited_by=bottleneck)

    async def run(self, number: int, work: Work) -> None:
        """Runs a batch's cases, and returns once their rows are saved."""
        mine: set[asyncio.Task[None]] = set()
        self.saver.batches.add(number)
        freezes.current.set(self._freezes)
        try:
            async with self._next_batch:
                while work and not self._control.stop_status:
                    if len(self._cases) >= self._assembly.cases_at_once():
                        self._case_has_ended.clear()
                        await self._case_has_ended.wait()
                        continue
                    task = asyncio.create_task(self._runner.run_case(*work.pop(0)))
                    mine.add(task)
                    self._cases.add(task)
                    task.add_done_callback(partial(self._case_ended, mine))
            if mine:
                await asyncio.wait(mine)
        finally:
            for task in list(mine):
                task.cancel()
            await self._save()
            self.saver.batches.discard(number)
        if self._failure:
            raise self._failure

    async def interrupt(self) -> None:
        """Ends the calls in flight."""
        self._control.stop(INTERRUPTED, "interrupted")
        self._cancel_cases()

    def _case_ended(self, batch: set[asyncio.Task[None]], task: asyncio.Task[None]) -> None:
        batch.discard(task)
        self._cases.discard(task)
        self._case_has_ended.set()
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        # The run itself goes on if a retry of the batch succeeds.
        self.saver.stop_settled = True
        self._control.stop(str(error) or type(error).__name__)

    async def _keep_saving(self) -> None:
        control = self._control
        while True:
            await asyncio.sleep(SAVE_EVERY)
            if self.saver.due:
                await self._save()
            if control.stop_status == "interrupted" or (control.stop_status and not control.in_flight):
                self._cancel_cases()

    async def _save(self) -> None:
        try:
            if not isinstance(self._failure, TakenOverError):
                await self.saver.save()
        except Exception as error:
            self._fail(error)

    def _cancel_cases(self) -> None:
        # A metric that is cancelled before its first step has rightly never run.
        warnings.filterwarnings("ignore", r"coroutine '(_awaited|.*\.measure)' was never awaited")
        for task in self._cases:
            if not task.cancelling():
                task.cancel()


_workers: dict[str, Worker] = {}
_changing_workers = asyncio.Lock()


def _new_worker(run_id: str, in_cluster: bool) -> Worker:
    # The spend is read again, since another batch may have ended while this one was loading.
    run = runs.get(run_id)
    assembly = assemble(run)
    if in_cluster and (settings := assembly.settings()) != run.details.settings:
        raise UsageError(
            f"a Dask worker's environment gives {settings}, and the run began with {run.details.settings}; "
            "give every worker the same variables"
        )
    return Worker(run, assembly, in_cluster=in_cluster)


@contextlib.asynccontextmanager
async def _shared_worker(run_id: str, in_cluster: bool) -> AsyncIterator[Worker]:
    async with _changing_workers:
        worker = _workers.get(run_id)
        # One that has stopped or failed cannot serve a resume or a retry.
        if not worker or worker.saver.stop_settled:
            worker = await asyncio.to_thread(retry_outage, lambda: _new_worker(run_id, in_cluster))
            await worker.open()
            _workers[run_id] = worker
        worker.users += 1
    try:
        if run_id in halted:
            await worker.interrupt()
        yield worker
    finally:
        worker.users -= 1
        if not worker.users:
            if _workers.get(run_id) is worker:
                del _workers[run_id]
            await worker.close()
            if not _workers:
                with contextlib.suppress(StoreError):
                    await give_up_shares(in_cluster=in_cluster)


async def _run(run: Run, number: int, work: Work, in_cluster: bool) -> None:
    async with _shared_worker(run.id, in_cluster) as worker:
        await worker.run(number, work)
