"""Just enough HTTP/1.1. `http.server` costs several times the CPU, which a benchmark would count."""

import socket
import socketserver
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str  # as sent: a whole address if the mock is taken for a proxy
    path: str
    query: dict
    headers: dict  # by names in lower case
    status: int = 0
    sent: int = 0  # bytes of the body


@dataclass
class Reply:
    status: int
    headers: dict
    size: int  # that it claims: if the pieces have less, the connection ends
    pieces: Iterable

    @classmethod
    def of(cls, status, text, kind):
        data = text.encode()
        return cls(status, {"Content-Type": kind}, len(data), [data])


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.open.add(self.connection)
        self.server.connections += 1
        with suppress(ConnectionError):
            while (line := self.rfile.readline().decode("latin-1")) and self._serve(line):
                pass
        self.server.open.discard(self.connection)

    def _serve(self, line):
        method, target, _ = line.split()
        headers, address = {}, urlsplit(target)
        while header := self.rfile.readline().decode("latin-1").strip():
            name, _, value = header.partition(":")
            headers[name.lower()] = value.strip()
        request = Request(method, target, unquote(address.path), dict(parse_qsl(address.query)), headers)
        reply = self.server.answer(request)
        if not reply:
            return False
        request.status = reply.status
        lines = [
            f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}",
            f"Content-Length: {reply.size}",
        ]
        lines += [f"{name}: {value}" for name, value in reply.headers.items()]
        waiting = bytearray("\r\n".join([*lines, "", ""]).encode())
        for piece in () if method == "HEAD" else reply.pieces:
            waiting += piece
            request.sent += len(piece)
            if len(waiting) > 65536:
                self.connection.sendall(waiting)
                waiting.clear()
        self.connection.sendall(waiting)
        return (method == "HEAD" or request.sent == reply.size) and headers.get("connection") != "close"


class Listener(socketserver.ThreadingTCPServer):
    """`answer(request)` gives a reply, or None to hang up."""

    daemon_threads, request_queue_size = True, 512

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.answer, self.open, self.connections = answer, set(), 0

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
