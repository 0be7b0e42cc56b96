"""Checks that the card printed in Principal Broker's article behaves as the article says.

`write ARTICLE FOLDER` makes a fleet of that card, byte for byte, and its manager.
`check URL` tries it on a server that has loaded the folder.
"""

import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

AGENT, MANAGER = "foresight", "vp-trading"


def write(article: str, folder: str) -> None:
    text = Path(article).read_text()
    start = text.rindex("{", 0, text.index(f'"id": "{AGENT}"'))
    _, end = json.JSONDecoder().raw_decode(text, start)
    manager = {"id": MANAGER, "authority": {"maxAutonomousDollars": 5000, "maxRiskTier": "high"}}
    Path(folder).mkdir()
    Path(folder, f"{AGENT}.json").write_text(text[start:end])
    Path(folder, f"{MANAGER}.json").write_text(json.dumps(manager))


def check(url: str) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(key: str, path: str, body: Json) -> Json:
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        try:
            reply = opener.open(urllib.request.Request(f"{url}/v1/{path}", json.dumps(body).encode(), headers))
        except urllib.error.HTTPError as refusal:
            reply = refusal
        return {**json.load(reply), "status": reply.status}

    def expect(what: str, reply: Json, **expected: object) -> Json:
        if {name: reply.get(name) for name in expected} != expected:
            sys.exit(f"{what}: expected {expected}, found {reply}")
        print(what)
        return reply

    operator = os.environ["FLEETBOOK_OPERATOR_KEY"]
    agent, manager = (post(operator, f"agents/{id}/key", {})["secret"] for id in (AGENT, MANAGER))
    post(manager, f"agents/{MANAGER}/heartbeat", {})

    def send(subtype: str, **more: object) -> Json:
        return post(agent, "messages", {"subtype": subtype, **more})

    def approve(key: str, held: Json) -> Json:
        return post(key, f"approvals/{held['approval']}/decision", {"approve": True})

    expect("$500 passes", send("trade.executed", amount_usd=500), outcome="delivered", recipients=[MANAGER])
    held = send("trade.executed", amount_usd=500.01)
    expect("A cent more goes to the manager", held, outcome="escalated", recipients=[MANAGER])
    expect("The manager can approve that", approve(manager, held), state="approved")
    expect("wallet-keys is denied", send("config.changed", modifies=["wallet-keys"]), status=403, code="denied")
    held = send("config.changed", action="new-asset-addition")
    expect("new-asset-addition waits for the human", held, outcome="escalated", recipients=[], human=True)
    expect("The manager cannot approve that", approve(manager, held), status=403)
    expect("The human can", approve(operator, held), state="approved")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(*sys.argv[2:])
    else:
        check(sys.argv[2])
