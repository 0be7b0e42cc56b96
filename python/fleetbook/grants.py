"""The grant of the call that is being served."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from .errors import FleetbookError
from .identity import TOKEN

TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


class Headers(Protocol):
    """A request's headers, as a `dict` or as any web framework has them."""

    def items(self) -> Iterable[tuple[str, str]]: ...


@dataclass(frozen=True)
class Grant:
    # The configured URL, and never the request's `x-fleetbook-url`, which anyone could have written.
    server: str
    token: str = field(repr=False)
    traceparent: str | None


_held: ContextVar[tuple[Grant, ...]] = ContextVar("fleetbook_grants", default=())


def current(server: str) -> Grant | None:
    return next((grant for grant in _held.get() if grant.server == server), None)


@contextmanager
def held(server: str, headers: Headers) -> Iterator[None]:
    named = {name.lower(): value.strip() for name, value in headers.items()}
    token, trace = named.get("x-fleetbook-grant", ""), named.get("traceparent", "")
    # To carry on under the agent's own key would lend its authority to whoever can reach its port.
    if not token or not TOKEN.fullmatch(token):
        raise FleetbookError(401, "no_grant", "the request has no grant, so it did not come through Fleetbook")
    before = _held.set((Grant(server, token, trace if TRACEPARENT.fullmatch(trace) else None), *_held.get()))
    try:
        yield
    finally:
        _held.reset(before)
