"""The bookshop's orders, as an MCP server on standard input and output.

Fleetbook starts it, since fleetbook.toml names it. It needs only the standard library.
"""

import json
import sys
from typing import Any

Json = dict[str, Any]

ORDERS = {17: "$40, delivered", 18: "$60, lost in the post", 21: "$25, not yet sent"}
ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
TOOLS = [
    {
        "name": "look_up",
        "description": "Say what an order cost, and where it is.",
        "inputSchema": ORDER,
        "annotations": {"readOnlyHint": True},
    },
    {"name": "cancel", "description": "Cancel an order.", "inputSchema": ORDER},
]


def call(name: str, order: object) -> Json:
    if not isinstance(order, int) or order not in ORDERS:
        return {"content": [{"type": "text", "text": "There is no such order."}], "isError": True}
    if name == "cancel":
        ORDERS[order] = "cancelled"
    return {"content": [{"type": "text", "text": f"Order {order}: {ORDERS[order]}."}]}


def answer(method: str, params: Json) -> Json:
    match method:
        case "initialize":
            about = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
            return {"result": {**about, "serverInfo": {"name": "orders", "version": "1"}}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": TOOLS}}
        case "tools/call":
            return {"result": call(params["name"], params.get("arguments", {}).get("order"))}
        case _:
            return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
