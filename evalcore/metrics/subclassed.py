"""A subclass of `Metric` that a program hands over. It is run as users' functions are, away from evalcore's loop."""

from functools import partial
from typing import Any

from pydantic import Field

from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.metrics.custom.python import Python
from evalcore.metrics.function_state import as_given
from evalcore.schema.base import digest, validate
from evalcore.targets.user_code import given_function


class Subclassed(Python):
    """A Python metric whose function is the `measure` of a user's own metric."""

    own: Metric = Field(exclude=True)

    def case_needs(self) -> set[str]:
        return self.own.case_needs()

    def target_needs(self) -> set[str]:
        return self.own.target_needs()

    def fingerprint(self) -> str:
        return digest([super().fingerprint(), self.own.fingerprint()])

    def is_given_the_case(self) -> bool:
        return True

    async def measure(self, sample: Sample) -> Measurement:
        return await self._measured(sample, partial(self._call, sample.case.id, sample, {}))


def subclassed(spec: dict[str, Any], where: str) -> Metric | None:
    """The metric that a `python` entry describes, if its function is such a `measure`."""
    own = getattr(as_given(given_function(str(spec.get("call")))), "__self__", None)
    return validate(Subclassed, {"name": own.name} | spec | {"own": own}, where) if isinstance(own, Metric) else None
