"""Prefect tasks: retry policy, progress and artifacts around the engine's stages."""

import os

QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
"""Turns Prefect's own traffic off. Prefect reads these when it is imported."""

for _name, _value in QUIET.items():
    os.environ.setdefault(_name, _value)
