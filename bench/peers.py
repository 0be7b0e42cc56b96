#!/usr/bin/env python3
"""Measures one tool call through LiteLLM's proxy and ContextForge, beside nginx and Fleetbook. Run it by hand."""

import argparse
import json
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import report
import servers
import tool_server
import tools
from calls import ANSWER, proxy
from load import Request, Speed, Workload, median, send
from tool_server import LEGACY, PATH

CONNECTIONS = 8
PACKAGES = {"litellm": "litellm[proxy]==1.108.22", "contextforge": "mcp-contextforge-gateway==1.0.7.post20260921"}
# What LiteLLM would otherwise download.
LOCAL_COPIES = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"]

Gateway = tuple[servers.Server, Request]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--peers", type=Path, required=True, help="where the peers are installed, or will be")
    parser.add_argument("--binary", type=Path, default=servers.RELEASE_BUILD, help="a release build")
    parser.add_argument("--rounds", type=int, default=3, help="the median round counts")
    parser.add_argument("--seconds", type=int, default=5, help="the length of each run")
    parser.add_argument("--folder", type=Path, default=Path("/var/tmp"), help="where to keep data: a real disk")
    arguments = parser.parse_args()
    for program in [arguments.binary, "wrk", "nginx"]:
        if not shutil.which(program):
            parser.error(f"cannot find {program}; docs/benchmarks.md says how to get it")
    peers = arguments.peers.resolve()
    for name, package in PACKAGES.items():
        install(peers / name, package)
    with tempfile.TemporaryDirectory(dir=arguments.folder.resolve()) as folder:
        run(arguments.binary, peers, Path(folder), arguments.rounds, arguments.seconds)


def install(venv: Path, package: str) -> None:
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", "--disable-pip-version-check", package], check=True)


def run(binary: Path, peers: Path, folder: Path, rounds: int, seconds: int) -> None:
    with (
        tool_server.start(folder / "upstream", {}) as upstream,
        proxy(folder / "proxy", upstream.port) as nginx,
        tools.gateway(binary, folder / "fleetbook", tools.CARDS) as ours,
        litellm(peers / "litellm", folder / "litellm", upstream) as lite,
        contextforge(peers / "contextforge", folder / "contextforge", upstream) as forge,
    ):
        tools.register(ours, "stock", upstream, PATH)
        request = tools.call(LEGACY, "stock__count", tools.agent_key(ours, "clerk"))
        gateways = {
            "nginx, bare proxy": (nginx, request),
            "Fleetbook": (ours, request),
            f"LiteLLM {version('litellm')}": lite,
            f"ContextForge {version('contextforge')}": forge,
        }
        workloads = [
            Workload(name, server.port, [call], 200, ANSWER, connections=CONNECTIONS, cpu_seconds=server.cpu_seconds)
            for name, (server, call) in gateways.items()
        ]
        # The first round does not count: the peers load much of their code at the first call.
        _, *runs = [{workload: settled(workload, seconds) for workload in workloads} for _ in range(rounds + 1)]
        speeds = {workload: median([each[workload] for each in runs]) for workload in workloads}

        report.heading(f"One tool call, {CONNECTIONS} connections")
        for workload in workloads:
            report.rate(workload.name, speeds[workload])
        _, own, *theirs = workloads
        for peer in theirs:
            report.figure(f"Fleetbook's rate over {peer.name}'s", speeds[own].per_second / speeds[peer].per_second, "×")
        for name, (server, _) in gateways.items():
            report.figure(f"Memory, peak: {name}", server.peak_mib(), "MiB")


def settled(workload: Workload, seconds: int) -> Speed:
    """A peer goes on with the calls that wrk left open, which must not slow the next run."""
    speed = workload.run(seconds)
    time.sleep(1)
    return speed


def version(peer: str) -> str:
    return PACKAGES[peer].partition("==")[2]


@contextmanager
def litellm(venv: Path, folder: Path, upstream: servers.Server) -> Iterator[Gateway]:
    """It has no database, so it knows only its master key and records nothing."""
    port, key = servers.free_port(), f"sk-{secrets.token_hex(24)}"
    settings = {
        "general_settings": {"master_key": key},
        "litellm_settings": {"telemetry": False},
        "mcp_servers": {"stock": {"url": f"http://127.0.0.1:{upstream.port}{PATH}", "transport": "http"}},
    }
    folder.mkdir()
    (folder / "config.yaml").write_text(json.dumps(settings))
    flags = f"--config config.yaml --host 127.0.0.1 --port {port} --num_workers 1 --telemetry False".split()
    variables = {"HOME": str(folder), "LITELLM_LOG": "ERROR", "LITELLM_MODE": "PRODUCTION"}
    variables |= {f"LITELLM_LOCAL_{name}": "True" for name in LOCAL_COPIES}
    command = inside(folder, venv / "bin/litellm", *flags)
    with servers.running(command, folder, port, Request("GET", "/health/liveliness"), variables) as server:
        yield server, tools.call(LEGACY, "stock-count", key)


@contextmanager
def contextforge(venv: Path, folder: Path, upstream: servers.Server) -> Iterator[Gateway]:
    """On SQLite, with an administrator's token, and without the rate limits that would refuse most of a run."""
    port = servers.free_port()
    secret = ["JWT_SECRET_KEY", "AUTH_ENCRYPTION_SECRET", "CSRF_SECRET_KEY"]
    passwords = ["BASIC_AUTH_PASSWORD", "PLATFORM_ADMIN_PASSWORD", "DEFAULT_USER_PASSWORD"]
    variables = {
        **{name: f"Aa1!{secrets.token_urlsafe(36)}" for name in secret + passwords},
        "HOME": str(folder),
        "DATABASE_URL": f"sqlite:///{folder}/data.db",
        "SSRF_ALLOW_LOCALHOST": "true",
        "RATE_LIMITING_ENABLED": "false",
        "PASSWORD_CHANGE_ENFORCEMENT_ENABLED": "false",
        "MCPGATEWAY_CATALOG_ENABLED": "false",
        "OBSERVABILITY_ENABLED": "false",
        "OTEL_ENABLE_OBSERVABILITY": "false",
    }
    flags = f"--host 127.0.0.1 --port {port} --workers 1 --no-access-log".split()
    command = inside(folder, venv / "bin/mcpgateway", *flags)
    with servers.running(command, folder, port, Request("GET", "/health"), variables) as server:
        claims = ["--username", "admin@example.com", "--admin", "--exp", "600"]
        mint: list[str | Path] = [venv / "bin/python", "-m", "mcpgateway.utils.create_jwt_token", *claims]
        key = subprocess.run(mint, cwd=folder, env=variables, check=True, capture_output=True, text=True).stdout.strip()
        stock = {"name": "stock", "url": f"http://127.0.0.1:{upstream.port}{PATH}", "transport": "STREAMABLEHTTP"}
        send(port, [Request("POST", "/gateways", stock, key)])
        yield server, tools.call(LEGACY, "stock-count", key)


def inside(folder: Path, *command: str | Path) -> list[str | Path]:
    """Both peers read and write files in the folder that they start in."""
    return ["env", "--chdir", folder, *command]


if __name__ == "__main__":
    main()
