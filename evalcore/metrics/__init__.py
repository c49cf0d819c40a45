"""Metrics score a finished transcript and remember nothing."""
