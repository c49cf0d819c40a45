"""Statistics, summaries, comparison and the gate."""
