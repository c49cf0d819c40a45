"""The second stage. The batches of a run that share a process share one worker: its target, pool and spend."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from evalcore.engine.assembly import Assembly
from evalcore.engine.prepare import assemble
from evalcore.engine.rows import RowRunner
from evalcore.net.control import Control
from evalcore.net.loop import wait_for
from evalcore.schema.case import Case
from evalcore.schema.result import RowResult
from evalcore.schema.run import Run
from evalcore.store import datasets, results, runs

SAVE_EVERY = 0.2
_HEARTBEAT_EVERY = 0.4

Work = list[tuple[Case, list[RowResult]]]


def run_batch(run_id: str, number: int) -> None:
    """Does the replies and scores of a batch that are missing or errored, so it is safe to call again."""
    run = runs.get(run_id)
    if not run.stop_status and (work := _unfinished(run, number)):
        wait_for(_run(run, work))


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
        ]
        if any(row.status == "pending" or row.has_errors for row in rows):
            work.append((case, rows))
    return work


class Worker:
    """Runs cases, saves their rows as they change, and watches the stop flag."""

    def __init__(self, run: Run, assembly: Assembly) -> None:
        self.users = 0
        self._run_id = run.id
        self._assembly = assembly
        self._control = Control(run.budget_usd, run.spent_usd)
        self._runner = RowRunner(assembly, self._control, self._mark)
        self._window = asyncio.Semaphore(assembly.cases_at_once)
        self._next_batch = asyncio.Lock()
        self._saving = asyncio.Lock()
        self._unsaved: dict[int, RowResult] = {}
        self._saved_at = time.monotonic()
        self._cases: set[asyncio.Task[None]] = set()
        self._failure: BaseException | None = None

    async def open(self) -> None:
        """Opens the target and starts saving."""
        await self._assembly.__aenter__()
        self._pulse = asyncio.create_task(self._keep_saving())

    async def close(self) -> None:
        """Closes the target."""
        async with self._saving:
            self._pulse.cancel()
        await self._assembly.__aexit__()

    async def run(self, work: Work) -> None:
        """Runs a batch's cases, and returns once their rows are saved."""
        mine: set[asyncio.Task[None]] = set()
        try:
            async with self._next_batch:
                while work and not self._control.stop_status:
                    await self._window.acquire()
                    task = asyncio.create_task(self._runner.run_case(*work.pop(0)))
                    for tasks in (mine, self._cases):
                        tasks.add(task)
                        task.add_done_callback(tasks.discard)
                    task.add_done_callback(self._case_ended)
            if mine:
                await asyncio.wait(mine)
        finally:
            for task in list(mine):
                task.cancel()
            await self._save()
        if self._failure:
            raise self._failure

    def _mark(self, row: RowResult) -> None:
        self._unsaved[id(row)] = row

    def _case_ended(self, task: asyncio.Task[None]) -> None:
        self._window.release()
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self._control.stop(str(error) or type(error).__name__)

    async def _keep_saving(self) -> None:
        control = self._control
        while True:
            await asyncio.sleep(SAVE_EVERY)
            try:
                if self._unsaved or time.monotonic() - self._saved_at > _HEARTBEAT_EVERY:
                    await self._save()
            except Exception as error:
                self._fail(error)
            if control.stop_status == "interrupted" or (control.stop_status and not control.in_flight):
                for task in self._cases:
                    if not task.cancelling():
                        task.cancel()

    async def _save(self) -> None:
        control = self._control
        async with self._saving:
            rows, self._unsaved = self._unsaved, {}
            spent, control.unsaved_usd = control.unsaved_usd, 0.0
            try:
                encoded = [results.encode(self._run_id, row) for row in rows.values()]
                state = await asyncio.to_thread(results.save, self._run_id, encoded, spent)
            except BaseException:
                self._unsaved = rows | self._unsaved
                control.unsaved_usd += spent
                raise
            self._saved_at = time.monotonic()
            control.spent_usd = state.spent_usd + control.unsaved_usd
            if state.stop_status:
                control.stop(state.stop_reason or "", state.stop_status)
            elif control.stop_status:
                await asyncio.to_thread(runs.request_stop, self._run_id, control.stop_reason or "", control.stop_status)
            if self._assembly.judge:
                await self._assembly.judge.flush()


_workers: dict[str, Worker] = {}
_changing_workers = asyncio.Lock()


@asynccontextmanager
async def _shared_worker(run: Run) -> AsyncIterator[Worker]:
    async with _changing_workers:
        if run.id not in _workers:
            # The spend is read again, since another batch may have ended while this one was loading.
            worker = await asyncio.to_thread(lambda: Worker(runs.get(run.id), assemble(run)))
            await worker.open()
            _workers[run.id] = worker
        worker = _workers[run.id]
        worker.users += 1
    try:
        yield worker
    finally:
        worker.users -= 1
        if not worker.users:
            del _workers[run.id]
            await worker.close()


async def _run(run: Run, work: Work) -> None:
    async with _shared_worker(run) as worker:
        await worker.run(work)
