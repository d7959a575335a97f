"""First use on a bare QGIS, with a real installation."""

import http.server
import re
import threading
from functools import partial

from driving import finish, wait_until
from looking import module, qgis_proxy
from loopback_mirror import Mirror
from qgis.core import Qgis, QgsApplication
from qgis.PyQt.QtWidgets import QApplication


class RefusingProxy(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.logins.append(self.headers["Proxy-Authorization"])
        self.send_error(403)

    def log_message(self, *_):
        pass


def test_a_bug_in_the_installer_is_a_failure_with_details(panel, monkeypatch):
    def install(self, **_):
        raise KeyError("wheel")

    def listen(message, *_):
        logged.append(message)

    logged = []
    monkeypatch.delenv("SOILCAST_PYTHON")
    monkeypatch.setattr(module("plugin.runtime.installer").Installer, "engine", install)
    QgsApplication.messageLog().messageReceived.connect(listen)
    panel.choose("setup")
    panel.setup.install.click()
    finish(panel)
    QgsApplication.messageLog().messageReceived.disconnect(listen)
    assert panel.status.text().startswith("The installation failed: KeyError: 'wheel'.")
    assert any("Traceback" in message and "in install" in message for message in logged)
    panel.report_button.click()
    assert "KeyError: 'wheel'" in QApplication.clipboard().text()


def test_a_report_has_versions_and_the_failure_and_no_key_or_place(new_panel, monkeypatch):
    panel = new_panel
    assert not panel.report_button.isVisible()
    monkeypatch.setenv("OPEN_METEO_API_KEY", "sesame")
    panel.runs._run_algorithm("today", "today", {"POINT": "-93.517,42.031 [EPSG:4326]", "SOURCE": "api"})
    finish(panel)
    assert panel.report_button.isVisible()
    panel.report_button.click()
    report = QApplication.clipboard().text()
    for said in ("SoilCast 0.", f"QGIS {Qgis.version()}", "onnxruntime 1.", "NVIDIA card: ", "today --area"):
        assert said in report
    assert "soilcast: The Open-Meteo API cannot be" in report
    assert not re.search(r"sesame|93\.5|42\.0", report)


def test_the_page_says_what_this_computer_gets(panel, monkeypatch):
    monkeypatch.delenv("SOILCAST_PYTHON")
    page, runtime = module("ui.setup_page"), module("plugin.runtime.computer")
    monkeypatch.setattr(page, "this_target", lambda: runtime.TARGETS[-1])
    panel.choose("setup")
    size = module("plugin.runtime.lock").sizes(runtime.TARGETS[-1])["engine"]
    assert f"{size.download} MB to download and {size.disk} MB on disk" in panel.setup.state.text()
    monkeypatch.setattr(
        page.private_environment().__class__, "has", lambda self, part="engine": part == "engine"
    )
    panel.setup.refresh()
    assert "Intel processor" in panel.setup.training_state.text()
    assert not panel.setup.install_training.isVisible()
    monkeypatch.setattr(page, "this_target", lambda: runtime.TARGETS[2])
    for driver, is_offered in (("581.15", True), ("472.12", False)):
        monkeypatch.setattr(
            page, "_card", partial(module("plugin.runtime.gpu").Card, "RTX 3060", "8.6", driver)
        )
        panel.setup.refresh()
        assert "Forecasts use the processor" in panel.setup.gpu_state.text()
        assert panel.setup.gpu.isVisible() == is_offered


def test_cancel_then_a_refusing_proxy_then_success_with_no_python(panel, project, monkeypatch):
    monkeypatch.delenv("SOILCAST_PYTHON")
    monkeypatch.setattr(module("plugin.runtime.interpreter"), "candidates", lambda *_: [])
    panel.sample_button.click()
    assert panel.setup.install.isVisible()

    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), RefusingProxy)
    proxy.logins = []
    threading.Thread(target=proxy.serve_forever, daemon=True).start()

    with Mirror() as mirror:
        for name, value in mirror.offer_python().items():
            monkeypatch.setenv(name, value)
        panel.setup.install.click()
        wait_until(lambda: panel.progress.value() >= 5 or panel.work is None)
        panel.cancel_button.click()
        finish(panel, 5)
        assert "Cancelled" in panel.status.text()
        assert "/files/python.tar.gz" in mirror.asked
    with monkeypatch.context() as patch, proxy, qgis_proxy(proxy.server_port):
        patch.delenv("UV_CACHE_DIR", raising=False)
        patch.setenv("UV_HTTP_RETRIES", "0")
        panel.setup.install.click()
        finish(panel)
        proxy.shutdown()
    assert "proxy refused" in panel.status.text()
    assert "Basic YW5uOnBAc3M=" in proxy.logins

    panel.setup.install.click()
    finish(panel, 1200)
    assert panel.status.text() == "The engine is ready."
    panel.sample_button.click()
    finish(panel)
    assert len(project.mapLayers()) == 4
