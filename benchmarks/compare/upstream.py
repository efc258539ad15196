"""The outside world of a case: a server on loopback that records what workflows send it."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from benchmarks.compare import chat_model
from benchmarks.compare.bodies import decode, encode
from benchmarks.compare.client import Json

_RECORDED_HEADERS = ("authorization", "content-type", "cookie")


class Upstream(ThreadingHTTPServer):
    """A route gives its replies in order, and then the last again. Other paths echo the request."""

    request_queue_size = 256  # n8n opens a connection for every item at once.

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes: dict[str, list[Json]] = {}
        self.requests: list[Json] = []
        self.captured: dict[str, str] = {}
        """URLs that workflows posted to /capture/NAME, for a case's later steps."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def reply_to(self, request: Json) -> Json:
        path = request["path"]
        if path.startswith("/capture/"):
            self.captured[path.removeprefix("/capture/")] = request["body"]["url"]
            return {"json": {"captured": True}}
        self.requests.append(request)
        if path == chat_model.PATH:
            return chat_model.reply_to(request["body"])
        replies = self.routes.get(path, [{"json": request}])
        return replies.pop(0) if len(replies) > 1 else replies[0]

    def handle_error(self, *_: Any) -> None:
        """A client that hangs up early, as after a time-out, is not an error."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Upstream

    def answer(self) -> None:
        reply = self.server.reply_to(self._request())
        if "delay" in reply:
            time.sleep(reply["delay"])
        body, headers = encode(reply)
        self.send_response(reply.get("status", 200))
        for name, value in (headers | {"content-length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = answer  # noqa: N815

    def log_message(self, *_: Any, **__: Any) -> None:
        pass

    def _request(self) -> Json:
        url, body = urlsplit(self.path), self._body()
        headers = {
            name.lower(): value
            for name, value in self.headers.items()
            if name.lower() in _RECORDED_HEADERS or name.lower().startswith("x-case")
        }
        content_type = headers.pop("content-type", "")
        if body:
            headers["content-type"] = content_type.partition(";")[0]
        return {
            "method": self.command,
            "path": url.path,
            "query": parse_qs(url.query, keep_blank_values=True),
            "headers": headers,
            "body": decode(body, content_type),
        }

    def _body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)
