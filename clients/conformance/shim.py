"""Gives the suite a key, since it can send no header of its own. Every other byte passes as it is."""

import asyncio
import re
from contextlib import closing, suppress


async def start(port: int, key: str) -> asyncio.Server:
    """Listens on a free port of loopback, and passes each connection on to `port`."""

    async def requests(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with closing(sink), suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await source.readuntil(b"\r\n\r\n"):
                sink.write(head[:-2] + f"Authorization: Bearer {key}\r\n\r\n".encode())
                if length := re.search(rb"\ncontent-length: *(\d+)", head, re.IGNORECASE):
                    sink.write(await source.readexactly(int(length[1])))
                elif re.search(rb"\ntransfer-encoding:", head, re.IGNORECASE):
                    sink.write(await source.readuntil(b"0\r\n\r\n"))

    async def replies(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with closing(sink), suppress(ConnectionError):
            while data := await source.read(1 << 16):
                sink.write(data)

    async def serve(from_suite: asyncio.StreamReader, to_suite: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(requests(from_suite, to_server), replies(from_server, to_suite))

    return await asyncio.start_server(serve, "127.0.0.1", 0)
