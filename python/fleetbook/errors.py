"""The one error."""

from collections.abc import Mapping
from typing import Any


class FleetbookError(Exception):
    """An RFC 9457 problem. `status` is 0 if no HTTP status stands for it, and `problem` has every member."""

    def __init__(self, status: int, code: str, detail: str, problem: Mapping[str, Any] | None = None) -> None:
        super().__init__(status, code, detail)
        self.status, self.code, self.detail = status, code, detail
        self.problem = {**(problem or {}), "status": status, "code": code, "detail": detail}

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"

    @property
    def is_outage(self) -> bool:
        """Whether the server is away or overloaded, and has said nothing against the request itself."""
        is_silent = self.status == 0 and self.code in ("unreachable", "connection_lost", "bad_reply")
        return is_silent or self.status in (408, 429) or self.status >= 500

    @classmethod
    def of(cls, status: int, problem: object) -> "FleetbookError":
        """Reads the body of an error, which a proxy in front of the server may have written."""
        members = problem if isinstance(problem, dict) else {}
        code = members.get("code") or members.get("type") or "http_error"
        detail = members.get("detail") or members.get("message") or f"the server answered {status}"
        return cls(status, str(code), str(detail), members)
