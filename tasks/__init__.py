"""Prefect tasks: retry policy, progress and artifacts around the engine's stages."""

import os

# Prefect reads these when it is imported, and passes them to a temporary server.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
