"""Adds a run's rows up into its summary."""

from array import array
from collections import defaultdict

from evalcore.analysis.causes import CauseTally
from evalcore.analysis.findings import FindingsTally
from evalcore.analysis.intervals import pass_rate_interval
from evalcore.schema.plan import Plan
from evalcore.schema.result import Role, RowResult
from evalcore.schema.run import MetricSummary, RoleUsage, Run, Summary

MOST_NAMES = 10
_ONLY_THE_TRIGGERS = "The commit is only the trigger's: the agent reported no version, so it may be running other code."


class Tally:
    """Takes rows one at a time, in dataset order, and keeps none of them."""

    def __init__(self, run: Run, plan: Plan) -> None:
        self._run, self._plan = run, plan
        # A Counter takes twice as long to add to, and these change many times a row.
        self._counts = defaultdict[str, int](int)
        self._scores = defaultdict[tuple[str, str], int](int)
        self._sums: dict[str, float] = defaultdict(float)
        self._usage = defaultdict[Role, dict[str, int]](lambda: defaultdict(int))
        self._costs: dict[Role, float | None] = {}
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._by_case: dict[int, tuple[int, int]] = {}
        self._latencies = array("d")
        self._agent_cost: float | None = 0.0
        self._causes = CauseTally(run.details.repeats)
        self._findings = FindingsTally() if plan.mode.startswith("redteam") else None

    def add(self, row: RowResult) -> None:
        """Counts a row. A re-ask counts for what it cost and nothing else."""
        self._add_usage(row)
        if row.attempt or row.status == "pending":
            return
        if row.replied and self._agent_cost is not None:
            self._agent_cost = None if (cost := row.target_cost_usd) is None else self._agent_cost + cost
        if self._findings:
            self._findings.add(row)
        if row.status != "pass":
            self._causes.add(row)
        self._counts[row.status] += 1
        if row.has_errors:
            self._counts["with_errors"] += 1
        else:
            passed, scored = self._by_case.get(row.position, (0, 0))
            self._by_case[row.position] = (passed + (row.status == "pass"), scored + 1)
        for name, score in row.scores.items():
            self._scores[name, score.status] += 1
            if score.cached:
                self._scores[name, "cached"] += 1
            self._sums[name] += score.score or 0
        for reply in row.transcript.replies if row.replied else ():
            if reply.latency_ms is not None:
                self._latencies.append(reply.latency_ms)
            if reply.version:
                self._note("agent", "versions", reply.version)

    def summary(self) -> Summary:
        """The figures so far, with a gate that is still to be decided."""
        # The metrics bring the HTTP client with them, which a comparison of finished runs has no use for.
        from evalcore.metrics.registry import meanings

        run, counts = self._run, self._counts
        scored = counts["pass"] + counts["fail"]
        rated = scored + counts["error"] - counts["with_errors"]
        meant = meanings(self._plan.metrics)
        costs = list(self._costs.values())
        versions = sorted(self._names["agent", "versions"])
        unconfirmed = run.details.options.trigger and run.details.options.git_commit and not versions
        return Summary(
            run_id=run.id,
            plan=run.plan_name,
            mode=self._plan.mode,
            passed=counts["pass"],
            failed=counts["fail"],
            errors=counts["error"],
            pending=run.total - scored - counts["error"],
            rows_with_errors=counts["with_errors"],
            retries=counts["retries"],
            pass_rate=counts["pass"] / rated if rated else None,
            ci95=pass_rate_interval(list(self._by_case.values())) if rated else None,
            cost_usd=None if None in costs else sum(filter(None, costs)),
            agent_cost_usd=self._agent_cost if scored else None,
            usage={role: self._role(role) for role in self._usage},
            latency_ms=self._percentiles(),
            metrics={name: self._metric(name, meant.get(name)) for name in run.details.metrics},
            causes=self._causes.causes(),
            findings=self._findings.summary() if self._findings else None,
            agent_versions=versions,
            notes=run.details.notes + [_ONLY_THE_TRIGGERS] * bool(unconfirmed),
            trigger=run.details.options.trigger,
            started_at=run.created_at,
            **run.details.model_dump(include={"judge_fingerprint", "limited_by", "settings", "warnings"}),
            **run.model_dump(include=Summary.model_fields.keys() & Run.model_fields.keys()),
        )

    def _add_usage(self, row: RowResult) -> None:
        self._counts["retries"] += row.retries
        for call in row.usage:
            used = self._usage[role := call.role]
            used["calls"] += 1
            used["input_tokens"] += call.input_tokens
            used["cached_tokens"] += call.cached_tokens
            used["output_tokens"] += call.output_tokens
            if call.reported:
                so_far = self._costs.get(role, 0.0)
                self._costs[role] = None if so_far is None or call.cost_usd is None else so_far + call.cost_usd
            if call.model:
                self._note(role, "models", call.model)
            for change in call.adapted or ():
                self._note(role, "adapted", change)

    def _note(self, owner: str, kind: str, name: str) -> None:
        if len(names := self._names[owner, kind]) < MOST_NAMES:
            names.add(name)

    def _role(self, role: Role) -> RoleUsage:
        return RoleUsage(
            cost_usd=self._costs.get(role),
            reported=role in self._costs,
            models=sorted(self._names[role, "models"]),
            adapted=sorted(self._names[role, "adapted"]),
            **self._usage[role],
        )

    def _metric(self, name: str, meaning: str | None) -> MetricSummary:
        passed, failed, errors, skipped, cached = (
            self._scores[name, status] for status in ("pass", "fail", "error", "skipped", "cached")
        )
        mean = self._sums[name] / (passed + failed) if passed + failed else None
        return MetricSummary(
            mean=mean, passed=passed, failed=failed, errors=errors, skipped=skipped, cached=cached, meaning=meaning
        )

    def _percentiles(self) -> dict[str, float]:
        ordered = sorted(self._latencies)
        return {f"p{p}": ordered[-(-len(ordered) * p // 100) - 1] for p in (50, 95, 99)} if ordered else {}
