"""The calls that a run would make, and roughly what they would cost."""

from collections import Counter

from evalcore.engine.preflight import Checked
from evalcore.llm.prices import CHARACTERS_PER_TOKEN
from evalcore.metrics.row_checks import judge_calls_for
from evalcore.schema.base import Record
from evalcore.schema.gate import GateSpec
from evalcore.schema.result import Role
from evalcore.schema.run import Run

REPLY_TOKENS = 200
INSTRUCTION_TOKENS = 400


class Estimate(Record):
    """An upper bound on calls, without retries and cache hits, and their cost at assumed lengths."""

    plan: str
    dataset_version: str
    rows: int
    calls: dict[Role, int]
    """With the most that the gate could add, like the costs."""
    gate_calls: int = 0
    """The part of `calls` that only the gate's re-asks would make. An unchanged agent takes a small part of it."""
    gate_cost_usd: float | None = 0.0
    cost_usd: float | None
    """None when a price is unknown. An agent's own cost is left out."""
    cost_by_role: dict[Role, float | None]
    unpriced: list[str]
    notes: list[str]


def estimate(run: Run, checked: Checked) -> Estimate:
    """Counts the calls of every chosen case."""
    assembly, plan = checked.assembly, checked.assembly.plan
    calls, tokens, dearest = Counter[Role](), Counter[Role](), Counter[Role]()
    if first := 0 if assembly.options.rescore_of else assembly.driver.calls_to_prepare:
        calls["target"], tokens["target"] = first, first * INSTRUCTION_TOKENS
    for case in checked.cases():
        planned = Counter(assembly.driver.most_calls(case))
        said = len(case.model_dump_json(exclude_defaults=True)) // CHARACTERS_PER_TOKEN
        replies = planned["target"] * REPLY_TOKENS
        planned["judge"] += sum(judge_calls_for(metric, case) for metric in assembly.metrics if metric.applies_to(case))
        planned["target"] *= assembly.target.most_calls_per_reply(case)
        dearest |= planned
        for role, count in planned.items():
            calls[role] += count * plan.repeats
            # On average, a turn is sent half of the conversation; the judge reads all of it.
            read = replies if role == "judge" else (replies - REPLY_TOKENS) // 2
            tokens[role] += count * plan.repeats * (INSTRUCTION_TOKENS + said + read)
    models = {"model": assembly.model, "judge": assembly.judge and assembly.judge.chat}
    reasks = _most_reasks(run, plan.gate, len(checked.positions)) * plan.repeats
    extra = Counter({role: count * reasks for role, count in dearest.items()})
    costs: dict[Role, float | None] = {}
    gate_cost = 0.0
    for role, count in (+calls).items():
        chat = models.get(role)
        each = (chat.pricing.cost if chat else assembly.target.estimate_usd)(tokens[role] // count, REPLY_TOKENS)
        costs[role] = None if each is None else each * (count + extra[role])
        gate_cost += (each or 0) * extra[role]
    return Estimate(
        plan=plan.name,
        dataset_version=checked.dataset.id,
        rows=len(checked.positions) * plan.repeats,
        calls=dict(calls + extra),
        gate_calls=extra.total(),
        gate_cost_usd=None if reasks and None in costs.values() else gate_cost,
        cost_usd=None if None in costs.values() else sum(filter(None, costs.values())),
        cost_by_role=costs,
        unpriced=assembly.unpriced(),
        notes=checked.notes,
    )


def _most_reasks(run: Run, gate: GateSpec, cases: int) -> int:
    """If every row must pass and none may err, a failure ends the question and nothing is asked again."""
    may_fall_short = (
        run.details.asked_for_baseline or gate.min_pass_rate is not None or gate.metrics or gate.max_error_rate
    )
    if not (run.details.baseline and may_fall_short):
        return 0
    from evalcore.gate.regression import most_reasks

    return most_reasks(cases, gate.max_reasks)
