"""Triples into sentences, and sentences into vectors."""

import os

# Otherwise the hub's client describes this machine's libraries in each request.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
