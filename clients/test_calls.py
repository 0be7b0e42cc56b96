"""The official `openai` and `a2a-sdk` clients call agents through Fleetbook, and one built on `a2a-sdk` is called."""

import asyncio
import json
import socket
import threading
import unittest
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

import httpx
import openai
import uvicorn
from a2a import types
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.compat.v0_3.types import AgentCard as OldAgentCard
from a2a.helpers import get_artifact_text, get_message_text, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import TaskState
from a2a.utils import errors
from starlette.applications import Starlette
from support import PATIENCE_SECONDS, Server, ask, eventually, respond, serving

INTERFACES = [("JSONRPC", "1.0"), ("HTTP+JSON", "1.0"), ("JSONRPC", "0.3")]


class ChatAgent:
    """Echoes. Told to `wait`, it stops halfway until `go` is set. Told to `fail`, it does."""

    def __init__(self) -> None:
        self.go = threading.Event()

    def answer(self, request: BaseHTTPRequestHandler, body: Any) -> None:
        text = body["messages"][-1]["content"]
        if text == "fail":
            return respond(request, 500, {"error": {"message": "out of fish"}})
        reply = {"id": "reply", "created": 1, "model": "tiny"}
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": f"echo: {text}"}, "finish_reason": "stop"}
            self.pause(text)
            with suppress(ConnectionError):
                respond(request, 200, {**reply, "object": "chat.completion", "choices": [choice]})
            return None

        def say(content: str, finish: str | None) -> None:
            choice = {"index": 0, "delta": {"content": content}, "finish_reason": finish}
            chunk = {**reply, "object": "chat.completion.chunk", "choices": [choice]}
            request.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        with suppress(ConnectionError):
            request.send_response(200)
            request.send_header("Content-Type", "text/event-stream")
            request.end_headers()
            say("echo: ", None)
            self.pause(text)
            say(text, "stop")
            request.wfile.write(b"data: [DONE]\n\n")

    def pause(self, text: str) -> None:
        if text == "wait":
            self.go.wait(PATIENCE_SECONDS)


class Shouter(AgentExecutor):
    """Answers in capitals. Told to `ask`, it asks back."""

    def __init__(self) -> None:
        self.cancelled = 0

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message and context.task_id and context.context_id
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if context.get_user_input() == "ask":
            return await task.requires_input(task.new_agent_message([types.Part(text="What?")]))
        await task.start_work()
        await task.add_artifact([types.Part(text=context.get_user_input().upper())])
        await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.task_id and context.context_id
        self.cancelled += 1
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@contextmanager
def serving_a2a(executor: AgentExecutor) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        card = types.AgentCard(
            name="Shouter",
            description="Says it louder.",
            version="2.0.0",
            supported_interfaces=[{"url": f"{url}/rpc", "protocol_binding": "JSONRPC", "protocol_version": "1.0"}],
            capabilities={"streaming": True},
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[{"id": "shout", "name": "Shout", "description": "In capitals.", "tags": ["loud"]}],
        )
        handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
        app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")])
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            eventually(lambda: server.started)
            yield url
        finally:
            server.should_exit = True
            thread.join()


def message(text: str, task_id: str | None = None) -> types.SendMessageRequest:
    return types.SendMessageRequest(message=new_text_message(text, task_id=task_id, role=types.Role.ROLE_USER))


async def send(client: Client, text: str, task_id: str | None = None) -> list[types.StreamResponse]:
    return [event async for event in client.send_message(message(text, task_id))]


def folded(events: list[types.StreamResponse]) -> tuple[str, str]:
    """The last state, and the text of all artifacts."""
    artifacts = [*events[0].task.artifacts, *(event.artifact_update.artifact for event in events)]
    last = events[-1].task if events[-1].HasField("task") else events[-1].status_update
    state = TaskState.Name(last.status.state).removeprefix("TASK_STATE_")
    return state, "".join(get_artifact_text(artifact, "") for artifact in artifacts)


