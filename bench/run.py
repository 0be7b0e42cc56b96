#!/usr/bin/env python3
"""Measures Fleetbook beside its peers, and prints each result against its target."""

import argparse
import shutil
import tempfile
from pathlib import Path

import board
import calls
import dashboard
import files
import flows
import governance
import holding
import messages
import missions
import payloads
import postgres
import registry
import replicas
import scale
import servers
import soak
import tools
import transports

SUITES = {
    "registry": registry.run,
    "files": files.run,
    "board": board.run,
    "messages": messages.run,
    "transports": transports.run,
    "calls": calls.run,
    "tools": tools.run,
    "flows": flows.run,
    "missions": missions.run,
    "governance": governance.run,
    "dashboard": dashboard.run,
    "scale": scale.run,
    "payloads": payloads.run,
    "soak": soak.run,
    "replicas": replicas.run,
    "holding": holding.run,
}
PROGRAMS = {
    "dashboard": ["wrk", "nginx", "node", "chromium"],
    "registry": ["wrk", "consul", "etcd"],
    "files": ["wrk"],
    "board": ["wrk", "etcd"],
    "messages": ["wrk", "etcd"],
    "transports": ["wrk", "nats-server"],
    "calls": ["wrk", "nginx"],
    "tools": ["wrk", "nginx"],
    "flows": ["wrk", "nginx"],
    "missions": ["wrk", "nginx", "git"],
    "governance": ["wrk", "nginx"],
    "scale": ["wrk", "nginx"],
    "payloads": ["wrk", "nginx", "etcd"],
    "soak": ["wrk", "nginx"],
    "replicas": ["wrk", "nginx", postgres.program("initdb")],
    "holding": ["wrk", postgres.program("initdb")],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--binary", type=Path, default=servers.RELEASE_BUILD, help="a release build")
    parser.add_argument("--only", choices=SUITES, nargs="+", default=list(SUITES), help="the suites to run")
    parser.add_argument("--agents", type=int, default=10_000, help="a multiple of 20")
    parser.add_argument("--rounds", type=int, default=3, help="the median round counts")
    parser.add_argument("--seconds", type=int, default=5, help="the length of each run")
    parser.add_argument("--folder", type=Path, default=Path("/var/tmp"), help="where to keep data: a real disk")
    arguments = parser.parse_args()
    if arguments.agents <= 0 or arguments.agents % registry.MATCHES:
        parser.error("--agents must be a multiple of 20")
    for program in [arguments.binary, *(program for name in arguments.only for program in PROGRAMS[name])]:
        if not shutil.which(program):
            parser.error(f"cannot find {program}; docs/benchmarks.md says how to get it")
    for name in arguments.only:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            SUITES[name](arguments.binary, Path(folder), arguments.agents, arguments.rounds, arguments.seconds)


if __name__ == "__main__":
    main()
