"""What jobs need of training before they import it."""

import importlib.util
import re

from ...common.errors import InputError


def require_training_extra() -> None:
    if not all(importlib.util.find_spec(name) for name in ("torch", "onnx", "xgboost", "sklearn")):
        raise InputError(
            "Training needs the training extra. Install it on the panel's Set-up page, "
            "or with `pip install '.[train]'` in SoilCast's folder."
        )


def model_file(title: str) -> str:
    return (re.sub(r"\W+", "-", title).strip("-").lower()[:80] or "model") + ".onnx"
