"""What a program uses."""

import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import calls, grants
from .calls import ChatMessage, Execution, Stream, Terms
from .courier import Courier
from .errors import FleetbookError
from .identity import Identity
from .mail import Message, Priority, Receipt, Refusal, Risk
from .outbox import Outbox, default_path
from .presence import Presence
from .transport import Transport, given, log, record, rest, segment

Result = TypeVar("Result")


class Client:
    """One agent's, or one person's, way to one server. Threads may share it.

    `url`, `key` and `agent` default to FLEETBOOK_URL, FLEETBOOK_KEY and FLEETBOOK_AGENT_ID. What an earlier run left
    in the `outbox` starts to go out at once. `on_refused` is called, on another thread, for each queued message
    that the server will not take.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        agent: str | None = None,
        timeout: float = 10,
        outbox: str | PathLike[str] | None = None,
        outbox_size: int = 10_000,
        on_refused: Callable[[Refusal], object] | None = None,
    ) -> None:
        self._identity = Identity.configured(url, key, agent)
        self._transport = Transport(self._identity, timeout)
        self._outbox = Outbox(Path(outbox or default_path(self._identity)), outbox_size)
        self._courier = Courier(self._transport, self._outbox, on_refused)
        self._agent_of_key: str | None = None

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Tries once more to send what is queued, and leaves the rest for the next start."""
        self._courier.close()

    @property
    def agent(self) -> str:
        """Our agent's id. If it was not told, the server is asked whose the key is."""
        if told := self._identity.current().agent:
            return told
        self._agent_of_key = self._agent_of_key or self._transport.ask("GET", "/session").get("agent")
        if not self._agent_of_key:
            raise FleetbookError(0, "not_configured", "the key is no agent's, so set FLEETBOOK_AGENT_ID")
        return self._agent_of_key

    # Presence

    @contextmanager
    def registered(
        self,
        *,
        name: str | None = None,
        capabilities: Sequence[str] | None = None,
        model: str | None = None,
        provider: str | None = None,
        version: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        remove: bool = False,
    ) -> Iterator[None]:
        """Registers, sends heartbeats in the background, and deregisters at the end.

        Deregistering removes an agent that has no card, with its key. That is done only if `remove` is true, and
        otherwise such an agent lapses after its timeout. Under `fleetbook run`, this only sets the profile.
        """
        profile = given(
            name=name, capabilities=capabilities, model=model, provider=provider, version=version, metadata=metadata
        )
        if not self._identity.file:
            with Presence(self._transport, self.agent, profile).kept(remove):
                yield
            return
        try:
            if profile:
                self._transport.ask("POST", "/agents", {**profile, "id": self.agent})
        except FleetbookError as error:
            if not error.is_outage:
                raise
            log.warning("The profile was not set: %s", error)
        yield

    def heartbeat(self, activity: Literal["online", "busy", "idle"], *, task_title: str | None = None) -> None:
        """Says what the agent is doing. An empty `task_title` clears it."""
        body = given(activity=activity, task_title=task_title)
        self._transport.ask("POST", f"/agents/{segment(self.agent)}/heartbeat", body)

    # Messages

    def send(
        self,
        subtype: str,
        payload: object = None,
        *,
        to: str | None = None,
        id: str | None = None,
        reply_to: int | None = None,
        priority: Priority | None = None,
        action: str | None = None,
        risk: Risk | None = None,
        amount_usd: float | None = None,
        modifies: Sequence[str] | None = None,
    ) -> Receipt:
        """Sends a message, or queues it if the server is away or others wait. Under a grant it is never queued."""
        letter = given(id=id or str(uuid.uuid4()), subtype=subtype, payload=payload, to=to, reply_to=reply_to)
        letter |= given(priority=priority, action=action, risk=risk, amount_usd=amount_usd, modifies=modifies)
        return self._courier.send(letter, self._grant())

    def reply(self, message: Message, subtype: str, payload: object = None) -> Receipt:
        """Answers a message. If that is handled twice, its second reply of one subtype is a duplicate."""
        once = uuid.uuid5(uuid.NAMESPACE_OID, f"{message.number} {message.sent_at} {subtype}")
        return self.send(subtype, payload, id=str(once), reply_to=message.number)

    def flush(self, timeout: float | None = None) -> bool:
        """Waits until no message is queued, and says whether that is so."""
        return self._courier.flush(timeout)

    def refusals(self) -> list[Refusal]:
        """The queued messages that were refused. Each is kept until it is dismissed, or `on_refused` has had it."""
        return self._outbox.refusals()

    def dismiss(self, refusal: Refusal) -> None:
        self._outbox.remove(refusal.position)

    def inbox(self, *, wait: int = 0, limit: int = 100) -> list[Message]:
        """The oldest messages that are not acknowledged. If there are none, waits up to `wait` seconds for one."""
        page = self._transport.ask("GET", f"{self._inbox()}?limit={limit}&wait_seconds={wait}", wait=wait)
        return [record(Message, {**it, "sender": it["from"], "sender_kind": it["from_kind"]}) for it in page["items"]]

    def acknowledge(self, *messages: Message) -> None:
        self._transport.ask("POST", f"{self._inbox()}/ack", {"numbers": [message.number for message in messages]})

    def listen(self, handle: Callable[[Message], object], *, stop: threading.Event | None = None) -> None:
        """Gives each message to `handle`, and acknowledges it when that returns. It waits out an outage.

        If `handle` raises, so does this, and the message stays in the inbox. `stop` is seen within about a second.
        """
        wait, stop = (1, stop) if stop else (30, threading.Event())
        while not stop.is_set():
            for message in self._patiently(stop, lambda: self.inbox(wait=wait)) or ():
                handle(message)
                self._patiently(stop, self.acknowledge, message)
                if stop.is_set():
                    return

    def _inbox(self) -> str:
        agent = self._identity.current().agent
        return f"/agents/{segment(agent)}/inbox" if agent else "/inbox"

    def _patiently(self, stop: threading.Event, ask: Callable[..., Result], *arguments: object) -> Result | None:
        failures = 0
        while True:
            try:
                return ask(*arguments)
            except FleetbookError as error:
                # `fleetbook run` replaces a key that has died with its instance.
                if not (error.is_outage or (error.status == 401 and self._identity.file)):
                    raise
                if not failures:
                    log.warning("The inbox is out of reach, and will be tried again: %s", error)
            if stop.wait(rest(failures)):
                return None
            failures += 1

    # Calls

    def granted(self, headers: grants.Headers) -> AbstractContextManager[None]:
        """Makes the calls and messages inside it under the grant in a request's headers, in place of our key.

        It reaches asyncio tasks and `asyncio.to_thread`. Another thread needs `contextvars.copy_context().run`.
        """
        return grants.held(self._identity.url, headers)

    def call(
        self,
        to: str,
        prompt: str | Sequence[ChatMessage],
        *,
        session: str | None = None,
        terms: Terms | None = None,
        wait: bool = True,
    ) -> Execution:
        """Calls an id, a slug or `capability:NAME`. It is never retried. Without `wait`, it returns at once."""
        body = calls.request(to, prompt, session, terms) | {"wait": wait}
        reply = self._transport.ask("POST", "/calls", body, grant=self._grant(), wait=None if wait else 0)
        return calls.execution(reply)

    def stream(
        self, to: str, prompt: str | Sequence[ChatMessage], *, session: str | None = None, terms: Terms | None = None
    ) -> Stream:
        """Starts a call whose answer is read as it arrives."""
        body = calls.request(to, prompt, session, terms) | {"stream": True}
        return Stream(self._transport.open("POST", "/calls", body, grant=self._grant(), wait=None))

    def execution(self, id: str, *, wait: int = 0) -> Execution:
        """Gets a call, after waiting up to `wait` seconds for its end."""
        path = f"/executions/{segment(id)}?wait={wait}"
        return calls.execution(self._transport.ask("GET", path, grant=self._grant(), wait=wait))

    def cancel(self, id: str) -> None:
        self._transport.ask("POST", f"/executions/{segment(id)}/cancel", grant=self._grant())

    def report_spend(
        self,
        *,
        amount_usd: float | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        model: str | None = None,
        note: str | None = None,
    ) -> None:
        """Counts what the agent spent elsewhere against its budget, under its own key. It is never retried."""
        tokens = given(input_tokens=input_tokens, output_tokens=output_tokens)
        self._transport.ask("POST", "/spend", given(amount_usd=amount_usd, **tokens, model=model, note=note))

    def _grant(self) -> grants.Grant | None:
        return grants.current(self._identity.url)
