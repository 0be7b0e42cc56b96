"""The server that the suite expects, on a free port of loopback, which it prints.

`/mcp` speaks both eras. `/legacy` plays a server that has never heard of the modern one.
"""

import socket
import warnings
from typing import Any

import mcp_types as types
import uvicorn
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.subscriptions import ListenHandler
from mcp.shared.exceptions import MCPDeprecationWarning
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from . import content, tools
from .inputs import Context, Unfinished, ask, form


async def list_tools(*_: object) -> types.ListToolsResult:
    schemas = {name: {"type": "object", **tools.SCHEMAS.get(name, {})} for name in tools.NAMES}
    # Without this, the gate would hold each call for an approval.
    harmless = types.ToolAnnotations(read_only_hint=True)
    listed = [types.Tool(name=it, description=it, input_schema=schemas[it], annotations=harmless) for it in schemas]
    return types.ListToolsResult(tools=listed)


async def call_tool(
    context: Context, params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    if params.name not in tools.NAMES:
        raise MCPError(content.INVALID_PARAMS, "There is no such tool.")
    try:
        return types.CallToolResult.model_validate(await tools.call(context, params.name))
    except Unfinished as unfinished:
        return unfinished.result


async def list_resources(*_: object) -> types.ListResourcesResult:
    listed = [types.Resource(uri=uri, name=uri, description=uri) for uri in content.RESOURCES]
    return types.ListResourcesResult(resources=listed)


async def list_templates(*_: object) -> types.ListResourceTemplatesResult:
    template = types.ResourceTemplate(uri_template=content.TEMPLATE, name="data")
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def read_resource(_: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    return types.ReadResourceResult.model_validate({"contents": [content.resource(params.uri)]})


async def list_prompts(*_: object) -> types.ListPromptsResult:
    listed = [
        types.Prompt(name=name, description=name, arguments=[types.PromptArgument(name=it) for it in arguments])
        for name, arguments in content.PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=listed)


async def get_prompt(
    context: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult | types.InputRequiredResult:
    try:
        if params.name == "test_input_required_result_prompt":
            await ask(context, {"user_context": form("About what?", context=tools.STRING)})
    except Unfinished as unfinished:
        return unfinished.result
    return types.GetPromptResult.model_validate(content.prompt(params.name, params.arguments or {}))


async def complete(*_: object) -> types.CompleteResult:
    return types.CompleteResult(completion=types.Completion(values=["testing"]))


async def agree(*_: object) -> types.EmptyResult:
    return types.EmptyResult()


def main() -> None:
    # Logging and sampling are deprecated, and the suite still requires them.
    warnings.simplefilter("ignore", MCPDeprecationWarning)
    server = Server[Any](
        "fixture",
        version="1",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_subscribe_resource=agree,
        on_unsubscribe_resource=agree,
        on_subscriptions_listen=ListenHandler(tools.BUS),
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_completion=complete,
        on_set_logging_level=agree,
    )
    both_eras = server.streamable_http_app()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == "/legacy":
            if Headers(scope=scope).get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS:
                return await Response(status_code=400)(scope, receive, send)
            scope = {**scope, "path": "/mcp"}
        await both_eras(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1)).run([listener])


if __name__ == "__main__":
    main()
