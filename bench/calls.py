"""Judged and recorded calls, beside a bare proxy to the same agent. One agent is called, whatever `--agents` is."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import report
import servers
import streams
from load import SERIAL, Request, Workload, medians, send

ANSWER = "Forty crates are in stock."
TOKEN = "the-agents-own-token"
STREAMS = 2000
# With its envelope, this is a body of about 1 kB.
FILLER = "lorem ipsum " * 68
# How many fillers make 64 kB.
LARGE = 80
CHAT = "/v1/chat/completions"


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with (
        upstream(folder / "upstream") as agent,
        proxy(folder / "proxy", agent.port) as nginx,
        servers.fleetbook(binary, folder / "fleetbook") as ours,
    ):
        key = caller_key(ours)
        add_agents(ours, f"http://127.0.0.1:{agent.port}")
        direct = checked("The agent, called directly", agent, Request("POST", "/small", chat("small")))
        bare = checked("nginx, bare proxy", nginx, Request("POST", "/small", chat("small")))
        cases = [checked(name, ours, request) for name, request in doors(key, "small").items()]
        guarded = Request("POST", CHAT, chat("guarded"), key)
        cases.append(checked("Chat completions, with a budget and a credential", ours, guarded))
        long = chat("large", question(LARGE))
        bare_large = checked("nginx, 64 kB each way", nginx, Request("POST", "/large", long))
        large = checked("Chat completions, 64 kB each way", ours, Request("POST", CHAT, long, key))
        singles = [replace(it, name=f"{it.name}, one connection", connections=1) for it in (bare, cases[0])]
        speeds = medians([direct, bare, *cases, bare_large, large, *singles], rounds, seconds)

        report.heading("Calls, 1 kB each way")
        for peer in (direct, bare):
            report.rate(peer.name, speeds[peer])
        for case in cases:
            report.ratio(case.name, speeds[case], speeds[bare], least=0.6)
        report.rate(bare_large.name, speeds[bare_large])
        report.ratio(large.name, speeds[large], speeds[bare_large])
        for single in singles:
            report.latency(single.name, speeds[single])
        report.figure("Memory, peak under load", ours.peak_mib(), "MiB")
    hold_streams(binary, folder / "streams")


def hold_streams(binary: Path, folder: Path) -> None:
    streams.allow_many_files()
    with servers.fleetbook(binary, folder) as ours:
        request = Request("POST", CHAT, {**chat("slow"), "stream": True}, caller_key(ours))
        streams.hold(ours.port, request, STREAMS, lambda url: send(ours.port, [card("slow", url)]))
        report.figure(f"Memory, peak with {STREAMS:,} open streams", ours.peak_mib(), "MiB", most=200)


def upstream(folder: Path) -> AbstractContextManager[servers.Server]:
    def answer(fillers: int) -> str:
        message = {"role": "assistant", "content": f"{ANSWER} {'$filler' * fillers}"}
        completion = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": "small-model",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 200, "completion_tokens": 200, "total_tokens": 400},
        }
        return f"return 200 '{json.dumps(completion, separators=(',', ':'))}';"

    # A string in nginx's settings cannot be 64 kB long, and a variable can be repeated.
    locations = f"""
        set $filler "{FILLER}";
        location / {{ {answer(1)} }}
        location /large {{ {answer(LARGE)} }}
        location /guarded {{ if ($http_authorization != "Bearer {TOKEN}") {{ return 401; }} {answer(1)} }}
    """
    return servers.nginx(folder, locations)


def proxy(folder: Path, port: int) -> AbstractContextManager[servers.Server]:
    pool = f"upstream agent {{ server 127.0.0.1:{port}; keepalive 128; keepalive_requests 1000000000; }}"
    passing = 'proxy_pass http://agent; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffers 8 16k;'
    return servers.nginx(folder, f"location / {{ {passing} }}", pool)


def caller_key(ours: servers.Server) -> str:
    (issued,) = send(ours.port, [operator("POST", "/v1/keys", {"name": "bench", "role": "caller"})])
    return str(issued["secret"])


def add_agents(ours: servers.Server, url: str) -> None:
    budget = {"usdPerDay": 100_000_000, "tokensPerMonth": 10**12}
    requests = [
        card("small", f"{url}/small"),
        card("large", f"{url}/large"),
        operator("POST", "/v1/credentials", {"name": "token", "fields": {"token": TOKEN}}),
        card("guarded", f"{url}/guarded", budget=budget, runtime={"auth": {"type": "bearer", "credential": "token"}}),
    ]
    send(ours.port, requests)


def card(agent: str, url: str, **more: object) -> Request:
    return operator("PUT", f"/v1/agents/{agent}/card", {"id": agent, "endpoints": {"chat": url}, **more})


def operator(method: str, path: str, body: object) -> Request:
    return Request(method, path, body, servers.OPERATOR_KEY)


def chat(agent: str, text: str | None = None) -> Mapping[str, object]:
    return {"model": agent, "messages": [{"role": "user", "content": text or question()}]}


def question(fillers: int = 1) -> str:
    return f"How many crates are in stock? {FILLER * fillers}{FILLER[:120]}"


def doors(key: str, agent: str, text: str | None = None) -> dict[str, Request]:
    text = text or question()
    message = {"messageId": SERIAL, "role": "ROLE_USER", "parts": [{"text": text}]}
    a2a = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    return {
        "Chat completions": Request("POST", CHAT, chat(agent, text), key),
        "Chronos's invoke": Request("POST", f"/api/v1/agents/{agent}/invoke", chat(agent, text), key),
        "A2A SendMessage": Request("POST", f"/a2a/{agent}", a2a, key, [("A2A-Version", "1.0")]),
        "Native API": Request("POST", "/v1/calls", {"to": agent, "text": text}, key),
    }


def checked(name: str, server: servers.Server, request: Request) -> Workload:
    """Every reply must hold the agent's answer, as often as this door's first does."""
    first = json.dumps(send(server.port, [request]))
    if ANSWER not in first:
        raise SystemExit(f"{name}: the reply lacks the agent's answer: {first[:500]}")
    return Workload(name, server.port, [request], 200, ANSWER, first.count(ANSWER), cpu_seconds=server.cpu_seconds)
