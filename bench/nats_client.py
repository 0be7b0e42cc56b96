"""As much of NATS's protocol as an agent needs, so that the benchmark installs nothing."""

import json
import socket
from collections import defaultdict, deque
from typing import Any
from urllib.parse import urlsplit

# The subscriptions: what is pulled, and the answers to all else.
PULLED, ANSWERS = "_INBOX.pulled", "_INBOX.answers"


class Connection:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.socket = socket.create_connection((parts.hostname, parts.port or 0), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.unread: dict[str, deque[tuple[str, bytes]]] = defaultdict(deque)
        login = json.dumps({"user": parts.username, "pass": parts.password, "verbose": False, "headers": True})
        self.socket.sendall(f"CONNECT {login}\r\nSUB {PULLED} {PULLED}\r\nSUB {ANSWERS} {ANSWERS}\r\n".encode())

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def publish(self, subject: str, body: object, reply_to: str = ANSWERS, key: str | None = None) -> None:
        headers, text = f"NATS/1.0\r\nAuthorization: Bearer {key}\r\n\r\n" if key else "", json.dumps(body)
        verb, sizes = ("HPUB", f"{len(headers)} {len(headers + text)}") if key else ("PUB", str(len(text)))
        self.socket.sendall(f"{verb} {subject} {reply_to} {sizes}\r\n{headers}{text}\r\n".encode())

    def answer(self) -> Any:
        answer = json.loads(self.next(ANSWERS)[1])
        if "error" in answer:
            raise SystemExit(f"JetStream refused, so no result: {answer}")
        return answer

    def pulled(self) -> Any:
        """The next message, which is acknowledged to JetStream alone."""
        reply_to, body = self.next(PULLED)
        self.socket.sendall(f"PUB {reply_to} 0\r\n\r\n".encode())
        return json.loads(body)

    def next(self, subscription: str) -> tuple[str, bytes]:
        """Where to reply, and the body."""
        while not self.unread[subscription]:
            match self.stream.readline().decode().split():
                case ["MSG", _, sid, *reply_to, size]:
                    self.unread[sid].append(("".join(reply_to), self.stream.read(int(size) + 2)))
                case ["PING"]:
                    self.socket.sendall(b"PONG\r\n")
                case ["INFO", *_]:
                    pass
                case other:
                    raise SystemExit(f"NATS said {other}, so no result.")
        return self.unread[subscription].popleft()
