"""The installer's own steps, with nothing downloaded."""

from pathlib import Path

import pytest
from PyQt6.QtWidgets import QApplication
from soilcast.plugin.runtime import installer, settings
from soilcast.plugin.runtime.child import Exit


@pytest.fixture
def bare_panel(panel, monkeypatch):
    monkeypatch.delenv("SOILCAST_PYTHON")
    monkeypatch.setattr(installer, "get_uv", lambda *_: Path("uv"))
    panel.sample_button.click()
    assert panel.setup.install.isVisible()
    assert "MB to download" in panel.setup.state.text()
    return panel


def test_the_button_installs(bare_panel, wait_until, monkeypatch):
    def run_child(command, *_):
        python = settings.private_environment().python
        python.parent.mkdir(parents=True, exist_ok=True)
        python.touch()
        (python.parents[1] / "pyvenv.cfg").write_text(f"home = {python.parent}")
        return Exit(0, [])

    monkeypatch.setattr(installer, "run_child", run_child)
    bare_panel.setup.install.click()
    wait_until(lambda: bare_panel.work is None)
    assert bare_panel.status.text() == "The engine is ready."
    assert settings.engine_python() == settings.private_environment().python


def test_a_failure_can_be_reported(bare_panel, wait_until, monkeypatch):
    monkeypatch.setattr(installer, "run_child", lambda *_: Exit(1, ["No space left on device"]))
    bare_panel.setup.install.click()
    wait_until(lambda: bare_panel.work is None)
    bare_panel.report_button.click()
    report = QApplication.clipboard().text()
    assert all(part in report for part in ("Qt 6", "Python 3.9", "No space left on device"))
