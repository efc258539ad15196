"""Calls the real handlers as Lambda does: one invocation at a time in each warm environment."""

import importlib
import json
import logging
import math
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import Thread
from typing import Any

from engine.ports import Clock
from engine.services import Services, Unfinished
from engine.workflow.hooks import ReplyStream
from infra.local.clients import Call, Params, Reply, ShortCircuitedClient, ValidatingClient
from infra.local.cloud import Cloud
from infra.local.template import Function

MAX_PAYLOAD_BYTES = 6 * 1024 * 1024

Connect = Callable[[dict[str, str], Callable[[str], Any]], Services]

log = logging.getLogger(__name__)


class Crash(BaseException):
    """Ends an invocation as a kill does. Nothing that it tries afterwards reaches AWS."""


class InvocationFailed(Exception):
    """The handler raised an error, crashed or ran out of time."""


def payload_size(payload: object) -> int:
    return len(json.dumps(payload, ensure_ascii=False).encode(errors="replace"))


class Environment:
    """One warm copy of a function, with its own clients and caches."""

    def __init__(self, function: Function, cloud: Cloud, clock: Clock, connect: Connect) -> None:
        self.function = function
        self.deadline = math.inf
        self.crashed = False
        self._cloud = cloud
        self._clock = clock
        self.lingering: list[Unfinished] = []
        """Work that goes on after the handler has returned."""
        self.services = connect(function.environment, self.client)
        self.services.outlive_reply = self.lingering.append

    def client(self, service: str) -> Any:
        kind = ValidatingClient if self._cloud.validates else ShortCircuitedClient
        return kind(service, partial(self._call, service))

    def seconds_left(self) -> float:
        return self.deadline - self._clock.now().timestamp()

    def check_alive(self) -> None:
        if self.crashed:
            raise Crash("it was killed")
        if self.seconds_left() < 0:
            raise Crash(f"it ran for over {self.function.timeout} seconds")

    def _call(self, service: str, operation: str, params: Params) -> Reply:
        try:
            self.check_alive()
            return self._cloud.call(Call(self.function.name, service, operation, params))
        except Crash:
            self.crashed = True
            raise


@dataclass
class Context:
    """Lambda's context object, which here also carries the services to use."""

    services: Services
    function_name: str
    invoked_function_arn: str
    memory_limit_in_mb: int
    aws_request_id: str
    reply_stream: ReplyStream | None
    _environment: Environment

    def get_remaining_time_in_millis(self) -> int:
        return max(int(self._environment.seconds_left() * 1000), 0)


class Lambdas:
    def __init__(
        self, functions: dict[str, Function], cloud: Cloud, clock: Clock, connect: Connect
    ) -> None:
        self.on_error: Callable[[str, Exception], None] = _log_error
        """Is told of each error that escapes from a handler."""
        self._functions = functions
        self._clock = clock
        self._start = partial(Environment, cloud=cloud, clock=clock, connect=connect)
        self._idle: dict[str, list[Environment]] = defaultdict(list)
        self._closing: list[Thread] = []

    def outsider(self, name: str) -> Environment:
        """The functions' settings, with no deadline and another name on its calls."""
        return self._start(replace(next(iter(self._functions.values())), name=name))

    def restart(self) -> None:
        """Drop every warm environment, and with it all that the functions have cached."""
        self._idle = defaultdict(list)

    def settle(self) -> None:
        """Wait for the work that handlers have left running."""
        for closing in self._closing:
            closing.join()

    def invoke(self, name: str, event: object, stream: ReplyStream | None = None) -> Any:
        idle = self._idle[name]
        try:
            environment = idle.pop()
        except IndexError:
            environment = self._start(self._functions[name])
        try:
            return self._run(environment, event, stream)
        except Crash as crash:
            environment.crashed = True
            log.warning("The %s function was stopped: %s", name, crash)
            raise InvocationFailed(name) from crash
        except Exception as error:
            self.on_error(name, error)
            raise InvocationFailed(name) from error
        finally:
            if environment.lingering:
                closing = Thread(target=self._release, args=(environment, idle), daemon=True)
                closing.start()
                self._closing = [closing, *filter(Thread.is_alive, self._closing)]
            else:
                self._release(environment, idle)

    def _release(self, environment: Environment, idle: list[Environment]) -> None:
        while environment.lingering:
            environment.lingering.pop()()
        if not environment.crashed:
            idle.append(environment)

    def _run(self, environment: Environment, event: object, stream: ReplyStream | None) -> Any:
        function = environment.function
        module, _, attribute = function.handler.rpartition(".")
        handler = getattr(importlib.import_module(module), attribute)
        environment.deadline = self._clock.now().timestamp() + function.timeout
        context = Context(
            services=environment.services,
            function_name=function.arn.rpartition(":")[2],
            invoked_function_arn=function.arn,
            memory_limit_in_mb=function.memory,
            aws_request_id=str(uuid.uuid4()),
            reply_stream=stream,
            _environment=environment,
        )
        result = handler(event, context)
        environment.check_alive()
        if payload_size(result) > MAX_PAYLOAD_BYTES:
            raise ValueError("The reply is over Lambda's limit of 6 MB.")
        return result


def _log_error(function: str, error: Exception) -> None:
    log.error("The %s function failed", function, exc_info=error)
