"""Going on after the handler has returned.

Lambda freezes a process once its handler has returned and every extension has asked for the next
event. So we register as an extension, and ask only when our remaining work is done.
"""

import json
import os
import queue
import threading
from http.client import HTTPConnection

from engine.services import Services, Unfinished

_API = "/2020-01-01/extension"


class AfterReply:
    def __init__(self, runtime_api: str | None = None) -> None:
        """Must be made while the function's module is imported. Does nothing outside Lambda."""
        self._remaining: queue.SimpleQueue[list[Unfinished]] | None = None
        if address := runtime_api or os.environ.get("AWS_LAMBDA_RUNTIME_API"):
            self._remaining = queue.SimpleQueue()
            connection = HTTPConnection(address)
            events = json.dumps({"events": ["INVOKE"]})
            connection.request(
                "POST", f"{_API}/register", events, {"Lambda-Extension-Name": "waittill"}
            )
            reply = connection.getresponse()
            reply.read()
            identity = {"Lambda-Extension-Identifier": reply.headers["Lambda-Extension-Identifier"]}
            arguments = (connection, identity, self._remaining)
            threading.Thread(target=_follow_invocations, args=arguments, daemon=True).start()

    def end_invocation(self, unfinished: list[Unfinished]) -> None:
        """Must follow every invocation. The process stays awake for the work in the list."""
        if self._remaining:
            self._remaining.put(unfinished)

    def serve(self, services: Services, unfinished: list[Unfinished]) -> None:
        """Have an invocation's own services put what outlives the reply in the list."""
        if self._remaining:
            services.outlive_reply = unfinished.append


def _follow_invocations(
    connection: HTTPConnection,
    identity: dict[str, str],
    remaining: queue.SimpleQueue[list[Unfinished]],
) -> None:
    while True:
        connection.request("GET", f"{_API}/event/next", headers=identity)
        connection.getresponse().read()
        for wait in remaining.get():
            wait()
