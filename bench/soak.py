"""A million mixed requests at a steady pace, under short retention. `--rounds` and `--seconds` have no effect."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import mixed
import report
from load import Request, send

REQUESTS = 1_000_000
# Retention is applied every 30 s.
SPELLS, SPELL_SECONDS = 7, 30
LIMITS = 'audit_entries = 50_000\naudit_window = "10s"\nreplay_window = "10s"\n'
SETTINGS = "[calls]\nkeep = 20_000\n[events]\nkeep = 20_000\n"
# The first spells fill what is kept.
SETTLED = 3
MOST_GROWTH = 1.05


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with mixed.mocks(folder) as mocks:
        mixed.write(folder / "fleet", count, mocks, LIMITS, SETTINGS)
        with mixed.serve(binary, folder) as ours:
            fleet = mixed.enlist(ours, count)
            kinds = [
                mixed.heartbeats(fleet),
                mixed.registrations(fleet),
                mixed.letters(fleet, fleet.callees),
                mixed.agent_calls(fleet),
                mixed.tool_calls(fleet),
            ]
            pace = 1.02 * REQUESTS / (SPELLS * SPELL_SECONDS * len(kinds))
            report.columns(f"A soak, with {count:,} agents", ["Memory, MiB", "Database, MiB"])
            made, sizes = 0.0, []
            for spell in range(SPELLS):
                # Each spell takes the next door of each kind.
                loads = [replace(it[spell % len(it)], pace=pace, connections=32) for it in kinds]
                with ThreadPoolExecutor(len(loads)) as pool:
                    made += sum(pool.map(lambda it: it.run(SPELL_SECONDS).per_second * SPELL_SECONDS, loads))
                empty_inboxes(fleet)
                sizes.append((ours.resident_mib(), sum(it.stat().st_size for it in folder.glob("data/*.db")) / 2**20))
                report.row(f"After {round(made, -3):,.0f} requests", *(f"{it:.0f}" for it in sizes[-1]))
    if made < REQUESTS:
        raise SystemExit("The server did not keep the pace, so no result.")
    growths = [last / settled for last, settled in zip(sizes[-1], sizes[SETTLED], strict=True)]
    cells = (f"{it:.2f}×; " + report.judged(f"under {MOST_GROWTH}×", it < MOST_GROWTH) for it in growths)
    report.row(f"Growth over the last {SPELLS - 1 - SETTLED} rows", *cells)


def empty_inboxes(fleet: mixed.Fleet) -> None:
    """A message is kept until it is acknowledged."""
    for member in fleet.callees:
        while items := send(fleet.server.port, [Request("GET", "/v1/inbox?limit=1000", key=member.key)])[0]["items"]:
            numbers = [it["number"] for it in items]
            send(fleet.server.port, [Request("POST", "/v1/inbox/ack", {"numbers": numbers}, member.key)])
