"""Turns a data file in `judged/` into a metric."""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, create_model, model_validator

from evalcore.metrics.base import Share, Texts
from evalcore.metrics.labelling import Label, Labelling, Scheme
from evalcore.metrics.views import VIEWS
from evalcore.schema.base import Spec, suggest, validate
from evalcore.schema.yaml_text import from_yaml


class Setting(Spec):
    """Text, or a list of texts, that a plan gives the metric and that the judge is shown."""

    about: str
    required: bool = False


class Definition(Spec):
    """A judged metric. docs/metrics.md describes the keys."""

    summary: str
    meaning: str | None = None
    checks_the_answer: bool = True
    threshold: Share
    shows: tuple[str, ...]
    settings: dict[str, Setting] = {}
    task: str
    labels: dict[str, Label] = Field(min_length=2)
    each: Literal["reply_claim", "expected_claim", "passage", "rule"] | None = None
    combine: Literal["mean", "best", "ranking"] = "mean"
    if_nothing_counts: Share | None = None
    if_nothing_retrieved: str | None = None

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.shows:
            if name.rstrip("?") not in VIEWS:
                raise ValueError(f"shows: unknown view `{name}`. {suggest(name, VIEWS)}")
        if self.if_nothing_retrieved not in (None, "fail", *self.labels):
            raise ValueError("if_nothing_retrieved: write `fail` or one of the labels")
        return self


class Defined(Labelling):
    """A metric whose prompt and labels come from a data file."""

    definition: ClassVar[Definition]

    def checks_the_answer(self) -> bool:
        return self.definition.checks_the_answer and super().checks_the_answer()

    def scheme(self) -> Scheme:
        found = self.definition
        given = {name: texts for name in found.settings if (texts := getattr(self, name))}
        rules = given.pop("rules", ()) if found.each == "rule" else ()
        brief = [f"{name.replace('_', ' ').capitalize()}:\n" + "\n".join(texts) for name, texts in given.items()]
        brief += [f"Rule {number}: {rule}" for number, rule in enumerate(rules, 1)]
        shared = {name: getattr(found, name) for name in Scheme._fields if name in Definition.model_fields}
        return Scheme(**shared, brief="\n\n".join(brief), rules=tuple(rules))


def load_metric(file: Path) -> type[Defined]:
    """The class of the metric that a file defines."""
    definition = validate(Definition, from_yaml(file.read_bytes()), str(file))
    fields: dict[str, Any] = {"threshold": (Share, definition.threshold)}
    for name, setting in definition.settings.items():
        given: dict[str, Any] = {"min_length": 1} if setting.required else {"default": []}
        fields[name] = (Texts, Field(description=setting.about, **given))
    made = create_model(file.stem, __base__=Defined, __doc__=definition.summary, **fields)
    made.definition, made.meaning = definition, definition.meaning
    return made
