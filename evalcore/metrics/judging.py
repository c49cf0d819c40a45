"""What all judged metrics share: building the prompt, and making the one call."""

import re
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from evalcore.metrics.base import Metric, Sample
from evalcore.metrics.prompts import DATA_RULE, Sections, delimited
from evalcore.metrics.views import VIEWS
from evalcore.schema.base import digest
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.references import PLACEHOLDER, placeholders_in
from evalcore.schema.text import as_text

_LONGEST_INLINE = 200
# What the agent said or was told never enters the instructions: citing it points the judge at its section.
_POINTERS = {
    "input": "(the user's question)",
    "output": "(the assistant's reply)",
    "conversation_history": "(the section `history`)",
    "retrieved": "(the section `retrieved`)",
    "context": "(the section `context`)",
    "tool_calls": "(the assistant's tool calls)",
}


class Prompt(NamedTuple):
    """A metric's question to the judge."""

    task: str
    shows: tuple[str, ...]
    """Names in `VIEWS`. One that ends in `?` is shown if the row has it."""
    brief: str = ""
    """What the plan's author wrote, which may cite columns. It comes after the fixed part."""


class Judged(Metric):
    """A metric that makes one call to the judge."""

    @abstractmethod
    def prompt(self) -> Prompt:
        """What to ask."""

    @cached_property
    def _prompt(self) -> Prompt:
        task, shows, brief = self.prompt()
        cited = sorted(placeholders_in(brief) & _POINTERS.keys() & VIEWS.keys())
        shows = (*cited, *(name for name in shows if name.rstrip("?") not in cited))
        return Prompt(f"{task.strip()}\n\n{DATA_RULE}", shows, brief)

    def case_needs(self) -> set[str]:
        shown = {VIEWS[name].case_needs for name in self._prompt.shows if name in VIEWS}
        return {*self.from_case, *filter(None, shown)} | (placeholders_in(self._prompt.brief) - _POINTERS.keys())

    def target_needs(self) -> set[str]:
        return set(filter(None, (VIEWS[name].target_needs for name in self._prompt.shows if name in VIEWS)))

    def trace_needs(self) -> set[str]:
        # A judge that is shown turns without their calls would take it that there were none.
        shown = {name.rstrip("?") for name in self._prompt.shows}
        calls = {"tool_calls", "arguments"} if shown & {"exchange", "conversation"} else set()
        return super().trace_needs() | calls | (shown & {"retrieved"})

    def judge_calls(self) -> int:
        return 1

    def fingerprint(self) -> str:
        return digest([super().fingerprint(), self._prompt])

    async def consult[T](
        self,
        sample: Sample,
        schema: dict[str, Any],
        read: Callable[[dict[str, Any]], T],
        *,
        row_brief: str = "",
        extra: Sections = (),
    ) -> T:
        """Shows the row to the judge, and gives what `read` makes of the verdict."""
        if not (judge := sample.context.judge):
            raise EvalcoreError(f"`{self.name}` needs a judge; add judge: {{model: PROVIDER/MODEL}} to the plan")
        task, shows, brief = self._prompt
        brief, cited = _cite(brief, sample) if "{{" in brief else (brief, [])
        if cited or extra:
            data = delimited([*cited, *_sections(shows, sample), *extra])
        elif not (data := sample.shown.get(shows, "")):
            data = sample.shown[shows] = delimited(_sections(shows, sample))
        instructions = "\n\n".join(filter(None, (task, brief, row_brief)))
        return await judge.ask(instructions, data, schema, read, sample.meter)


def _sections(shows: tuple[str, ...], sample: Sample) -> Sections:
    sections: list[tuple[str, str | Sections]] = []
    for name in shows:
        view = VIEWS[name.rstrip("?")]
        if name in VIEWS or view.present(sample):
            sections += view.sections(sample)
    return sections


def _cite(brief: str, sample: Sample) -> tuple[str, list[tuple[str, str | Sections]]]:
    """The brief with short values filled in, and a section for each long one."""
    values = sample.case.flat()
    long: dict[str, str | Sections] = {}

    def cited(slot: re.Match[str]) -> str:
        if slot[1] in _POINTERS:
            return _POINTERS[slot[1]]
        text = as_text(values[slot[1]])
        if len(text) <= _LONGEST_INLINE and "\n" not in text:
            return text
        name = "column_" + re.sub(r"[\s<>/]", "_", slot[1])
        long[name] = text
        return f"(the section `{name}`)"

    return PLACEHOLDER.sub(cited, brief), list(long.items())
