"""Ragsite: ask your company's documents, and check every answer against its source."""

import os

# Libraries read these as they are imported, and child processes inherit them.
os.environ.update(
    DO_NOT_TRACK="true",
    SCARF_NO_ANALYTICS="true",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    UNSTRUCTURED_DISABLE_NOTICE="1",
)
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
