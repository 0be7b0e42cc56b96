"""Many streamed calls that are all open at once: both their callers and the agent that answers them."""

import asyncio
import json
import re
import resource
from collections.abc import AsyncIterator, Callable
from contextlib import closing, suppress

from load import Request

PIECES = [f"piece {number}; " for number in range(10)]
PAUSE_SECONDS = 0.2
# How many may be between connecting and their first piece, so that no listener's backlog overflows.
OPENING = 64
PATIENCE_SECONDS = 120


def allow_many_files() -> None:
    """For this process, and those that it starts later."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def hold(port: int, request: Request, count: int, announce: Callable[[str], object]) -> None:
    """Gives `announce` the agent's URL, and makes the calls. None gets its second piece until all have a first."""
    try:
        asyncio.run(asyncio.wait_for(Streams(count).run(port, request, announce), PATIENCE_SECONDS))
    except TimeoutError:
        raise SystemExit(f"{count:,} streams did not all open and end in time, so no result.") from None
    except (ValueError, OSError, EOFError) as error:
        raise SystemExit(f"A stream went wrong, so no result: {error!r:.500}") from None


class Streams:
    def __init__(self, count: int) -> None:
        self.unopened, self.all_open, self.opening = count, asyncio.Event(), asyncio.Semaphore(OPENING)

    async def run(self, port: int, request: Request, announce: Callable[[str], object]) -> None:
        with closing(await asyncio.start_server(self.answer, "127.0.0.1", 0)) as agent:
            await asyncio.to_thread(announce, f"http://127.0.0.1:{agent.sockets[0].getsockname()[1]}/")
            await asyncio.gather(*(self.call(port, request) for _ in range(self.unopened)))

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
            head = await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
            # A health probe has no body.
            if not head.startswith(b"POST"):
                return
            await reader.readexactly(int(re.findall(rb"(?i)content-length: *(\d+)", head)[0]))
            for piece in PIECES:
                writer.write(event([{"index": 0, "delta": {"content": piece}, "finish_reason": None}]))
                await self.all_open.wait()
                await asyncio.sleep(PAUSE_SECONDS)
            usage = {"prompt_tokens": 200, "completion_tokens": 30, "total_tokens": 230}
            writer.write(event([{"index": 0, "delta": {}, "finish_reason": "stop"}]) + event([], usage=usage))
            writer.write(b"data: [DONE]\n\n")

    async def call(self, port: int, request: Request) -> None:
        async with self.opening:
            pieces = pieces_of(port, request)
            got = [await anext(pieces, "")]
        self.unopened -= 1
        if not self.unopened:
            self.all_open.set()
        got += [piece async for piece in pieces]
        if got != PIECES:
            raise ValueError(got)


def event(choices: object, **more: object) -> bytes:
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "small-model"}
    return f"data: {json.dumps({**chunk, 'choices': choices, **more})}\n\n".encode()


async def pieces_of(port: int, request: Request) -> AsyncIterator[str]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        writer.write(request.wire(port).encode())
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200") or b"chunked" not in head:
            raise ValueError(head)
        rest = b""
        while size := int(await reader.readline(), 16):
            *lines, rest = (rest + (await reader.readexactly(size + 2))[:-2]).split(b"\n")
            for data in (line[5:].strip() for line in lines if line.startswith(b"data:")):
                if data == b"[DONE]":
                    return
                if "choices" not in (chunk := json.loads(data)):
                    raise ValueError(chunk)
                for choice in chunk["choices"]:
                    if piece := choice["delta"].get("content"):
                        yield piece
    raise ValueError("the stream ended without [DONE]")
