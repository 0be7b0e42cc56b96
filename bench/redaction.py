#!/usr/bin/env python3
"""Measures the precision and the recall of redaction, through the API."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import redaction_samples
import servers
from calls import operator
from load import send

Span = tuple[str, int, int]
PRESIDIO_KINDS = {"EMAIL_ADDRESS": "email", "PHONE_NUMBER": "phone", "CREDIT_CARD": "card", "IBAN_CODE": "iban"}


def presidio(path: Path) -> list[tuple[str, list[Span]]]:
    def spans(all_spans: list[dict[str, str]]) -> list[Span]:
        known = (it for it in all_spans if it["entity_type"] in PRESIDIO_KINDS)
        return [(PRESIDIO_KINDS[it["entity_type"]], int(it["start_position"]), int(it["end_position"])) for it in known]

    return [(it["full_text"], spans(it["spans"])) for it in json.loads(path.read_text())]


def measure(title: str, port: int, samples: list[tuple[str, list[Span]]]) -> None:
    """A value is caught if none of its letters and digits is left. A mark is right if it touches a value."""
    counts: Counter[tuple[str, str]] = Counter()
    replies = send(port, (operator("POST", "/v1/redaction", {"text": text}) for text, _ in samples))
    for (text, values), reply in zip(samples, replies, strict=True):
        data = text.encode()
        marks = [
            (it["kind"], len(data[: it["start"]].decode()), len(data[: it["end"]].decode())) for it in reply["spans"]
        ]
        hidden = {place for _, start, end in marks for place in range(start, end)}
        for kind, start, end in values:
            counts[kind, "values"] += 1
            counts[kind, "caught"] += all(place in hidden for place in range(start, end) if text[place].isalnum())
        for kind, start, end in marks:
            counts[kind, "marks"] += 1
            counts[kind, "right"] += any(start < last and first < end for _, first, last in values)
    print(f"\n| {title}, {len(samples):,} texts | Precision | Recall |\n|---|---|---|")
    for kind in sorted({kind for kind, _ in counts}):
        shares = (
            share(counts[kind, part], counts[kind, whole]) for part, whole in [("right", "marks"), ("caught", "values")]
        )
        print(f"| {kind} | {' | '.join(shares)} |")


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part} of {whole})" if whole else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=servers.RELEASE_BUILD)
    parser.add_argument("--presidio", type=Path, help="data/synth_dataset_v2.json of microsoft/presidio-research")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, servers.fleetbook(arguments.binary, Path(folder) / "data") as ours:
        measure("Model-labelled", ours.port, redaction_samples.samples())
        if arguments.presidio:
            measure("Presidio's", ours.port, presidio(arguments.presidio))


if __name__ == "__main__":
    main()
