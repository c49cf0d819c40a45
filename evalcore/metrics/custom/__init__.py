"""Metrics whose meaning the user supplies: one class in each file, which is named after its type."""
