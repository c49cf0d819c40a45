"""The figures that docs/gate.md gives, and that the simulation decides as a real run does."""

import pytest

import evalcore
from benchmarks.gate_simulation import gate_answer, one_row_breaks, simulate, ten_points_lower, unchanged
from evalcore.schema.gate import GateSpec
from tests.gate.support import cases
from tests.support.tools import write_plan


@pytest.mark.parametrize(("rows", "flaky"), [(50, 5), pytest.param(500, 50, marks=pytest.mark.slow)])
def test_an_unchanged_agent_rarely_fails(rows, flaky):
    figures = simulate(rows, flaky, unchanged)

    assert figures["gate_fails"] <= 0.05
    assert figures["pass_rate_fell"] > 0.3


def test_one_broken_row_is_caught():
    assert simulate(50, 5, one_row_breaks)["gate_fails"] >= 0.95


def test_a_broad_decline_is_caught():
    assert simulate(500, 50, ten_points_lower)["gate_fails"] >= 0.9


@pytest.mark.parametrize("scripts", [{"c1": "--+", "c2": "-+"}, {"c1": "-", "c2": "---+"}])
def test_the_simulation_gives_the_answer_of_a_real_run(agent, scripts):
    plan = write_plan(cases(6), target=agent.target)
    agent.follow(c0="-")
    base = evalcore.run(plan)
    agent.follow(**scripts)
    real = evalcore.run(plan, baseline=base.run_id).gate

    signs = [iter(scripts.get(f"c{n}", "+").ljust(99, "-")) for n in range(6)]

    def ask(position):
        return next(signs[position]) == "+"

    simulated = gate_answer([n != 0 for n in range(6)], [ask(n) for n in range(6)], ask, GateSpec())

    keys = {"passed", "reasks", "delta", "ci95", "p_value"}
    assert simulated.model_dump(include=keys) == real.model_dump(include=keys)
