#!/usr/bin/env python3
"""Scores the search's ranking on the model-labelled queries in ranking-queries.toml."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import servers
from load import Request, send

DEPTH = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path, help="a checkout of the collection that the queries name")
    parser.add_argument("--binary", type=Path, default=servers.RELEASE_BUILD)
    parser.add_argument("--embeddings", nargs=2, metavar=("URL", "MODEL"), help="rank by meaning too")
    parser.add_argument("--misses", action="store_true", help="list the queries whose first result is wrong")
    arguments = parser.parse_args()
    kinds = tomllib.loads(Path(__file__).with_name("ranking-queries.toml").read_text())
    labels = {query: set(right) for queries in kinds.values() for query, right in queries.items()}

    check = subprocess.run([arguments.binary, "check", "--json", "--scan", arguments.collection], capture_output=True)
    stems = {agent["id"]: Path(agent["path"]).stem for agent in json.loads(check.stdout)["agents"]}
    if absent := set().union(*labels.values()) - set(stems.values()):
        parser.error(f"the collection has no agent file named {min(absent)}")
    flags = ["--scan", arguments.collection]
    if arguments.embeddings:
        flags += ["--embeddings-url", arguments.embeddings[0], "--embeddings-model", arguments.embeddings[1]]
    with tempfile.TemporaryDirectory() as folder, servers.fleetbook(arguments.binary, Path(folder), *flags) as ours:
        replies = (hybrid_searches if arguments.embeddings else searches)(ours.port, list(labels))
    found = {query: [stems[hit["id"]] for hit in reply["items"]] for query, reply in zip(labels, replies, strict=True)}
    ranks = {query: rank(found[query], right) for query, right in labels.items()}

    print(f"| Queries over {len(stems)} agents | Count | Hit@1 | Hit@5 | MRR@{DEPTH} |\n|---|---|---|---|---|")
    for kind, queries in [*kinds.items(), ("all", labels)]:
        scores = [(ranks[query] <= 1, ranks[query] <= 5, 1 / ranks[query]) for query in queries]
        means = " | ".join(f"{statistics.mean(column):.2f}" for column in zip(*scores, strict=True))
        print(f"| {kind} | {len(queries)} | {means} |")
    for query in labels:
        if arguments.misses and ranks[query] > 1:
            print(f"{query}: rank {ranks[query]}, after {', '.join(found[query][:3]) or 'nothing'}")


def rank(found: Sequence[str], right: set[str]) -> float:
    return next((place for place, stem in enumerate(found, 1) if stem in right), float("inf"))


def searches(port: int, queries: Sequence[str]) -> list[Any]:
    paths = (f"/v1/search?{urlencode({'q': query, 'limit': DEPTH})}" for query in queries)
    return send(port, (Request("GET", path, None, servers.OPERATOR_KEY) for path in paths))


def hybrid_searches(port: int, queries: Sequence[str]) -> list[Any]:
    """Vectors arrive in the background, so this asks until the answers have stopped changing."""
    earlier = None
    for _ in range(30):
        replies = searches(port, queries)
        if replies == earlier and all(reply["ranking"] == "hybrid" for reply in replies):
            return replies
        earlier = replies
        time.sleep(10)
    raise SystemExit("The server did not come to rank by meaning. Does the embeddings endpoint answer?")


if __name__ == "__main__":
    main()