class CallTest(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        # Or each step that waits for a server is logged as slow.
        asyncio.get_running_loop().slow_callback_duration = PATIENCE_SECONDS
        self.server = self.enterContext(Server())
        key = self.server.command("key", "create", "shop", "--role", "caller").strip()
        self.headers = {"Authorization": f"Bearer {key}"}
        http = httpx.AsyncClient(headers=self.headers, timeout=PATIENCE_SECONDS, trust_env=False)
        self.http = await self.enterAsyncContext(http)
        direct = openai.DefaultHttpxClient(trust_env=False)
        self.openai = self.enterContext(
            openai.OpenAI(base_url=f"{self.server.url}/v1", api_key=key, http_client=direct)
        )

    async def a2a(self, slug: str, interface: tuple[str, str], **options: Any) -> Client:
        """A client of one of the interfaces on the agent's card."""
        card = await A2ACardResolver(self.http, f"{self.server.url}/a2a/{slug}").get_agent_card()
        for offered in list(card.supported_interfaces):
            if (offered.protocol_binding, offered.protocol_version) != interface:
                card.supported_interfaces.remove(offered)
        config = ClientConfig(httpx_client=self.http, supported_protocol_bindings=[interface[0]], **options)
        return ClientFactory(config).create(card)

    def chat(self, model: str, text: str) -> str | None:
        reply = self.openai.chat.completions.create(model=model, messages=[{"role": "user", "content": text}])
        return reply.choices[0].message.content

    def chat_stream(self, model: str, text: str) -> Iterator[str]:
        chat = self.openai.chat.completions
        with chat.create(model=model, messages=[{"role": "user", "content": text}], stream=True) as chunks:
            yield from (choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


class ChatAgentTest(CallTest):
    async def asyncSetUp(self) -> None:
        await super().asyncSetUp()
        self.agent = ChatAgent()
        url = self.enterContext(serving(self.agent.answer))
        self.addCleanup(self.agent.go.set)
        self.server.agent("otter", endpoints={"chat": url})
        self.server.agent("hasty", endpoints={"chat": url}, runtime={"timeoutMs": 500})

    async def test_openai_calls_it_streaming_and_not(self) -> None:
        self.assertEqual([model.id for model in self.openai.models.list()], ["otter", "hasty"])
        self.assertEqual(self.chat("otter", "hi"), "echo: hi")
        pieces = self.chat_stream("otter", "wait")
        self.assertEqual(next(pieces), "echo: ")
        self.agent.go.set()
        self.assertEqual("".join(pieces), "wait")

    async def test_openai_does_not_repeat_a_call_that_may_have_run(self) -> None:
        self.assertGreater(self.openai.max_retries, 0)
        for model, text, status in [("otter", "fail", 502), ("hasty", "wait", 504)]:
            with self.assertRaises(openai.APIStatusError) as caught:
                self.chat(model, text)
            self.assertEqual(caught.exception.status_code, status)
        self.assertEqual(len(self.server.api("GET", "/executions")["items"]), 2)

    async def test_a2a_calls_it_streaming_and_not(self) -> None:
        for interface in INTERFACES:
            for streaming in [False, True]:
                with self.subTest(interface=interface, streaming=streaming):
                    client = await self.a2a("otter", interface, streaming=streaming)
                    events = await send(client, "hi")
                    self.assertEqual((folded(events), len(events) > 1), (("COMPLETED", "echo: hi"), streaming))
                    task = await client.get_task(types.GetTaskRequest(id=events[0].task.id))
                    self.assertEqual(get_artifact_text(task.artifacts[0]), "echo: hi")
                    self.assertEqual(get_message_text(task.history[0]), "hi")
                    # The client of 0.3 has no list.
                    if interface[1] == "1.0":
                        listed = await client.list_tasks(types.ListTasksRequest(context_id=task.context_id))
                        self.assertEqual([it.id for it in listed.tasks], [task.id])

    async def test_a2a_subscribes_and_cancels(self) -> None:
        for interface in INTERFACES:
            for cancels in [True, False]:
                with self.subTest(interface=interface, cancels=cancels):
                    self.agent.go.clear()
                    client = await self.a2a("otter", interface, streaming=False, polling=True)
                    id = (await send(client, "wait"))[0].task.id
                    watcher = await self.a2a("otter", interface)
                    stream = watcher.subscribe(types.SubscribeToTaskRequest(id=id))
                    events = [await anext(stream)]
                    while not folded(events)[1]:
                        events.append(await anext(stream))
                    if cancels:
                        task = await client.cancel_task(types.CancelTaskRequest(id=id))
                        self.assertEqual(task.status.state, TaskState.TASK_STATE_CANCELED)
                    self.agent.go.set()
                    events += [event async for event in stream]
                    self.assertEqual(folded(events), ("CANCELED", "echo: ") if cancels else ("COMPLETED", "echo: wait"))
                    with self.assertRaises(errors.TaskNotCancelableError):
                        await client.cancel_task(types.CancelTaskRequest(id=id))

    async def test_a2a_is_told_why_a_request_failed(self) -> None:
        for interface in INTERFACES:
            with self.subTest(interface=interface):
                client = await self.a2a("otter", interface)
                with self.assertRaises(errors.TaskNotFoundError):
                    await client.get_task(types.GetTaskRequest(id="none"))
                with self.assertRaisesRegex(errors.InvalidAgentResponseError, "out of fish"):
                    await send(client, "fail")

    async def test_its_card_is_also_one_of_0_3(self) -> None:
        door = f"{self.server.url}/a2a/otter"
        card = OldAgentCard.model_validate((await self.http.get(f"{door}/.well-known/agent.json")).json())
        self.assertEqual((card.url, list(card.security_schemes or {})), (door, ["fleetbook"]))
        new = await A2ACardResolver(self.http, door).get_agent_card()
        self.assertEqual(new.security_schemes["fleetbook"].http_auth_security_scheme.scheme, "bearer")


class A2aAgentTest(CallTest):
    async def asyncSetUp(self) -> None:
        await super().asyncSetUp()
        self.agent = Shouter()
        url = self.enterContext(serving_a2a(self.agent))
        self.assertEqual(self.server.command("add", url, "--owner", "The night desk"), "shouter\n")

    async def test_it_has_the_owner_that_it_was_given(self) -> None:
        self.assertIn("The night desk", self.server.command("agent", "shouter"))

    async def test_it_is_called_through_all_three_doors(self) -> None:
        self.assertEqual(self.chat("shouter", "hi"), "HI")
        self.assertEqual("".join(self.chat_stream("shouter", "hi")), "HI")
        for interface in INTERFACES:
            for streaming in [False, True]:
                client = await self.a2a("shouter", interface, streaming=streaming)
                self.assertEqual(folded(await send(client, "hi")), ("COMPLETED", "HI"))
        status, reply = ask(self.server.url, "POST", "/api/v1/agents/shouter/invoke", {"question": "hi"}, self.headers)
        self.assertEqual((status, json.loads(reply).get("text")), (200, "HI"), reply)

    async def test_a_task_that_asks_is_continued_or_cancelled(self) -> None:
        for interface in INTERFACES:
            for streaming in [False, True]:
                with self.subTest(interface=interface, streaming=streaming):
                    client = await self.a2a("shouter", interface, streaming=streaming)
                    asked = await send(client, "ask")
                    self.assertEqual(folded(asked), ("INPUT_REQUIRED", ""))
                    self.assertEqual(folded(await send(client, "this", asked[0].task.id)), ("COMPLETED", "THIS"))
                    with self.assertRaises(errors.UnsupportedOperationError):
                        await send(client, "more", asked[0].task.id)

                    id, before = (await send(client, "ask"))[0].task.id, self.agent.cancelled
                    task = await client.cancel_task(types.CancelTaskRequest(id=id))
                    self.assertEqual(task.status.state, TaskState.TASK_STATE_CANCELED)
                    self.assertEqual(self.agent.cancelled, before + 1)
