"""Triples into sentences, and sentences into vectors."""

import os

# Otherwise transformers asks a web service to convert a model that has only pickled weights.
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# Otherwise the hub's client describes this machine's libraries in each request.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
