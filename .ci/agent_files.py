"""Compares `fleetbook check --json`, on standard input, with a table of what each file is."""

import csv
import json
import sys
from pathlib import Path


def main(table: Path, folder: Path) -> None:
    report = json.load(sys.stdin)
    names = {agent["path"]: agent["name"] for agent in report["agents"]}
    skipped = {file["path"] for file in report["skipped"]}
    repaired = {it["path"] for it in report["problems"] if "YAML" in it["message"] or "JSON" in it["message"]}
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    wrong = 0
    for row in rows:
        path = str(folder / row["path"])
        expected = (row["name"], row["strict_parse"] == "fail") if row["is_agent"] == "yes" else "skipped"
        found = "skipped" if path in skipped else (names.get(path), path in repaired)
        if found != expected:
            wrong += 1
            print(f"{row['path']}: expected {expected}, found {found}")
    print(f"{len(rows) - wrong} of {len(rows)} files are right")
    sys.exit(wrong > 0 or not rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
