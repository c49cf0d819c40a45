"""Prefect flows: order and fan-out."""

import evalcore.tasks  # noqa: F401  (turns Prefect's telemetry off before Prefect is imported)
