import copy
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, SupportsFloat

from pydantic import Field, PrivateAttr

from evalcore.metrics.base import Measurement, Metric, MetricContext, NotApplicableError, Sample, Share
from evalcore.metrics.function_state import Snapshot
from evalcore.net.secrets import safe_excerpt, with_variables
from evalcore.schema.base import digest
from evalcore.schema.errors import EvalcoreError, UsageError
from evalcore.schema.references import NoCredentials
from evalcore.schema.transcript import openai_messages
from evalcore.targets.frameworks import as_data
from evalcore.targets.user_code import UserFunction, given_function
from evalcore.targets.user_threads import UserCodeError

_OFFERED = ("output", "input", "expected", "context", "retrieved", "tool_calls", "messages", "case")
_VERDICT_KEYS = ("pass", "pass_", "passed", "success")
_NOTICEABLE = 0.002
_BUSY_SHARE = 0.1


class Python(Metric):
    """Your function scores the reply."""

    call: str
    """The function, as `module:name`, importable from the plan's folder or the working folder."""
    arguments: Annotated[dict[str, Any], NoCredentials] = {}
    """Further arguments for it."""
    timeout: float = Field(60, gt=0, le=3600)
    """Seconds that a call may take."""
    threshold: Share = 0.5

    _function: UserFunction = PrivateAttr()
    _state: str | None = None
    _computes: bool = True
    """It may delay the replies that are being timed, until a call shows that it is quick or mostly waits."""

    def reads_server_files(self) -> bool:
        return True

    def open(self, context: MetricContext) -> None:
        self._function = UserFunction(self.call, context.network.base_dir, f"the metric `{self.name}`", self.timeout)
        self._state = given.state if isinstance(given := given_function(self.call), Snapshot) else None
        parameters = self._function.parameters
        for name in self.arguments.keys() - parameters.keys():
            raise UsageError(f"the metric `{self.name}`: `{self.call}` has no parameter `{name}`")
        for name, parameter in list(parameters.items())[1:]:
            by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if by_name and parameter.default is parameter.empty and name not in (*_OFFERED, *self.arguments):
                raise UsageError(
                    f"the metric `{self.name}`: nothing fills the parameter `{name}` of `{self.call}`; "
                    f"give it under `arguments`, or name it one of: {', '.join(_OFFERED)}"
                )

    def fingerprint(self) -> str:
        return self._fingerprint_with(self._state or self._function.code_hash())

    def is_unchanged_since(self, fingerprint: str) -> bool:
        # A command loads by its path the function that a program handed over.
        return super().is_unchanged_since(fingerprint) or fingerprint == self._fingerprint_with(
            Snapshot.of(self._function.function).state
        )

    def _fingerprint_with(self, code: str) -> str:
        return digest([super().fingerprint(), code])

    def is_given_the_case(self) -> bool:
        """Whether the function can read any of a row's columns."""
        return "case" in self._function.parameters

    def trace_needs(self) -> set[str]:
        named = self._function.parameters.keys()
        return ({"tool_calls", "arguments"} if named & {"tool_calls", "messages"} else set()) | (named & {"retrieved"})

    async def measure(self, sample: Sample) -> Measurement:
        case, transcript = sample.case, sample.transcript
        calls = [call.model_dump(exclude_none=True) for call in transcript.tool_calls]
        values: list[Any] = [sample.output, case.input, case.expected, case.context, transcript.retrieved, calls]
        values += [openai_messages(transcript.messages), case.flat()]
        # A copy, so that a function that changes its arguments cannot change the row.
        offered = copy.deepcopy(dict(zip(_OFFERED, values, strict=True))) | with_variables(self.arguments)
        return await self._measured(sample, partial(self._call, case.id, sample.output, offered))

    async def _measured(self, sample: Sample, call: Callable[[], Awaitable[Any]]) -> Measurement:
        shares_a_loop = self._function.is_async and sample.context.python_target
        apart = (self._computes or shares_a_loop) and not sample.recorded
        return _measurement(await (sample.meter.control.phases.scoring(call) if apart else call()))

    async def _call(self, case_id: str, first: object, offered: dict[str, Any]) -> Any:
        computed_before = time.process_time()
        try:
            result, seconds = await self._function(case_id, first, **offered)
        except UserCodeError as error:
            if isinstance(error.__cause__, NotApplicableError):
                raise error.__cause__ from None
            raise EvalcoreError(f"`{self.call}` {error}") from None
        self._computes = seconds > _NOTICEABLE and time.process_time() - computed_before > seconds * _BUSY_SHARE
        return result


def _measurement(result: Any) -> Measurement:
    if isinstance(result, Measurement):
        return result._replace(reason=str(result.reason), details=as_data(result.details))
    if isinstance(result, tuple) and len(result) == 2:
        result = {"score": result[0], "reason": result[1]}
    parts = dict(result) if isinstance(result, dict) else {"score": result}
    score, reason = parts.pop("score", None), str(parts.pop("reason", None) or "")
    if parts.get("skip"):
        raise NotApplicableError(reason or "the function skipped this row")
    parts = as_data(parts)
    if (passed := _verdict(parts)) is not None and score is None:
        score = passed
    if not isinstance(score, SupportsFloat):
        raise EvalcoreError(
            "the function must return a bool, a number from 0 to 1, (score, reason) or a dict with `score`, "
            f"not {safe_excerpt(repr(result), 80)}"
        )
    if passed is False and float(score):
        # A score at or above the threshold would pass.
        score, parts = 0, parts | {"score": float(score)}
    return Measurement(float(score), reason, parts or None)


def _verdict(parts: dict[str, Any]) -> bool | None:
    """What a function says itself of whether the reply passed. A number under `passed` is a count, and no verdict."""
    said = {key: parts[key] for key in _VERDICT_KEYS if key in parts}
    for key, value in said.items():
        if isinstance(value, str) or (key == "pass" and not isinstance(value, bool)):
            raise EvalcoreError(f"the function's `{key}` must be a bool, not {safe_excerpt(repr(value), 80)}")
    verdicts = [value for value in said.values() if isinstance(value, bool)]
    return all(verdicts) if verdicts else None
