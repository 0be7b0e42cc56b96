"""HTTP, by `http.client`, which follows no redirect and uses no proxy. Nothing is sent twice here."""

import json
import logging
import random
import socket
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from .errors import FleetbookError
from .grants import Grant
from .identity import Identity

log = logging.getLogger("fleetbook")
Record = TypeVar("Record")
LONGEST_REST_SECONDS = 5.0


class Transport:
    def __init__(self, identity: Identity, timeout: float) -> None:
        self.identity, self.timeout = identity, timeout

    def ask(
        self, method: str, path: str, body: object = None, *, grant: Grant | None = None, wait: float | None = 0
    ) -> dict[str, Any]:
        with self.open(method, path, body, grant=grant, wait=wait) as reply, reading():
            return json_object(reply.read())

    def open(self, method: str, path: str, body: object, *, grant: Grant | None, wait: float | None) -> HTTPResponse:
        """Returns a successful reply, unread. The server may take `wait` seconds more than usual, or any if None."""
        identity = self.identity.current()
        url, token = urlsplit(identity.url), grant.token if grant else identity.key
        headers = {"Connection": "close", "Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if grant and grant.traceparent:
            headers["traceparent"] = grant.traceparent
        content = None if body is None else encoded(body)
        connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc, timeout=self.timeout)
        with closing(connection):
            try:
                connection.connect()
            except OSError as error:
                raise FleetbookError(0, "unreachable", f"cannot reach {identity.url}: {error}") from error
            with reading():
                connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                connection.request(method, f"{url.path}/v1{path}", content, headers)
                connection.sock.settimeout(None if wait is None else self.timeout + wait)
                # The reply keeps the socket open, and is not closed with a connection that does not know of it.
                reply = HTTPResponse(connection.sock, method=method)
        try:
            with reading():
                reply.begin()
                if reply.status >= 300:
                    raise FleetbookError.of(reply.status, parsed(reply.read()))
        except BaseException:
            reply.close()
            raise
        return reply


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except (OSError, HTTPException) as error:
        detail = f"no whole reply came, and the request may have had its effect: {error}"
        raise FleetbookError(0, "connection_lost", detail) from error


def encoded(body: object) -> bytes:
    return json.dumps(body, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode()


def parsed(content: bytes) -> object:
    try:
        return json.loads(content)
    except ValueError:
        return None


def json_object(content: bytes) -> dict[str, Any]:
    value = parsed(content) if content else {}
    if not isinstance(value, dict):
        raise FleetbookError(0, "bad_reply", "the reply is not a JSON object")
    return value


def record(kind: type[Record], members: Mapping[str, Any]) -> Record:
    """Makes a dataclass of the members that it knows, so that a later server may add others."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    try:
        return kind(**{name: value for name, value in members.items() if name in known})
    except TypeError as error:
        raise FleetbookError(0, "bad_reply", f"the reply is not understood: {error}") from error


def given(**members: object) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}


def segment(text: str) -> str:
    return quote(text, safe="")


def jittered(seconds: float) -> float:
    """Lets agents that were started together drift apart."""
    return seconds * random.uniform(0.75, 1)


def rest(failures: int) -> float:
    """How long to wait after this many failures in a row."""
    return jittered(min(0.1 * (1 << min(failures, 10)), LONGEST_REST_SECONDS))
