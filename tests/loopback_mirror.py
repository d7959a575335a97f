"""Mirrors on loopback: of wheels, as a simple index, and of the Pythons that uv downloads."""

import hashlib
import http.server
import io
import json
import platform
import re
import subprocess
import sys
import sysconfig
import tarfile
import threading
import zipfile
from pathlib import Path


def wheel(name, version, files, tag="py3-none-any"):
    """Its file name and bytes."""
    info = f"{name.replace('-', '_')}-{version}"
    files = files | {
        f"{info}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = f"{info}.dist-info/RECORD"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, text in (files | {record: "".join(f"{path},,\n" for path in [*files, record])}).items():
            archive.writestr(path, text)
    return f"{info}-{tag}.whl", content.getvalue()


def _packed_python():
    """The Python that runs the tests, packed as python-build-standalone packs its own."""
    prefix, library = Path(sys.base_prefix), Path(sysconfig.get_path("stdlib"))
    program = prefix / "bin" / library.name
    linked = subprocess.run(["ldd", program, *library.glob("lib-dynload/*")], capture_output=True, text=True)
    libraries = {Path(path) for path in re.findall(rf"=> ({re.escape(str(prefix))}/\S+)", linked.stdout)}
    left_out = {"site-packages", "test", "__pycache__", "idlelib", "tkinter", "ensurepip"}

    def kept(member):
        path = Path(member.name)
        return None if path.name in left_out or path.suffix == ".a" else member

    with tarfile.open(
        fileobj=(content := io.BytesIO()), mode="w:gz", compresslevel=0, dereference=True
    ) as tar:
        tar.add(program, f"python/bin/{library.name}")
        tar.add(library, f"python/lib/{library.name}", filter=kept)
        for name, path in {path.name: path for path in libraries}.items():
            tar.add(path, f"python/lib/{name}")
    return content.getvalue()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, self.path.replace("%2B", "+")
        self.server.asked.append(path)
        content = files.get(path.removeprefix("/files/"))
        if project := re.fullmatch(r"/simple/(.+)/", path):
            names = [name for name in files if name.startswith(f"{project[1].replace('-', '_')}-")]
            content = "".join(f'<a href="../../files/{name}">{name}</a>' for name in names).encode() or None
        if content is None or self.headers["Authorization"] != self.server.login:
            self.send_error(404 if content is None else 401)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if project else "application/octet-stream")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_HEAD(self):
        self.send_error(405)

    def log_message(self, *_):
        pass


class Mirror(http.server.ThreadingHTTPServer):
    login = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.asked, self.url = {}, [], f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def offer_python(self):
        """Gives the variables that send uv here for it."""
        self.files["python.tar.gz"], (major, minor, patch) = _packed_python(), sys.version_info[:3]
        facts = {
            "name": "cpython",
            "os": "linux",
            "libc": "gnu",
            "major": major,
            "minor": minor,
            "patch": patch,
        }
        facts |= {"arch": {"family": platform.machine(), "variant": None}, "prerelease": "", "variant": None}
        facts |= {"url": f"{self.url}/files/python.tar.gz"}
        facts |= {"sha256": hashlib.sha256(self.files["python.tar.gz"]).hexdigest()}
        self.files["pythons.json"] = json.dumps({"ours": facts}).encode()
        return {"UV_PYTHON_DOWNLOADS_JSON_URL": f"{self.url}/files/pythons.json"}
