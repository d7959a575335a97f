"""The engine: runs in its own process and never imports qgis or Qt."""

import os

# Otherwise onnxruntime reports to Microsoft, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
