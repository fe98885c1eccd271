"""Prefect flows, their deployments, and the server that runs them."""

import os

# Prefect reads these when it is imported, and every process that relgrid starts inherits them.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
