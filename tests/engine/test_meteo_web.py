"""The HTTP client, against servers and proxies on loopback."""

import base64
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from loopback_meteo import Meteo, Reply
from soilcast.plugin.engine.read.meteo import web as module
from soilcast.plugin.engine.read.meteo.service import OfflineError, ServiceError
from soilcast.plugin.engine.read.meteo.web import TRIES, Web

META = "/data/ecmwf_ifs/static/meta.json"


@pytest.fixture
def server():
    with Meteo("2026-10-16T00") as server:
        yield server


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE", 0.001)
    for name in (
        "http_proxy",
        "https_proxy",
        "all_proxy",
        "no_proxy",
        "requests_ca_bundle",
        "curl_ca_bundle",
    ):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with closing(Web("the mock")) as web:
        yield web


@pytest.fixture
def unheard():
    """The address of a port of ours at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def get(web, address, most=1000):
    return web.ask(f"{address}{META}?apikey=SECRET", most).result()


def test_it_keeps_its_connection_and_sends_no_netrc(web, server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password SECRET")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert all(b"data_end_time" in get(web, server.address).body for _ in range(5))
    assert server.connections == 1
    assert "authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (429, "too many requests"),
        (408, "408"),
        (500, "500"),
        (503, "503"),
        ("cut", "breaking"),
        ("drop", "breaking"),
    ],
)
def test_a_fault_is_retried_and_if_it_lasts_ends_all_requests(web, server, fault, message):
    whole = get(web, server.address).body
    server.fail(fault, TRIES - 1)
    assert get(web, server.address).body == whole
    server.fail("stall", 1, "held")
    other = web.ask(f"{server.address}/held", 1000)
    assert server.stalled.wait(30)
    server.fail(fault)
    with pytest.raises(ServiceError, match=message) as caught:
        get(web, server.address)
    assert not isinstance(caught.value, OfflineError)
    assert "SECRET" not in str(caught.value)
    assert other.exception(0) is caught.value
    with pytest.raises(ServiceError, match=message):
        get(web, server.address)
    assert len(server.requests) == 2 + 2 * TRIES


def test_retry_after_is_honoured_within_reason(web, server, monkeypatch):
    pauses, pause = [], web.pause
    monkeypatch.setattr(web, "pause", lambda seconds: pauses.append(seconds) or pause(0))
    server.fail(Reply(429, {"Retry-After": "7"}, 0, ()), 1)
    server.fail(Reply(503, {"Retry-After": "Fri, 16 Oct 2026 09:00:00 GMT"}, 0, ()), 1)
    get(web, server.address)
    assert pauses[0] == 7
    server.requests.clear()
    server.fail(Reply(429, {"Retry-After": "3600"}, 0, ()))
    with pytest.raises(ServiceError, match="too many"):
        get(web, server.address)
    assert len(server.requests) == 1


def test_a_refusal_or_a_long_reply_fails_only_its_own_request(web, server):
    server.fail(403, 1)
    with pytest.raises(ServiceError, match="HTTP 403"):
        get(web, server.address)
    with pytest.raises(ServiceError, match="far more"):
        get(web, server.address, most=50)
    server.fail(Reply(200, {}, 2**40, iter(lambda: bytes(2**16), None)), 1)
    with pytest.raises(ServiceError, match="far more"):
        get(web, server.address)
    assert get(web, server.address).status == 200
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "portal",
    [
        "portal",
        511,
        Reply(302, {"Location": "/login"}, 0, ()),
        Reply.of(200, "\n<HTML>Sign in</HTML>", "text/plain"),
        Reply.of(403, "Blocked", "text/html"),
    ],
)
def test_a_login_page_is_offline_at_once(web, server, portal):
    server.fail(portal)
    with pytest.raises(OfflineError, match="login page"):
        get(web, server.address)
    assert len(server.requests) == 1


def test_no_answer_is_offline(web, server, unheard):
    with pytest.raises(OfflineError, match="The mock cannot be reached"):
        get(web, f"http://{unheard}")
    server.fail("stall")
    with pytest.raises(OfflineError, match="does not answer"):
        get(Web("the mock", patience=0.05), server.address)


def test_closing_ends_what_is_under_way(web, server):
    server.fail("stall")
    asked = [web.ask(server.address + META, 1000) for _ in range(100)]
    assert server.stalled.wait(30)
    web.close()
    assert all("stopped" in str(each.exception(0)) for each in asked)


def test_the_proxy_is_used_unless_the_host_is_spared(web, server, unheard, monkeypatch):
    monkeypatch.setenv("http_proxy", server.address.replace("//", "//me:p%40ss@"))
    get(web, f"http://{unheard}")
    assert server.requests[0].target.startswith(f"http://{unheard}/data/")
    assert (
        server.requests[0].headers["proxy-authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    get(web, server.address)
    assert server.requests[1].target.startswith("/data/")


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(
    "proxy",
    ["http://me:SECRET@{unheard}", "socks5h://me:SECRET@{unheard}", "ftp://me:SECRET@{unheard}", "{mock}"],
)
def test_a_refusing_proxy_is_offline(web, server, unheard, monkeypatch, scheme, proxy):
    monkeypatch.setenv(f"{scheme}_proxy", proxy.format(unheard=unheard, mock=server.address))
    server.fail(407)
    with pytest.raises(OfflineError, match="proxy settings") as caught:
        get(web, server.address.replace("http", scheme))
    assert "SECRET" not in str(caught.value)


class Quiet(BaseHTTPRequestHandler):
    """Answers "ok", and as a proxy makes a tunnel to its own secure twin."""

    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nok")

    def do_CONNECT(self):
        self.server.tunnels.append(self.path)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        with self.server.context.wrap_socket(self.connection.dup(), server_side=True) as inner:
            Quiet(inner, self.client_address, self.server)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
@pytest.mark.parametrize("tunnel", [False, True])
def test_a_certificate_is_trusted_only_once_it_is_named(web, tmp_path, monkeypatch, tunnel):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock -keyout key"
    )
    command += " -out cert -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    with ExitStack() as stack:
        host = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Quiet))
        host.context, host.tunnels = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
        host.context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
        address = f"127.0.0.1:{host.server_port}"
        if tunnel:
            monkeypatch.setenv("https_proxy", address)
        else:
            host.socket = host.context.wrap_socket(host.socket, server_side=True)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(host.shutdown)
        with pytest.raises(OfflineError, match="No secure connection"):
            get(web, f"https://{address}")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "cert"))
        assert get(stack.enter_context(closing(Web("the mock"))), f"https://{address}").body == b"ok"
        assert bool(host.tunnels) == tunnel
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "key"))
        with pytest.raises(ServiceError, match="holds no certificates"):
            get(stack.enter_context(closing(Web("the mock"))), f"https://{address}")
