"""Sends messages in order, through the outbox while the server is away."""

import threading
import time
from collections.abc import Callable
from typing import Any

from .errors import FleetbookError
from .grants import Grant
from .mail import Receipt, Refusal
from .outbox import Outbox
from .transport import Transport, encoded, given, log, record, rest

# The server may hang up on a longer request, which would look like an outage for ever.
MOST_BYTES = 1 << 20


class Courier:
    def __init__(self, transport: Transport, outbox: Outbox, on_refused: Callable[[Refusal], object] | None) -> None:
        self._transport, self._outbox, self._on_refused = transport, outbox, on_refused
        self._closed = threading.Event()
        # Guards `_thread`, so that none ends just as a message is added. Notified when one ends.
        self._idle = threading.Condition()
        self._thread: threading.Thread | None = None
        if outbox.first() or outbox.refusals():
            self._start()

    def send(self, letter: dict[str, Any], grant: Grant | None) -> Receipt:
        if len(encoded(self._signed(letter))) > MOST_BYTES:
            raise FleetbookError(413, "too_large", "a message may take at most 1 MiB")
        if grant:
            # Never queued: later, the grant is dead, and the agent's own key may allow more than it did.
            return record(Receipt, self._transport.ask("POST", "/messages", letter, grant=grant))
        if not self._outbox.first():
            try:
                return self._post(letter)
            except FleetbookError as error:
                if not error.is_outage:
                    raise
        self._outbox.add(letter)
        self._start()
        return Receipt(letter["id"], "queued")

    def flush(self, timeout: float | None) -> bool:
        self._start()
        with self._idle:
            self._idle.wait_for(lambda: self._thread is None, timeout)
        return not self._outbox.first()

    def close(self) -> None:
        self._closed.set()
        thread = self._thread
        if thread and thread is not threading.current_thread():
            thread.join()

    def _signed(self, letter: dict[str, Any]) -> dict[str, Any]:
        return letter | given(**{"from": self._transport.identity.current().agent})

    def _post(self, letter: dict[str, Any]) -> Receipt:
        return record(Receipt, self._transport.ask("POST", "/messages", self._signed(letter)))

    def _start(self) -> None:
        with self._idle:
            if self._thread is None and not self._closed.is_set():
                self._thread = threading.Thread(target=self._work, name="fleetbook-outbox", daemon=True)
                self._thread.start()

    def _work(self) -> None:
        failures, told, last_moment = 0, 0, float("inf")
        while True:
            # Once closed, it goes on only while the server answers, and not for long.
            if self._closed.is_set():
                last_moment = min(last_moment, time.monotonic() + self._transport.timeout)
            try:
                self._send_first()
                told = self._tell_refusals(told)
                failures = 0
                with self._idle:
                    if not self._outbox.first() or time.monotonic() > last_moment:
                        return self._end()
            except FleetbookError as error:
                if last_moment < float("inf"):
                    return self._end()
                if not failures:
                    log.warning("Messages wait in the outbox: %s", error)
                self._closed.wait(rest(failures))
                failures += 1

    def _end(self) -> None:
        with self._idle:
            self._thread = None
            self._idle.notify_all()

    def _send_first(self) -> None:
        if not (first := self._outbox.first()):
            return
        position, letter = first
        try:
            self._post(letter)
        except FleetbookError as error:
            # A dead key or a redirect says nothing against the message, which a later start may deliver.
            if error.is_outage or error.status < 400 or error.status == 401:
                raise
            self._outbox.refuse(position, error)
        else:
            self._outbox.remove(position)

    def _tell_refusals(self, told: int) -> int:
        """Tells of those after the position `told`, and returns the new one."""
        for refusal in self._outbox.refusals(after=told):
            told = refusal.position
            if not self._on_refused:
                log.error("The queued message %s was refused: %s", refusal.letter["id"], refusal.error)
                continue
            try:
                self._on_refused(refusal)
            except Exception:
                log.exception("`on_refused` failed, so the refusal of %s is kept", refusal.letter["id"])
            else:
                self._outbox.remove(refusal.position)
        return told
