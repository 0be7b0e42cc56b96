"""Replicas of Fleetbook on one database. The load goes to each directly, since a balancer would share their cores."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import servers
from calls import operator
from files import expect
from load import Workload, send
from postgres import Postgres

SIZES = {"one replica": 1, "three replicas": 3}


@dataclass(frozen=True)
class Cluster:
    replicas: Sequence[servers.Server]
    postgres: Postgres | None = None

    @property
    def first(self) -> servers.Server:
        return self.replicas[0]

    def cpu_seconds(self) -> float:
        """The database's included."""
        return sum(it.cpu_seconds() for it in self.replicas) + (self.postgres.cpu_seconds() if self.postgres else 0)

    def spread(self, workload: Workload) -> Workload:
        others = [it.port for it in self.replicas[1:]]
        return replace(workload, port=self.first.port, other_ports=others, cpu_seconds=self.cpu_seconds)

    def catch_up(self) -> None:
        """A replica answers only once it knows all that the others have acknowledged."""
        for replica in self.replicas:
            send(replica.port, [operator("GET", "/v1/agents?limit=1", None)])


@contextmanager
def growing(binary: Path, folder: Path, postgres: Postgres, *flags: str | Path) -> Iterator[Callable[[int], Cluster]]:
    """Gives a function that starts replicas on one new database, until there are as many as it is told."""
    replicas: list[servers.Server] = []
    with postgres.database() as url, ExitStack() as stack:
        shared = {
            "FLEETBOOK_DATABASE": url,
            "FLEETBOOK_MASTER_KEY": secrets.token_hex(32),
            "FLEETBOOK_PUBLIC_URL": "http://localhost",
        }

        def grow_to(size: int) -> Cluster:
            for number in range(len(replicas), size):
                replica = servers.fleetbook(binary, folder / f"replica-{number}", *flags, **shared)
                replicas.append(stack.enter_context(replica))
            if size > 1:
                (listed,) = send(replicas[0].port, [operator("GET", "/v1/replicas", None)])
                expect("Replicas", len(listed["items"]), size)
            return Cluster(tuple(replicas), postgres)

        yield grow_to
