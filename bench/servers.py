"""Starts Fleetbook and its peers on loopback, each with a folder of its own."""

import http.client
import json
import os
import re
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from load import Request, send

OPERATOR_KEY = secrets.token_hex(24)
NGINX_MODULES = Path("/usr/lib/nginx/modules")
RELEASE_BUILD = Path(__file__).resolve().parents[1] / "target/release/fleetbook"


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    start_seconds: float

    def peak_mib(self) -> float:
        """The most memory that the process has had resident."""
        return self.status_mib("VmHWM")

    def resident_mib(self) -> float:
        return self.status_mib("VmRSS")

    def status_mib(self, field: str) -> float:
        (kib,) = re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(kib) / 1024

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def fleetbook(binary: Path, folder: Path, *flags: str | Path, **variables: str) -> AbstractContextManager[Server]:
    port = free_port()
    command = [binary, "serve", "--data", folder / "data", "--listen", f"127.0.0.1:{port}", *flags]
    variables["FLEETBOOK_OPERATOR_KEY"] = OPERATOR_KEY
    return running(command, folder, port, Request("GET", "/health"), variables)


def consul(folder: Path) -> AbstractContextManager[Server]:
    ports = {name: free_port() for name in ("http", "server", "serf_lan")}
    settings = {
        "server": True,
        "bootstrap_expect": 1,
        "bind_addr": "127.0.0.1",
        "data_dir": str(folder / "data"),
        "ports": ports | {"dns": -1, "serf_wan": -1},
        "disable_update_check": True,
        "log_level": "err",
        "performance": {"raft_multiplier": 1},
    }
    folder.mkdir(parents=True)
    (folder / "consul.json").write_text(json.dumps(settings))
    # A session can be made only once there is a leader and the node is in the catalogue.
    probe = Request("PUT", "/v1/session/create", {})
    return running(["consul", "agent", "-config-file", folder / "consul.json"], folder, ports["http"], probe, {})


def etcd(folder: Path) -> AbstractContextManager[Server]:
    port = free_port()
    client, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    settings = {
        "ETCD_DATA_DIR": str(folder / "data"),
        "ETCD_LISTEN_CLIENT_URLS": client,
        "ETCD_ADVERTISE_CLIENT_URLS": client,
        "ETCD_LISTEN_PEER_URLS": peer,
        "ETCD_INITIAL_ADVERTISE_PEER_URLS": peer,
        "ETCD_INITIAL_CLUSTER": f"default={peer}",
    }
    return running(["etcd"], folder, port, Request("GET", "/health"), settings)


def nginx(folder: Path, server: str, beside: str = "", modules: Sequence[str] = ()) -> AbstractContextManager[Server]:
    """One process, which logs no request, ends no connection, and holds bodies in memory."""
    port = free_port()
    temporary = (f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = f"""
        {" ".join(f"load_module {NGINX_MODULES / module}.so;" for module in modules)}
        daemon off;
        master_process off;
        pid nginx.pid;
        events {{ worker_connections 1000; }}
        http {{
            access_log off;
            keepalive_requests 1000000000;
            client_body_buffer_size 1m;
            default_type application/json;
            {" ".join(temporary)}
            {beside}
            server {{ listen 127.0.0.1:{port}; {server} }}
        }}
    """
    folder.mkdir(parents=True)
    (folder / "nginx.conf").write_text(settings)
    command: list[str | Path] = ["nginx", "-e", "stderr", "-p", folder.resolve(), "-c", "nginx.conf"]
    return running(command, folder, port, Request("GET", "/"), {})


@contextmanager
def running(
    command: Sequence[str | Path], folder: Path, port: int, probe: Request, variables: Mapping[str, str]
) -> Iterator[Server]:
    folder.mkdir(parents=True, exist_ok=True)
    environment = {"PATH": os.environ["PATH"], **variables}
    with (folder / "log").open("w") as log:
        started = time.monotonic()
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            while not answers(port, probe):
                if process.poll() is not None or time.monotonic() - started > 120:
                    raise SystemExit(f"{command[0]} did not start:\n{Path(log.name).read_text()}")
                time.sleep(0.002)
            yield Server(port, process.pid, time.monotonic() - started)
        finally:
            process.terminate()
            process.wait()


def answers(port: int, probe: Request) -> bool:
    try:
        send(port, [probe])
    except (OSError, http.client.HTTPException):
        return False
    return True


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
