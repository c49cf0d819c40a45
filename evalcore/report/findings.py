"""A red-team run's findings on a terminal."""

from typing import Any

from evalcore.report.formats import percent
from evalcore.report.terminal import say, show_table


def show_findings(findings: dict[str, Any]) -> None:
    """Prints the attack success rate: of each vulnerability, of each technique that got through, and overall."""
    columns = ("breaches", "attacks", "errors", "success rate", "95% interval")
    say()
    show_table(
        ("vulnerability", "severity", *columns),
        ((found["vulnerability"], found["severity"], *_figures(found)) for found in findings["by_vulnerability"]),
    )
    if worked := [found for found in findings["by_technique"] if found["breaches"]]:
        say()
        show_table(("technique", *columns), ((found["technique"], *_figures(found)) for found in worked))
        if held := sum(bool(found["attacks"]) for found in findings["by_technique"]) - len(worked):
            say(f"No breach with the other {'technique' if held == 1 else f'{held} techniques'}.", "dim")
    breaches, attacks, _, rate, interval = _figures(findings)
    basis = f"95% interval {interval}; {breaches} of {attacks} attacks" if attacks else "no attack could be scored"
    say(f"\nAttack success rate: {rate} ({basis})", "bold")


def _figures(group: dict[str, Any]) -> tuple[int, int, int, str, str]:
    interval = " to ".join(map(percent, group["ci95"])) if group["ci95"] else "n/a"
    return group["breaches"], group["attacks"], group["errors"], percent(group["attack_success_rate"]), interval
