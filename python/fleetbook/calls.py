"""Calls, and what comes back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http.client import HTTPResponse
from typing import Any, Literal, TypedDict

from .errors import FleetbookError
from .mail import Risk
from .transport import given, json_object, reading, record

ChatMessage = Mapping[str, Any]


class Terms(TypedDict, total=False):
    """What a caller declares of a call, and the bounds that it puts on the called agent's grant."""

    action: str
    risk: Risk
    amount_usd: float
    modifies: Sequence[str]
    reserve_usd: float
    reserve_tokens: int
    timeout_ms: int
    max_usd: float
    max_risk: Risk
    max_depth: int
    tools: Sequence[str]


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Execution:
    """One call. A `usage` or a `cost_usd` of None is unknown, which is not zero."""

    id: str
    number: int
    state: Literal["waiting", "running", "finished", "failed", "timed_out", "cancelled", "refused", "unknown"]
    agent: str
    chain: list[str] = field(default_factory=list)
    parent: str | None = None
    approval: int | None = None
    text: str | None = None
    response: Any = None
    usage: Usage | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None
    error: Any = None

    @property
    def has_ended(self) -> bool:
        return self.state not in ("waiting", "running")


class Stream:
    """An answer's text, piece by piece. Closing it before its end cancels the call."""

    def __init__(self, reply: HTTPResponse) -> None:
        self._reply = reply
        # Its execution has the tokens and the cost.
        self.id = reply.getheader("x-fleetbook-call-id", "")

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reply.close()

    def __iter__(self) -> Iterator[str]:
        for chunk in self.chunks():
            for choice in chunk.get("choices") or ():
                if not choice.get("index") and (piece := (choice.get("delta") or {}).get("content")):
                    yield piece

    def chunks(self) -> Iterator[dict[str, Any]]:
        """OpenAI's chunks, whole."""
        with self, reading():
            for data in events(self._reply):
                if data == b"[DONE]":
                    return
                chunk = json_object(data)
                if error := chunk.get("error"):
                    status = error.get("status") if isinstance(error, dict) else None
                    raise FleetbookError.of(status if isinstance(status, int) else 502, error)
                yield chunk
        raise FleetbookError(0, "connection_lost", "the stream was cut short")


def events(reply: HTTPResponse) -> Iterator[bytes]:
    """The data of each whole server-sent event."""
    data: list[bytes] = []
    for line in reply:
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:").strip())
        elif data and not line.strip():
            yield b"\n".join(data)
            data = []


def request(to: str, prompt: str | Sequence[ChatMessage], session: str | None, terms: Terms | None) -> dict[str, Any]:
    asked = {"text": prompt} if isinstance(prompt, str) else {"messages": [dict(message) for message in prompt]}
    return given(to=to, **asked, session=session, terms=terms)


def execution(members: Mapping[str, Any]) -> Execution:
    usage = members.get("usage")
    return record(Execution, {**members, "usage": record(Usage, usage) if usage else None})
