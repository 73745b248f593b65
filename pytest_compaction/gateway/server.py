"""Speak HTTP for a gateway on one connection, such as a sandbox's relay hands over."""

import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler

from pytest_compaction.gateway.protocols import Request, Response, StreamCut

MAX_REQUEST = 64 * 2**20
Handler = Callable[[Request], Response]


def serve(handle: Handler, connection: socket.socket) -> None:
    """Answer requests until the client hangs up. An exception from `handle` is raised from here."""

    class OneConnection(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self) -> None:
            length = self.headers.get("content-length", "0")
            if "transfer-encoding" in self.headers or not length.isdecimal():
                self.send_error(411)
                return
            if len(length) > 12 or int(length) > MAX_REQUEST:
                self.send_error(413)
                return
            headers = {name.lower(): value for name, value in self.headers.items()}
            response = handle(Request(self.command, self.path, headers, self.rfile.read(int(length))))
            with closing(response):
                self.send_response_only(response.status)
                for name, value in {**response.headers, "transfer-encoding": "chunked"}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    for chunk in filter(None, response.body):
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                    self.wfile.write(b"0\r\n\r\n")

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        def log_message(self, format: str, *args: object) -> None:
            pass

    # A stream that the API cut is cut for the client too, which then retries in its own way.
    with connection, suppress(ConnectionError, StreamCut):
        OneConnection(connection, ("", 0), None)  # type: ignore[arg-type]


class Loopback:
    """A port on this machine's loopback, for a client in this process. `answer` gets each connection."""

    def __init__(self, answer: Callable[[socket.socket], None]) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._connections: list[socket.socket] = []
        threading.Thread(target=self._accept, args=[answer], daemon=True).start()

    def _accept(self, answer: Callable[[socket.socket], None]) -> None:
        with suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._connections.append(connection)
                threading.Thread(target=answer, args=[connection], daemon=True).start()

    def close(self) -> None:
        for each in (self._listener, *self._connections):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()


class ConnectionServer:
    """Serves connections on other threads, and keeps the first failure for the trial's own to raise."""

    def __init__(self, handle: Handler) -> None:
        self.failure: Exception | None = None
        self._handle = handle

    def __call__(self, connection: socket.socket) -> None:
        # The copy keeps the connection open until a failure is noted, since the client may die of its end.
        with connection:
            try:
                serve(self._handle, connection.dup())
            except Exception as error:
                self.failure = self.failure or error
