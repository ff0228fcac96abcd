"""The waitress web server."""

import gc
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any

import scipy.linalg  # noqa: F401  # else the first plot of a data set waits for it
import waitress
from django.conf import settings
from django.template.loader import get_template
from django.urls import get_resolver, reverse
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from analytics.io.limits import MAX_BYTES
from calibweb.server import dispatching, outages
from calibweb.wsgi import application

LARGEST_REQUEST = MAX_BYTES + 2**26  # the names of 100,000 files come on top of their content
TOO_LARGE = f"A request holds at most {MAX_BYTES / 2**30:g} GB. Send fewer files at once."


@dataclass
class Refusal:
    """An answer before Django sees the request, in the shape of the API's errors."""

    status: HTTPStatus
    code: str
    detail: str

    def to_response(self, ident: str | None) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"code": self.code, "detail": self.detail, "fields": {}}).encode()
        return f"{self.status} {self.status.phrase}", [("Content-Type", "application/json")], body


class Discard:
    def append(self, data: bytes) -> None:
        pass

    def close(self) -> None:
        pass

    def __len__(self) -> int:
        return 0


class Parser(HTTPRequestParser):
    """Refuses too large an upload by its length, and says so when the disk cannot hold one."""

    error: Any

    def received(self, data: bytes) -> int:
        consumed = self._spooled(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error = Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", TOO_LARGE)
            self.expect_continue = False  # or waitress would ask for the body all the same
        return consumed

    def _spooled(self, data: bytes) -> int:
        try:
            return int(super().received(data))
        except OSError as error:
            if not outages.disk_full(error) or self.chunked:
                raise
            with suppress(OSError):
                self.body_rcv.buf.close()
            self.body_rcv.buf = Discard()  # hear the client out
            self.error = Refusal(HTTPStatus.INSUFFICIENT_STORAGE, "disk_full", outages.DISK_FULL)
            return int(super().received(data))


class Channel(HTTPChannel):
    parser_class = Parser
    task_class = dispatching.ClosingTask


def _warm_up() -> None:
    """Import every view and compile every template now, and not in the first requests."""
    get_resolver().check()
    reverse("account_login")  # the first call indexes all the routes
    folder = settings.ASSETS_DIR / "templates"
    for path in folder.rglob("*.html"):
        get_template(path.relative_to(folder).as_posix())
    gc.freeze()  # or every full collection in a large request would walk all of that again


def start(listener: socket.socket) -> None:
    """Answer on this socket, in the background, until the process ends."""
    _warm_up()
    behind_proxy: dict[str, Any] = {
        "url_scheme": "https",
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    server = waitress.create_server(
        application,
        sockets=[listener],
        _dispatcher=dispatching.ThreadsOnDemand(),
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=LARGEST_REQUEST,
        recv_bytes=2**18,
        ident=None,
        **(behind_proxy if settings.HTTPS else {}),
    )
    server.channel_class = Channel
    server.handle_accept = partial(dispatching.accept_in_turn, server)
    threading.Thread(target=server.run, daemon=True).start()
