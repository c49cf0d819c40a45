"""Runs and their rows."""

import functools
import re
import tempfile
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from evalcore.api import browsing, labels, launching
from evalcore.api.browsing import CaseRow, RowFilter
from evalcore.report.export import ExportFormat, write_rows
from evalcore.schema.run import Run
from evalcore.store import attachments
from evalcore.web import slow
from evalcore.web.access import Caller
from evalcore.web.pages import PageNumber, as_download, page, see_other
from evalcore.web.scope import OwnRun

router = APIRouter(prefix="/runs")


@router.get("")
def list_runs(
    request: Request, user: Caller, project: str | None = None, plan: str | None = None, number: PageNumber = 1
) -> Response:
    if project:
        browsing.require_project(project, user.workspace)
    runs = browsing.list_runs(user.workspace, project, plan, number)
    more = len(runs) == browsing.PAGE_SIZE
    return page(request, "runs.html", project=project, plan=plan, runs=runs, number=number, more=more)


@router.get("/{run_id}")
def show_run(request: Request, run: OwnRun, wanted: Annotated[RowFilter, Query()]) -> Response:
    # The state is read before the rows, so that a page which says the run has ended shows all of them.
    state = browsing.brief(run)
    find = functools.partial(browsing.list_rows, run, wanted)
    rows, more = slow.from_runs(wanted.model_dump_json(), [run], find) if wanted.reads_rows else find()
    return _rows_page(request, "run.html", run, rows, state=state, wanted=wanted, more=more)


@router.get("/{run_id}/rows/{position}")
def show_case(request: Request, run: OwnRun, position: int) -> Response:
    return _rows_page(request, "run_case.html", run, browsing.case_rows(run, position))


@router.post("/{run_id}/cancel")
def cancel(run: OwnRun) -> Response:
    launching.cancel_run(run)
    return see_other(f"/runs/{run.id}")


@router.post("/{run_id}/resume")
def resume(run: OwnRun, budget_usd: Annotated[float | None, Form(gt=0, allow_inf_nan=False)] = None) -> Response:
    launching.resume_run(run, budget_usd)
    return see_other(f"/runs/{run.id}")


@router.post("/{run_id}/labels", status_code=204)
def mark_verdict(
    run: OwnRun,
    user: Caller,
    position: Annotated[int, Form()],
    repeat: Annotated[int, Form()],
    metric: Annotated[str, Form()],
    passed: Annotated[bool | None, Form()] = None,
) -> None:
    case, _ = browsing.case_rows(run, position)[0]
    labels.save_label(run.id, case.id, metric, passed, repeat=repeat, author=user.name, workspace=run.workspace)


@router.get("/{run_id}/export")
def export(run: OwnRun, kind: Annotated[ExportFormat, Query(alias="format")] = "csv") -> Response:
    def chunks() -> Iterator[bytes]:
        with tempfile.TemporaryFile() as file:
            write_rows(run, kind, file)
            file.seek(0)
            while chunk := file.read(2**16):
                yield chunk

    return as_download(chunks(), f"run-{run.id}.{kind}", "application/octet-stream")


@router.get("/{run_id}/recordings/{recording}")
def play(request: Request, run: OwnRun, recording: str) -> Response:
    media_type, data = attachments.load(run.id, recording)
    media_type = media_type if media_type.startswith("audio/") else "application/octet-stream"
    headers = {"Accept-Ranges": "bytes"}
    # A browser seeks to a turn by asking for a range. Any other form of the header may be ignored.
    if asked := re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", request.headers.get("range", "")):
        first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        if first <= last:
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            return Response(data[first : last + 1], 206, headers, media_type)
    return Response(data, 200, headers, media_type)


def _rows_page(request: Request, template: str, run: Run, rows: list[CaseRow], **values: object) -> Response:
    saved = labels.saved_labels(run.id, workspace=run.workspace)
    marks = {(label.case_id, label.repeat, label.metric): label.passed for label in saved}
    plan = browsing.plan_of(run)
    return page(request, template, project=run.project, run=run, plan=plan, rows=rows, marks=marks, **values)
