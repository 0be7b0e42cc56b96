"""The MCP server that the gateways broker: nginx, running `upstream.lua` on results that are written here."""

import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import servers
from calls import ANSWER, FILLER, LARGE
from corpus import Writer

MODERN, LEGACY = "2026-07-28", "2025-11-25"
# The path of the server whose tools are called. `export` has the large result.
PATH = "/mcp"
CALLED = ["count", "order", "export"]

Definition = Mapping[str, object]


def start(folder: Path, lists: Mapping[str, Sequence[Definition]]) -> AbstractContextManager[servers.Server]:
    """Each of `lists` is one more server, at `/NAME`. What is put in `folder/results` is served as `/results`."""
    name, capabilities = {"name": "stock", "version": "1.0.0"}, {"tools": {"listChanged": False}}
    cacheable = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    schema = {"type": "object", "properties": {"item": {"type": "string"}, "total": {"type": "number"}}}
    called = [{"name": it, "description": f"The stock's {it}.", "inputSchema": schema} for it in CALLED]
    results = {
        "small": answer(ANSWER),
        "large": answer(f"{ANSWER} {FILLER * LARGE}"),
        "greeting": {"protocolVersion": "%s", "capabilities": capabilities, "serverInfo": name},
        "discovery": {"supportedVersions": [MODERN, LEGACY], "capabilities": capabilities, **cacheable},
        **{f"tools-{slug}": {"tools": tools, **cacheable} for slug, tools in {PATH[1:]: called, **lists}.items()},
    }
    (folder / "results").mkdir(parents=True)
    for stem, result in results.items():
        (folder / "results" / f"{stem}.json").write_text(json.dumps(result, separators=(",", ":")))
    locations = f"""
        location = / {{ return 200 "{{}}"; }}
        location /results/ {{ root "{folder.resolve()}"; }}
        location / {{ content_by_lua_block {{ require("upstream")() }} }}
    """
    search = f'lua_package_path "{Path(__file__).resolve().parent}/?.lua;;";'
    return servers.nginx(folder / "nginx", locations, search, ["ndk_http_module", "ngx_http_lua_module"])


def answer(text: str) -> Mapping[str, object]:
    return {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": False}


def definition(writer: Writer, name: str) -> Definition:
    """About 1 kB."""
    arguments = {f"argument_{it}": {"type": "string", "description": writer.sentence(6, 12)} for it in range(5)}
    return {
        "name": name,
        "description": writer.sentence(25, 45),
        "inputSchema": {"type": "object", "properties": arguments, "required": list(arguments)[:2]},
        "annotations": {"readOnlyHint": True},
    }
