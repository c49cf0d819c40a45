"""Helpers that score rows through a whole run, and a judge that follows the schema it is sent."""

import evalcore
from tests.support.server import completion
from tests.support.tools import write_plan


def rows_of(rows, metrics, **keys):
    plan = write_plan([{"input": f"q{n}"} | row for n, row in enumerate(rows)], metrics=metrics, **RECORDED | keys)
    return list(evalcore.rows(evalcore.run(plan).run_id))


def scores(metric, *rows, **keys):
    """One metric's score on each row, where a row that is text is a recorded reply."""
    found = rows_of([{"output": row} if isinstance(row, str) else row for row in rows], [metric], **keys)
    return [next(iter(row["scores"].values())) for row in found]


def statuses(metric, *rows, **keys):
    return [score["status"] for score in scores(metric, *rows, **keys)]


def fitting(schema, root):
    if "$ref" in schema:
        return fitting(root["$defs"]["finding"], root)
    if schema["type"] == "object":
        return {key: fitting(value, root) for key, value in schema["properties"].items()}
    if schema["type"] == "array":
        return [fitting(schema["items"], root)]
    return schema["enum"][0] if "enum" in schema else {"string": "fine", "number": 1}[schema["type"]]


def approving(call):
    """Picks the first label, which is the best, for everything."""
    schema = call.json["response_format"]["json_schema"]["schema"]
    return completion(fitting(schema, schema))


def saying(reply, **options):
    return lambda call: completion(reply, **options)


RECORDED = {"target": {"type": "recorded"}}
POLITE = {"type": "rubric", "name": "polite", "criteria": "The reply is polite.", "threshold": 0.7}
