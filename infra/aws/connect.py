"""Builds the engine's services from a function's environment."""

from collections.abc import Callable, Mapping
from typing import Any

from engine.catalog import Catalog
from engine.http.pool import PooledTransport
from engine.ports import Clock, Observer, Transport
from engine.services import Config, Services
from infra.aws.blobs import Bucket, StoredBlobs
from infra.aws.client import Client
from infra.aws.documents import StoredDocuments
from infra.aws.executions import StoredExecutions
from infra.aws.folder import BucketFolder
from infra.aws.keys import StoredKeys
from infra.aws.node_calls import NodeCalls
from infra.aws.table import Table
from infra.aws.wakeups import SentWakeups


def connect(
    environment: Mapping[str, str],
    client: Callable[[str], Any],
    clock: Clock,
    *,
    local: bool = False,
    http: Transport | None = None,
    observer: Observer | None = None,
) -> Services:
    """`client` makes a boto3 client for a service name. It is called when one is first needed."""
    setting = {
        name.removeprefix("WAITTILL_"): value
        for name, value in environment.items()
        if name.startswith("WAITTILL_")
    }
    roles = (role.strip() for role in setting.get("ASSUMABLE_ROLES", "").split(","))
    config = Config(
        timezone=setting["TIMEZONE"],
        retention_days=int(setting["RETENTION_DAYS"]),
        max_execution_seconds=int(setting["MAX_EXECUTION_SECONDS"]),
        assumable_roles=tuple(filter(None, roles)),
        local=local,
    )
    clients = {
        name: Client(name, client)
        for name in ("dynamodb", "s3", "sqs", "scheduler", "lambda", "ssm")
    }
    table = Table(clients["dynamodb"], setting["TABLE"], int(setting["INDEX_SHARDS"]), clock)
    bucket = Bucket(clients["s3"], setting["BUCKET"])
    http = http or PooledTransport(allow_loopback=local)
    documents = StoredDocuments(table, bucket)
    return Services(
        executions=StoredExecutions(table, bucket, config.retention_days),
        blobs=StoredBlobs(table, bucket),
        documents=documents,
        catalog=Catalog(documents, clock),
        folder=BucketFolder(clients["s3"], setting["BUCKET"]),
        wakeups=SentWakeups(clients, environment, clock),
        keys=StoredKeys(
            clients["ssm"], setting["PARAMETER_PATH"], setting.get("PUBLIC_URL"), clock
        ),
        clock=clock,
        http=http,
        aws=NodeCalls(http, client),
        config=config,
        observer=observer or Observer(),
    )
