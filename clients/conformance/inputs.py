"""Asks the client for input, in the way of its era."""

import hmac
import secrets
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from .content import INVALID_PARAMS, Json, text

Context = ServerRequestContext[Any]

MISSING_CAPABILITY = -32021
KEY = secrets.token_bytes()
ROOTS: Json = {"method": "roots/list", "params": {}}
# By the capability that each needs.
KINDS: dict[str, tuple[Any, Any]] = {
    "sampling": (types.CreateMessageRequest, types.CreateMessageResult),
    "elicitation": (types.ElicitRequest, types.ElicitResult),
    "roots": (types.ListRootsRequest, types.ListRootsResult),
}


class Unfinished(Exception):
    """Ends a modern request, which the client is to repeat with these inputs."""

    def __init__(self, requests: dict[str, Json], step: int) -> None:
        self.result = types.InputRequiredResult.model_validate({"inputRequests": requests, "requestState": seal(step)})


def form(message: str, **fields: Json) -> Json:
    schema = {"type": "object", "properties": fields}
    return {"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}}


def sample(prompt: str) -> Json:
    messages = [{"role": "user", "content": text(prompt)}]
    return {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}}


def capability(request: Json) -> str:
    return str(request["method"]).split("/")[0]


def can_answer(context: Context, request: Json) -> bool:
    return getattr(context.session.client_capabilities, capability(request), None) is not None


def require(context: Context, request: Json) -> None:
    if not can_answer(context, request):
        raise MCPError(
            MISSING_CAPABILITY, "A capability is missing.", {"requiredCapabilities": {capability(request): {}}}
        )


def seal(step: int) -> str:
    return f"{step}.{hmac.new(KEY, bytes([step]), 'sha256').hexdigest()}"


async def ask(context: Context, *steps: dict[str, Json]) -> object:
    """Asks for each step's inputs in turn, and returns the answers to the last."""
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        return [await ask_on_stream(context, request) for step in steps for request in step.values()]
    params = context.params or {}
    states = [seal(step) for step in range(len(steps))]
    state = params.get("requestState", states[0])
    if state not in states:
        raise MCPError(INVALID_PARAMS, "The state was not made here.")
    step, answers = states.index(state), params.get("inputResponses") or {}
    if steps[step].keys() <= answers.keys():
        step += 1
    if step == len(steps):
        return answers
    for request in steps[step].values():
        require(context, request)
    raise Unfinished(steps[step], step)


async def ask_on_stream(context: Context, request: Json) -> object:
    require(context, request)
    asked, answer = KINDS[capability(request)]
    related = ServerMessageMetadata(related_request_id=context.request_id)
    return await context.session.send_request(asked.model_validate(request), answer, metadata=related)
