"""Where the server is, and who we are to it."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from .errors import FleetbookError

# What can follow `Bearer` in a header. The standard library's own complaint would quote the secret.
TOKEN = re.compile(r"[!-~]*")


@dataclass(frozen=True)
class Identity:
    url: str
    key: str = field(repr=False)
    agent: str | None
    # Set if `fleetbook run` holds the registration. It rewrites this file when the rest changes.
    file: Path | None = None

    @classmethod
    def configured(cls, url: str | None, key: str | None, agent: str | None) -> "Identity":
        """Fills in from the environment. Its key and id belong to its URL, and go to no other."""
        home = os.environ.get("FLEETBOOK_URL", "").rstrip("/")
        url = home if url is None else url.rstrip("/")
        file = None
        if key is None:
            is_home = home in ("", url)
            key = os.environ.get("FLEETBOOK_KEY", "") if is_home else ""
            own = os.environ.get("FLEETBOOK_AGENT_ID") if is_home else None
            if own and agent in (None, own):
                agent, file = own, os.environ.get("FLEETBOOK_AGENT_FILE")
        if not is_url(url):
            raise FleetbookError(0, "not_configured", "set FLEETBOOK_URL to the server's http:// or https:// URL")
        if not TOKEN.fullmatch(key.strip()):
            raise FleetbookError(0, "not_configured", "the key has characters that no key has")
        return cls(url, key.strip(), agent, Path(file) if file else None)

    def current(self) -> "Identity":
        if self.file:
            with suppress(FileNotFoundError):
                told = json.loads(self.file.read_bytes())
                return Identity(told["url"].rstrip("/"), told["key"], told["id"], self.file)
        return self


def is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_whole = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_whole and bool(TOKEN.fullmatch(text)) and not (url.username or url.query or url.fragment)
