"""Starts the fixture and Fleetbook, and fails if the suite finds a required scenario failing."""

import asyncio
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

from support import Server, line_of

from . import shim

SUITE = Path(__file__).parent / "node_modules/.bin/conformance"
# The client's revision, and the fixture's path. `legacy` cannot give what the modern scenarios expect.
RUNS = [("2026-07-28", "mcp"), ("2025-11-25", "mcp"), ("2025-11-25", "legacy")]


async def passes(revision: str, url: str) -> bool:
    arguments = ["server", "--url", url, "--requirements", revision]
    suite = await asyncio.create_subprocess_exec(SUITE, *arguments, stdout=PIPE, stderr=STDOUT)
    report = (await suite.communicate())[0].decode()
    has_passed = suite.returncode == 0
    print(f"\n{revision} at {url}: {'passed' if has_passed else 'FAILED'}")
    print(report.partition("=== SUMMARY ===")[2] if has_passed else report, flush=True)
    return has_passed


async def direct(fixture: str) -> list[bool]:
    return [await passes(revision, f"{fixture}/{path}") for revision, path in RUNS]


async def relayed(fixture: str) -> list[bool]:
    with Server() as server:
        paths = sorted({path for _, path in RUNS})
        for path in paths:
            server.api("PUT", f"/servers/{path}", {"url": f"{fixture}/{path}", "roots": True})
        key = server.agent("suite", allowedTools=[f"{path}.*" for path in paths])
        front = await shim.start(int(server.url.rpartition(":")[2]), key)
        base = f"http://127.0.0.1:{front.sockets[0].getsockname()[1]}/mcp/servers"
        return [await passes(revision, f"{base}/{path}") for revision, path in RUNS]


def main() -> int:
    run = direct if "--direct" in sys.argv else relayed
    with Popen([sys.executable, "-m", "conformance.fixture"], stdout=PIPE, text=True) as fixture:
        try:
            return 0 if all(asyncio.run(run(f"http://127.0.0.1:{int(line_of(fixture))}"))) else 1
        finally:
            fixture.kill()


if __name__ == "__main__":
    sys.exit(main())
