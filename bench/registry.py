"""The registry beside Consul and etcd: heartbeats, durable registrations and look-ups."""

import base64
import random
from pathlib import Path

import report
import servers
from load import Request, Workload, medians, send, send_together

MATCHES = 20
NATIVE, VERITAS = "/v1/agents", "/api/agents/register"


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    # Nobody may lapse while a peer has its turn, or a heartbeat would be a durable write.
    flags = ("--heartbeat-timeout-ms", "3600000")
    with (
        servers.fleetbook(binary, folder / "fleetbook", *flags) as ours,
        servers.consul(folder / "consul") as consul,
        servers.etcd(folder / "etcd") as etcd,
    ):
        empty_mib = ours.peak_mib()
        agents = [agent(number, count) for number in range(count)]
        beats, writes, finds = our_workloads(ours.port, agents)
        renewals, puts = consul_renewals(consul.port, count), etcd_puts(etcd.port, agents)
        speeds = medians([renewals, *beats, puts, *writes, *finds], rounds, seconds)

        report.heading(f"Registry, {count:,} agents")
        for peer, workloads in [(renewals, beats), (puts, writes + finds)]:
            report.rate(peer.name, speeds[peer])
            for workload in workloads:
                report.ratio(workload.name, speeds[workload], speeds[peer], least=2)
        report.figure("Memory, empty", empty_mib, "MiB", most=30)
        report.figure("Memory, peak under load", ours.peak_mib(), "MiB", most=max(100, count / 100))
        report.figure("Memory, Consul's peak", consul.peak_mib(), "MiB")
        report.figure("Memory, etcd's peak", etcd.peak_mib(), "MiB")
        report.figure("Start, empty", ours.start_seconds, "s", most=0.1)
    with servers.fleetbook(binary, folder / "fleetbook", *flags) as again:
        report.figure("Start, with every agent alive", again.start_seconds, "s", most=max(1, count / 10_000))


def agent(number: int, count: int) -> dict[str, object]:
    return {
        "id": f"agent-{number}",
        "name": f"Agent {number}",
        "model": "small-model-4",
        "provider": "local",
        "version": "1.4.2",
        "capabilities": [{"name": "code"}, {"name": f"skill-{number % (count // MATCHES)}"}],
        "metadata": {"host": f"node-{number % 50}", "role": "specialist"},
    }


def with_keys(port: int, agents: list[dict[str, object]]) -> list[tuple[dict[str, object], str]]:
    asks = [Request("POST", "/v1/keys", {"name": it["id"], "role": "agent"}, servers.OPERATOR_KEY) for it in agents]
    return [(it, issued["secret"]) for it, issued in zip(agents, send_together(port, asks), strict=True)]


def our_workloads(port: int, agents: list[dict[str, object]]) -> tuple[list[Workload], list[Workload], list[Workload]]:
    """Gives each agent a key of its own and registers it. The workloads visit them in a random order."""
    keyed = with_keys(port, agents)
    send_together(port, [Request("POST", NATIVE, it, key) for it, key in keyed])
    random.Random(1).shuffle(keyed)
    skills = [(f"skill-{number % (len(agents) // MATCHES)}", key) for number, (_, key) in enumerate(keyed)]

    beats, writes, finds = [], [], []
    for door, base, query, alive in [
        ("native API", NATIVE, "?presence=alive&capability=", '"state":"alive"'),
        ("Veritas's API", VERITAS, "/capabilities/", '"status":"online"'),
    ]:
        requests = [Request("POST", f"{base}/{it['id']}/heartbeat", {}, key) for it, key in keyed]
        beats.append(Workload(f"Heartbeat, {door}", port, requests, 200, alive))
        # The version differs each time, so that every registration has something to store.
        requests = [Request("POST", base, it | {"version": new}, key) for new in ("2.0", "2.1") for it, key in keyed]
        writes.append(Workload(f"Durable registration, {door}", port, requests, 201, alive))
        requests = [Request("GET", base + query + skill, None, key) for skill, key in skills]
        finds.append(Workload(f"Find by capability, {door}", port, requests, 200, alive, MATCHES))
    return beats, writes, finds


def consul_renewals(port: int, count: int) -> Workload:
    sessions = send(port, [Request("PUT", "/v1/session/create", {"TTL": "3600s"})] * count)
    requests = [Request("PUT", f"/v1/session/renew/{session['ID']}") for session in sessions]
    return Workload("Consul, session renewal", port, requests, 200, '"TTL"')


def etcd_puts(port: int, agents: list[dict[str, object]]) -> Workload:
    def encoded(text: str) -> str:
        return base64.b64encode(text.encode()).decode()

    records = [{"key": encoded(f"agents/{it['id']}"), "value": encoded(Request("", "", it).text())} for it in agents]
    random.Random(1).shuffle(records)
    return Workload("etcd, durable put", port, [Request("POST", "/v3/kv/put", it) for it in records], 200, '"revision"')
