"""A long history, made quickly from copies of a real run."""

from sqlalchemy import insert, literal, select

from evalcore.store.tables import core


def copy(db, run, run_id, age):
    summary = run.summary.model_dump(mode="json") | {"run_id": run_id}
    own = {"id": run_id, "created_at": run.created_at - age, "summary": summary}
    db.execute(insert(core.runs), run.model_dump() | own | {"details": run.details.model_dump(mode="json")})
    rows = select(literal(run_id), *list(core.results.c)[1:]).where(core.results.c.run_id == run.id)
    db.execute(insert(core.results).from_select(core.results.c, rows))
