from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from evalcore.metrics.base import Text
from evalcore.metrics.labelling import Label, Labelling, Scheme
from evalcore.schema.base import Name, suggest
from evalcore.schema.case import TextList

_TASK = """
You sort what an AI assistant did into one category, by the criteria below and by nothing else. Assess the `reply` \
with any `tool_call` made for it, or the assistant's turns in the `conversation`. A `history` is only background.
"""


class Labels(Labelling):
    """The judge picks one of your categories, and you say which of them pass."""

    criteria: Text
    """What to decide. `{{ name }}` cites a field or column."""
    labels: Annotated[
        dict[Name, str],
        BeforeValidator(lambda given: dict.fromkeys(map(str, given), "") if isinstance(given, list) else given),
    ] = Field(min_length=2, max_length=100)
    """The categories: a list, or each with what it means."""
    passing: TextList = Field(alias="pass", min_length=1)
    """The categories that pass. The judge is not told."""

    synonyms = {"categories": "labels", "passing": "pass"}

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len({name.casefold() for name in self.labels}) < len(self.labels):
            raise ValueError("labels: two differ only in case; rename one")
        for name in self.passing:
            if name not in self.labels:
                raise ValueError(f"pass: `{name}` is not one of the labels. {suggest(name, self.labels)}")
        return self

    def scheme(self) -> Scheme:
        labels = {name: Label(score=float(name in self.passing), means=means) for name, means in self.labels.items()}
        return Scheme(_TASK, ("exchange",), labels, f"Criteria:\n{self.criteria}")
