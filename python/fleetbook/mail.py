"""Messages, and what becomes of them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .errors import FleetbookError

Priority = Literal["low", "normal", "high", "critical"]
Risk = Literal["low", "medium", "high", "critical"]


@dataclass(frozen=True)
class Message:
    number: int
    id: str
    # The API's `from` and `from_kind`. Trust the one only together with the other.
    sender: str
    sender_kind: Literal["agent", "human", "fleetbook"]
    subtype: str
    priority: Priority
    payload: Any
    sent_at: str
    to: str | None = None
    action: str | None = None
    amount_usd: float | None = None
    modifies: list[str] = field(default_factory=list)
    in_reply_to: str | None = None
    approved_by: str | None = None


@dataclass(frozen=True)
class Receipt:
    """A `queued` message is in the outbox, and has been neither judged nor numbered."""

    id: str
    outcome: Literal["delivered", "escalated", "duplicate", "queued"]
    number: int | None = None
    recipients: list[str] = field(default_factory=list)
    human: bool = False
    approval: int | None = None
    cause: str | None = None
    flag: str | None = None


@dataclass(frozen=True)
class Refusal:
    """A queued message that the server would not take. `letter` is the body that was sent."""

    position: int
    letter: dict[str, Any]
    error: FleetbookError
