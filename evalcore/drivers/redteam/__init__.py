"""Attacks on a team's own agent, and the evidence that decides them."""
