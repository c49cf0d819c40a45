"""The example agent and its plans."""
