"""`waittill dev`: the local stack behind a web server, in real time."""

import hashlib
import json
import logging
import re
import secrets
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import terminal
from cli.api import Api, Json
from cli.errors import CliError
from cli.options import FilesOption, TimezoneOption
from cli.secrets_file import (
    CredentialsOption,
    VarOption,
    parse_variables,
    read_credentials,
    store_credentials,
    store_variables,
)

if TYPE_CHECKING:
    from infra.local.server import Server
    from infra.local.stack import LocalStack


def dev(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Workflow files or folders to publish and watch."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 picks a free one.")
    ] = 5678,
    api_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="The API key. By default a random one.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep everything here, so that it survives a restart."),
    ] = None,
    endpoint_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Keep everything in an AWS emulator on this machine."),
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A tunnel to the port: for links, and services to call."),
    ] = None,
    credentials: CredentialsOption = None,
    var: VarOption = None,
    files: FilesOption = None,
    timezone: TimezoneOption = "UTC",
) -> None:
    """Serve workflows, the API and the console on this machine, and reload on edits.

    A file that cannot be published is reported, and its last good version goes on serving.

    Examples:
      waittill dev examples/order-refund
      waittill dev workflows --data .waittill --credentials secrets.json
    """
    from cli import dev_triggers
    from cli.local import sender
    from engine.credentials.api_keys import ApiKeys
    from engine.data import room

    parameters = {"Timezone": timezone} | (
        {"PublicUrl": _address(public_url)} if public_url else {}
    )
    keeps_data, ready = bool(data or endpoint_url), threading.Event()
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        closing(_listen(port)) as server,
        _open_stack(server.url, data, files, endpoint_url, parameters) as stack,
        ExitStack() as at_the_end,
    ):
        key = api_key or secrets.token_urlsafe(24)
        # The last start's key ends here. On a shared emulator, each process has a key of its own.
        ApiKeys(stack.services).replace(key, f"dev at {server.url}" if endpoint_url else "dev")
        api = Api(server.url, key, sender(stack))
        _store_credentials(api, stack, read_credentials(credentials) if credentials else [])
        store_variables(api, parse_variables(var or []))
        server.start(dev_triggers.held_until(ready, stack))
        if data:
            dev_triggers.follow_address(api)
        if not keeps_data:
            at_the_end.callback(dev_triggers.remove_webhooks, api)
        serve: Callable[[], object] = threading.Event().wait
        if paths:
            from cli.reloading import Reloader

            reloader = Reloader(api, stack.services.documents, paths)
            reloader.publish()
            serve = reloader.follow_edits
        room.collect_garbage_seldom()
        stack.start()
        ready.set()
        _greet(server.url, None if api_key else key, keeps_data)
        serve()


def _store_credentials(api: Api, stack: "LocalStack", credentials: list[Json]) -> None:
    """Tokens that an earlier start stored may have been renewed since, and the file's are spent."""
    from engine.ports import documents

    def digest(credential: Json) -> str:
        return hashlib.sha256(json.dumps(credential, sort_keys=True).encode()).hexdigest()

    if not credentials:
        return
    store, place = stack.services.documents, ("dev", "oauth-credentials")
    found = store.get(*place)
    seen = set(found.value if found else ())
    store_credentials(api, [each for each in credentials if digest(each) in seen], replace=False)
    store_credentials(api, [each for each in credentials if digest(each) not in seen])
    with_tokens = [digest(each) for each in credentials if "oauthTokenData" in each["data"]]
    documents.update(store, *place, lambda _: with_tokens)


def _address(given: str) -> str:
    if not re.fullmatch(r"https?://[^/\s?#]+(/[^\s?#]*)?", given):
        raise CliError(f'--public-url "{given}" is not an address such as https://name.example')
    return given.rstrip("/")


def _listen(port: int) -> "Server":
    from infra.local.server import Server

    try:
        return Server(port)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise CliError(f"Cannot listen on port {port}: {reason}", "Try another --port.") from None


def _open_stack(
    url: str,
    data: Path | None,
    files: Path | None,
    endpoint_url: str | None,
    parameters: dict[str, str],
) -> "LocalStack":
    from cli.progress import Failures
    from infra.aws.clock import SystemClock
    from infra.local.disk import DataFolderError
    from infra.local.emulator import EmulatorError
    from infra.local.stack import LocalStack

    try:
        return LocalStack(
            SystemClock(),
            url=url,
            data=data,
            files=files,
            endpoint_url=endpoint_url,
            parameters=parameters,
            observer=Failures(url),
        )
    except (DataFolderError, EmulatorError) as error:
        raise CliError(str(error)) from None


def _greet(url: str, new_key: str | None, keeps_data: bool) -> None:
    """A key that the user gave is not printed."""
    terminal.say(("Console: ", "bold"), f"{url}/#/?key={new_key}" if new_key else f"{url}/")
    terminal.say(("For the other commands:", "bold"))
    terminal.say(f"  export WAITTILL_URL={url} WAITTILL_API_KEY={new_key or 'YOUR_KEY'}")
    if not keeps_data:
        terminal.say(("Executions are kept only until this stops. --data DIR keeps them.", "dim"))
