"""Keeps an agent on the roster."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from .errors import FleetbookError
from .transport import Transport, jittered, log, rest, segment

# However long the timeout, an agent is confirmed this soon after the server restarts.
LONGEST_INTERVAL_SECONDS = 10.0
REGISTER_AGAIN = ("not_registered", "instance_replaced", "agent_not_found")


class Presence:
    def __init__(self, transport: Transport, agent: str, profile: Mapping[str, object]) -> None:
        self._transport, self._path = transport, f"/agents/{segment(agent)}"
        self._registration = {**profile, "id": agent}
        self._is_registered = False

    @contextmanager
    def kept(self, remove: bool) -> Iterator[None]:
        """A refusal at the start is raised. An outage is not, and nor is anything later."""
        try:
            pause = self._renew()
        except FleetbookError as error:
            if not error.is_outage:
                raise
            pause = 0
        ended = threading.Event()
        thread = threading.Thread(target=self._keep, args=(pause, ended), name="fleetbook-heartbeats", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
            self._leave(remove)

    def _keep(self, pause: float, ended: threading.Event) -> None:
        failures = 0
        while not ended.wait(pause):
            try:
                pause, failures = self._renew(), 0
            except FleetbookError as error:
                if not failures:
                    log.warning("Heartbeats fail, and will be tried again: %s", error)
                pause, failures = rest(failures), failures + 1

    def _renew(self) -> float:
        """Registers or sends a heartbeat, and returns the seconds until the next."""
        if self._is_registered:
            try:
                reply = self._transport.ask("POST", f"{self._path}/heartbeat", {})
            except FleetbookError as error:
                if error.code not in REGISTER_AGAIN:
                    raise
                self._is_registered = False
        if not self._is_registered:
            reply = self._transport.ask("POST", "/agents", self._registration)
            self._is_registered = True
        return jittered(min(reply.get("timeout_ms", 3000) / 3000, LONGEST_INTERVAL_SECONDS))

    def _leave(self, remove: bool) -> None:
        if not self._is_registered:
            return
        try:
            # An agent without a card of its own would be removed, and its key and its mail with it.
            if remove or self._transport.ask("GET", self._path).get("card_source") in ("file", "scan", "api"):
                self._transport.ask("DELETE", self._path)
        except FleetbookError as error:
            log.warning("The agent will show as alive until it times out: %s", error)
