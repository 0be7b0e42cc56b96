#!/usr/bin/env python3
"""Writes NOTICES.txt: each crate that is linked into the binary, with its licence, its source and its own notices.

It reads the crates that cargo has fetched for this machine's target, so it needs cargo and nothing else.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "NOTICES.txt"
NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
CODE = {".c", ".go", ".h", ".py", ".rs", ".sh", ".toml"}
RULE = "=" * 100
PREFACE = """\
Fleetbook's binary holds the Rust crates below, unchanged. The source of each is published under its name and
version, where `cargo info NAME@VERSION` fetches it, and is kept in the repository given. That is also how to get the
Source Code Form of those under MPL-2.0. Where a crate offers a choice of licences, all that it ships are here.
"""


def cargo(*arguments: str) -> str:
    try:
        return subprocess.check_output(["cargo", *arguments], cwd=ROOT, encoding="utf-8")
    except FileNotFoundError:
        sys.exit("Building Fleetbook needs Rust, and `cargo` is not on the PATH.")


def linked_crates() -> list[dict[str, Any]]:
    """The crates as `cargo metadata` describes them. Only `cargo tree` leaves out what the tests' features add."""
    tree = cargo("tree", "--locked", "--package=fleetbook", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = cargo("--version", "--verbose").partition("host: ")[2].split()[0]
    known = json.loads(cargo("metadata", "--locked", "--format-version=1", f"--filter-platform={host}"))["packages"]
    return [crate for crate in known if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def notices_of(crate: dict[str, Any]) -> dict[str, str]:
    """Each text by its path. Those in deeper folders cover code that the crate bundles, such as a C library."""
    folder = Path(crate["manifest_path"]).parent
    paths = [path for path in folder.rglob("*") if NOTICE.match(path.name) or NOTICE.match(path.parent.name)]
    paths = [path for path in sorted(paths) if path.is_file() and path.suffix not in CODE]
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8", "replace").strip() for path in paths}


def write() -> None:
    numbers: dict[str, int] = {}
    parts = [PREFACE]
    for crate in linked_crates():
        texts = [
            f"[{numbers.setdefault(text, len(numbers) + 1)}] {path}" for path, text in notices_of(crate).items() if text
        ]
        facts = {
            "Licence": crate["license"],
            "Authors": ", ".join(crate["authors"]),
            "Source": crate["repository"],
            "Texts": ", ".join(texts) or "It ships none. The standard text of its licence is among those below.",
        }
        lines = [f"  {name}: {value}\n" for name, value in facts.items() if value]
        parts.append(f"{crate['name']} {crate['version']}\n{''.join(lines)}")
    parts += [f"{RULE}\n[{number}]\n\n{text}\n" for text, number in numbers.items()]
    OUTPUT.write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    write()
