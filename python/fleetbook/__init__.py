"""A client for Fleetbook, the registry and control plane for AI agents."""

from .calls import ChatMessage, Execution, Stream, Terms, Usage
from .client import Client
from .errors import FleetbookError
from .mail import Message, Receipt, Refusal

__all__ = [
    "ChatMessage",
    "Client",
    "Execution",
    "FleetbookError",
    "Message",
    "Receipt",
    "Refusal",
    "Stream",
    "Terms",
    "Usage",
]
