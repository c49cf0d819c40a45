"""Testing a whole project after a change of model."""

from evalcore.api.leaderboards import carry_out_group
from evalcore.api.running import Engine
from evalcore.engine.model_change import model_change_of, prepare_model_change
from evalcore.schema.model_change import ModelChange
from evalcore.schema.plan import DEFAULT_WORKSPACE


def model_change(
    project: str, model: str | None = None, *, workspace: str = DEFAULT_WORKSPACE, engine: Engine | None = None
) -> ModelChange:
    """Runs all of a project's ready plans, perhaps asking for another model, and compares each with its baseline."""
    prepared = prepare_model_change(project, workspace, model)
    carry_out_group(prepared, engine)
    return model_change_of([run.id for run in prepared])
