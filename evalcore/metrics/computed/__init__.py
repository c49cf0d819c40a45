"""Computed metrics: one class in each file, which is named after its type."""
