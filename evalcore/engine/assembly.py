"""The target, driver, models and metrics of one run, built from its plan."""

import math
import os
from collections import Counter
from collections.abc import Collection
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Self

from evalcore.drivers import driver_for
from evalcore.drivers.base import Driver, DriverContext
from evalcore.metrics.base import Metric, MetricContext
from evalcore.metrics.registry import ROW_METRICS, build_metrics
from evalcore.net import workdir
from evalcore.net.http import Network
from evalcore.net.secrets import none_forgotten
from evalcore.net.variables import PlanVariables
from evalcore.net.window import Window
from evalcore.plans.restrictions import guard_for
from evalcore.plans.sources import PlanSource
from evalcore.schema.errors import UsageError
from evalcore.schema.http import HttpSpec
from evalcore.schema.options import RunOptions
from evalcore.schema.references import variables_in
from evalcore.schema.targets import AgentSpec, PythonSpec, RecordedSpec
from evalcore.store import attachments
from evalcore.store.saved import workspace_settings
from evalcore.targets import open_target
from evalcore.targets.base import Target, TargetContext

if TYPE_CHECKING:
    from evalcore.llm.chat import ChatModel
    from evalcore.metrics.judge import Judge


class Assembly:
    """Everything that a row needs. Making it checks the plan and calls nothing; enter it on the shared loop."""

    def __init__(self, source: PlanSource, options: RunOptions, run_id: str) -> None:
        self.plan = plan = source.plan
        self.options = options
        guard = guard_for(source)
        used = plan.model_dump(include={"judge", "model"} if options.rescore_of else {"target", "judge", "model"})
        _require_variables(variables_in([used, plan.model_dump(include={"metrics", "redteam"})]))
        # The web may name only the variables that an operator has declared as credentials.
        self._variables = PlanVariables(plan.model_dump(mode="json"), plan.variables, all_secret=source.restricted)
        self.credentials = {} if source.restricted else self._variables.by_marker()
        """What the markers in this plan's stored replies stand for."""
        self.network = network = Network(source.base_dir, guard)
        settings, attach = partial(workspace_settings, plan.workspace), partial(attachments.save, run_id)
        self.target = self._target(TargetContext(network, run_id, plan.workspace, settings, attach))
        self.model, self.judge = self._models() if plan.model or plan.judge else (None, None)
        self.driver = self._driver(DriverContext(self.model, self.judge, self.target.carries))
        self.context = MetricContext(network, self.judge, plan.target.type == "python", self.target.carries)
        self.metrics: list[Metric] = []
        self.judged_by_case: set[str] = set()
        """The metrics that ask the judge only for some cases. The checks before a run find them."""

    def choose_metrics(self, fields: Collection[str]) -> None:
        """Sets the metrics, some of which a dataset asks for by having certain fields."""
        # A metric's `model` is a connection, which resolves its own variables, and so may a `defined` one's be.
        specs = [
            {
                key: value if key in ("model", "defined") else self._variables.filled(value)
                for key, value in spec.items()
            }
            for spec in self.plan.metrics
        ]
        # Options for a check that only turns have are the driver's to apply.
        of_turns = {*ROW_METRICS}.difference(fields) if "turns" in fields else set()
        own = [metric for metric in build_metrics(specs, fields) if metric.type not in of_turns]
        self.metrics = own + self.driver.metrics()
        for name, count in Counter(metric.name for metric in self.metrics).items():
            if count > 1:
                raise UsageError(f"metrics: {count} are named `{name}`; give each a `name` of its own")
        for metric in self.metrics:
            if metric.judge_calls() and not self.judge:
                raise UsageError(f"judge: `{metric.name}` needs one; add judge: {{model: PROVIDER/MODEL}}")
            metric.open(self.context)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as opened:
            opened.enter_context(none_forgotten())
            if "python" in (self.plan.target.type, *(metric.type for metric in self.metrics)):
                opened.enter_context(workdir.pinned())
            opened.push_async_callback(self.network.close)
            await opened.enter_async_context(self.target)
            self._opened = opened.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    def settings(self) -> dict[str, str]:
        """What the environment resolved. A resume refuses a change in any of it."""
        models = {"model": self.model, "judge": self.judge and self.judge.chat}
        used = self.plan.model_dump(include={*models} if self.options.rescore_of else {"target", *models})
        addresses = {role: chat.address.pinned for role, chat in models.items() if chat}
        return self.target.settings() | addresses | self._variables.pinned(used)

    def unpriced(self) -> list[str]:
        """What the run would pay for without knowing the price."""
        parts = [self.target, self.model, self.judge and self.judge.chat, *self.metrics]
        return [name for part in parts if part for name in part.unpriced()]

    def cases_at_once(self, *, at_most: bool = False) -> int:
        """Enough cases to keep every endpoint busy, and few enough that replies do not pile up unjudged.

        That follows the endpoints' windows. `at_most` gives it for when they are at their widest.
        """

        def calls(window: Window) -> float:
            return window.most if at_most else window.size

        models = sum(
            calls(chat.endpoint.limiter.window) for chat in (self.model, self.judge and self.judge.chat) if chat
        )
        target = calls(self.target.window) if self.target.window else self.target.concurrency
        # A reply's cost is not known while it waits for its trace, so under a budget few may wait.
        waiting = 0 if self.options.budget_usd or self.plan.budget_usd else self.target.waiting_rows
        return math.ceil((2 * target + waiting + models + 8) / self.plan.repeats) + 1

    def _models(self) -> tuple[ChatModel | None, Judge | None]:
        from evalcore.llm.chat import ChatModel
        from evalcore.metrics.judge import Judge

        plan, network = self.plan, self.network
        return (
            ChatModel(plan.model, "model", network) if plan.model else None,
            Judge(plan.judge, network, workspace=plan.workspace, cache=self.options.cache) if plan.judge else None,
        )

    @property
    def _replays_traffic(self) -> bool:
        return bool(self.plan.traffic) and self.plan.target.type == "recorded"

    def _driver(self, context: DriverContext) -> Driver:
        if not self._replays_traffic:
            return driver_for(self.plan, context, self.network)
        from evalcore.monitors.replay import Replay

        return Replay(self.plan, context)

    def _target(self, context: TargetContext) -> Target:
        if not (self.options.rescore_of or self._replays_traffic):
            target = open_target(spec := self.plan.target, context)
            if isinstance(spec, HttpSpec | AgentSpec | PythonSpec) and spec.traces:
                from evalcore.traces.target import TracedTarget

                return TracedTarget(target, spec.traces, spec.price, is_local=spec.type == "python")
            return target
        # Stored replies can hold whatever the first target reported, and it must not be opened again.
        stored = open_target(RecordedSpec(type="recorded"), context)
        stored.carries |= {"turns", "latency", "cost", "audio", "steps"}
        return stored


def _require_variables(names: set[str]) -> None:
    if missing := sorted(name for name in names if not os.environ.get(name, "").strip()):
        raise UsageError(
            f"the plan uses environment variables that are not set: {', '.join(missing)}. "
            "Export them, or load them with --env-file"
        )
