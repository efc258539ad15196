"""The services of one Lambda invocation."""

import os
from functools import cache
from typing import Protocol

import boto3
from botocore.config import Config

from engine.data import room
from engine.services import Services
from infra.aws.clock import SystemClock
from infra.aws.connect import connect
from infra.observability import CloudWatchObserver

room.collect_garbage_seldom()
if megabytes := os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE"):
    room.function_megabytes, room.has_function_to_itself = int(megabytes), True

# A call that hangs must fail well within a lease.
_CLIENTS = Config(
    connect_timeout=2,
    read_timeout=6,
    retries={"mode": "standard", "max_attempts": 4},
    parameter_validation=False,
    max_pool_connections=32,
    tcp_keepalive=True,
)
# SSM allows an account 40 reads a second, which a burst of cold starts can pass.
_SSM = _CLIENTS.merge(Config(retries={"mode": "standard", "max_attempts": 8}))


class LambdaContext(Protocol):
    @property
    def aws_request_id(self) -> str: ...

    def get_remaining_time_in_millis(self) -> int: ...


def services_for(context: LambdaContext) -> Services:
    """The local stack passes its own as `context.services`."""
    services: Services = getattr(context, "services", None) or _on_aws()
    return services.until(services.now_ms() + context.get_remaining_time_in_millis())


@cache
def _on_aws() -> Services:
    session = boto3.Session()
    return connect(
        os.environ,
        lambda name: session.client(name, config=_SSM if name == "ssm" else _CLIENTS),  # type: ignore[call-overload]
        SystemClock(),
        observer=CloudWatchObserver(os.environ),
    )
