"""First use on a bare QGIS, with a real installation."""

import http.server
import threading

from driving import finish, wait_until
from looking import module, qgis_proxy
from qgis.core import QgsApplication


class RefusingProxy(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.logins.append(self.headers["Proxy-Authorization"])
        self.send_error(403)

    def log_message(self, *_):
        pass


def test_a_bug_in_the_installer_is_a_failure_with_details(panel, monkeypatch):
    def install(self, *, train):
        raise KeyError("wheel")

    def listen(message, *_):
        logged.append(message)

    logged = []
    monkeypatch.delenv("SOILCAST_PYTHON")
    monkeypatch.setattr(module("plugin.runtime.environment").Installer, "install", install)
    QgsApplication.messageLog().messageReceived.connect(listen)
    panel.choose("setup")
    panel.setup.install.click()
    finish(panel)
    QgsApplication.messageLog().messageReceived.disconnect(listen)
    assert panel.status.text().startswith("The installation failed: KeyError: 'wheel'.")
    assert any("Traceback" in message and "in install" in message for message in logged)


def test_cancel_then_a_refusing_proxy_then_success(panel, project, monkeypatch):
    monkeypatch.delenv("SOILCAST_PYTHON")
    panel.sample_button.click()
    assert panel.setup.install.isVisible()
    panel.setup.install.click()
    wait_until(lambda: panel.progress.value() >= 5 or panel.work is None)
    panel.cancel_button.click()
    finish(panel, 5)
    assert "Cancelled" in panel.status.text()

    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), RefusingProxy)
    proxy.logins = []
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    with monkeypatch.context() as patch, qgis_proxy(proxy.server_port):
        patch.setenv("PIP_RETRIES", "1")
        try:
            panel.setup.install.click()
            finish(panel)
        finally:
            proxy.shutdown()
            proxy.server_close()
    assert "Basic YW5uOnBAc3M=" in proxy.logins
    assert "proxy refused" in panel.status.text()

    panel.setup.install.click()
    finish(panel, 1200)
    assert panel.status.text() == "The engine is ready."
    panel.sample_button.click()
    finish(panel)
    assert len(project.mapLayers()) == 4
