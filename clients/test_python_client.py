"""The project's Python client against the binary in FLEETBOOK_BIN: presence, mail and outages."""

import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from typing import Any

from support import PATIENCE_SECONDS, PROGRAM, ROOT, ClientTest, ask, eventually, line_of, respond, serving

# isort: split
from fleetbook import Client, Message, Refusal


class Configuration(ClientTest):
    def test_the_environment_is_the_default(self) -> None:
        os.environ.update(FLEETBOOK_URL=f"{self.server.url}/", FLEETBOOK_KEY=self.server.agent("otter"))
        self.assertEqual(Client().agent, "otter")

    def test_bad_settings_are_refused(self) -> None:
        for url, key in [(None, "k"), ("127.0.0.1", "k"), ("http://127.0.0.1:port", "k"), (self.server.url, "a\nb")]:
            with self.subTest(url=url), self.refused(0, "not_configured"):
                Client(url, key)

    def test_the_environments_key_goes_to_no_other_url(self) -> None:
        os.environ.update(FLEETBOOK_URL=self.enterContext(serving(print)), FLEETBOOK_KEY=self.server.agent("otter"))
        with self.refused(401):
            Client(self.server.url).inbox()

    def test_no_proxy_is_used_and_no_redirect_followed(self) -> None:
        seen: list[object] = []
        elsewhere = self.enterContext(serving(lambda _, body: seen.append(body)))
        os.environ.update(http_proxy=elsewhere, all_proxy=elsewhere)
        key = self.server.agent("otter")
        self.assertEqual(self.client(key).send("note").outcome, "delivered")
        with serving(lambda request, _: respond(request, 302, {}, Location=elsewhere)) as url, self.refused(302):
            Client(url, key).send("note")
        self.assertEqual(seen, [])


class Presence(ClientTest):
    def presence(self, id: str = "otter") -> tuple[str, str]:
        presence = self.server.api("GET", f"/agents/{id}")["presence"]
        return presence["state"], presence["reason"]

    def test_it_stays_alive_and_then_deregisters(self) -> None:
        otter = self.client(self.server.agent("otter", heartbeatTimeoutMs=1500))
        with otter.registered(capabilities=["diving"]):
            time.sleep(2)
            self.assertEqual(self.presence()[0], "alive")
            otter.heartbeat("busy", task_title="Fish")
            agent = self.server.api("GET", "/agents/otter")
            self.assertEqual((agent["activity"], agent["capabilities"]), ("busy", ["diving"]))
        self.assertEqual(self.presence(), ("lapsed", "deregistered"))

    def test_an_agent_without_a_card_keeps_its_key_unless_it_asks(self) -> None:
        otter = self.client(self.server.command("key", "create", "otter", "--role", "agent").strip())
        with otter.registered():
            pass
        with otter.registered(remove=True):
            pass
        with self.refused(401), otter.registered():
            pass

    def test_it_registers_again_when_told_to(self) -> None:
        self.server.api("PUT", "/agents/otter/card", {"id": "otter", "heartbeatTimeoutMs": 600})
        with self.client(self.server.operator_key, agent="otter").registered(model="small"):
            self.server.api("DELETE", "/agents/otter/card")
            self.server.api("DELETE", "/agents/otter")
            eventually(lambda: [it["model"] for it in self.server.api("GET", "/agents")["items"]] == ["small"])

    def test_it_survives_outages_from_the_start(self) -> None:
        otter = self.client(self.server.agent("otter", heartbeatTimeoutMs=1500), agent="otter")
        self.server.kill()
        with self.assertLogs("fleetbook"), otter.registered():
            for _ in range(2):
                self.server.kill()
                time.sleep(0.6)
                self.server.start()
                eventually(lambda: self.presence()[0] == "alive")

    def test_under_run_it_follows_a_new_key(self) -> None:
        script = """if True:
            import fleetbook
            with fleetbook.Client() as fleet, fleet.registered(model="small"):
                print(fleet.agent, flush=True)
                input()
                print(fleet.send("note").outcome, flush=True)
        """
        self.server.agent("otter", heartbeatTimeoutMs=1500)
        run = self.program(PROGRAM, "run", "otter", "--", sys.executable, "-c", script, **self.server.environment)
        self.assertEqual(line_of(run), "otter")
        self.server.api("DELETE", "/agents/otter")
        eventually(lambda: self.presence()[0] == "alive")
        time.sleep(0.5)
        self.assertEqual(run.communicate("\n", PATIENCE_SECONDS)[0], "delivered\n")
        self.assertEqual(self.presence(), ("lapsed", "exited"))


class MailTest(ClientTest):
    def setUp(self) -> None:
        super().setUp()
        self.key = self.server.agent("otter", authority={"maxAutonomousDollars": 10, "cannotModify": ["dam"]})
        self.otter, self.heron = self.client(self.key), self.client(self.server.agent("heron"))

    def payloads(self) -> list[Any]:
        return [message.payload for message in self.heron.inbox()]


class Mail(MailTest):
    def test_a_request_and_its_reply(self) -> None:
        sent = self.otter.send("question", {"fish": "åäö"}, to="heron")
        (message,) = self.heron.inbox(wait=5)
        self.assertEqual((message.sender, message.sender_kind, message.payload), ("otter", "agent", {"fish": "åäö"}))
        self.assertEqual([self.heron.reply(message, "answer", 3).outcome for _ in range(2)], ["delivered", "duplicate"])
        self.heron.acknowledge(message)
        self.assertEqual(self.heron.inbox(), [])
        self.assertEqual([(it.in_reply_to, it.payload) for it in self.otter.inbox()], [(sent.id, 3)])

    def test_the_gates_verdicts(self) -> None:
        self.assertIsNotNone(self.otter.send("order", to="heron", amount_usd=11).approval)
        with self.refused(403, "denied"):
            self.otter.send("order", to="heron", modifies=["dam"])
        with self.refused(413):
            self.otter.send("order", "x" * (1 << 20), to="heron")
        self.assertFalse((self.server.folder / "state").exists())

    def test_a_message_is_acknowledged_only_once_it_is_handled(self) -> None:
        for divisor in (1, 0, 2):
            self.otter.send("divide", divisor, to="heron")
        with self.assertRaises(ZeroDivisionError):
            self.heron.listen(lambda message: 1 / message.payload)
        self.assertEqual(self.payloads(), [0, 2])

    def test_listening_survives_a_restart(self) -> None:
        heard: list[Message] = []
        stop = threading.Event()
        with ThreadPoolExecutor() as pool, self.assertLogs("fleetbook") as logs:
            listening = pool.submit(self.heron.listen, heard.append, stop=stop)
            try:
                self.server.kill()
                eventually(lambda: logs.output)
                self.server.start()
                self.otter.send("note", to="heron")
                eventually(lambda: heard)
            finally:
                stop.set()
            listening.result()
        self.assertEqual((len(heard), self.payloads()), (1, []))


class Outbox(MailTest):
    def test_order_holds_across_an_outage(self) -> None:
        self.server.kill()
        with self.assertLogs("fleetbook"):
            self.assertEqual({self.otter.send("count", n, to="heron").outcome for n in range(20)}, {"queued"})
            self.assertFalse(self.otter.flush(0.2))
        (file,) = self.server.folder.glob("state/fleetbook/*.db")
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        self.assertNotIn(self.key.encode(), file.read_bytes())
        self.server.start()
        for n in range(20, 40):
            self.otter.send("count", n, to="heron")
        eventually(lambda: self.payloads() == list(range(40)))

    def test_the_next_start_sends_what_a_crash_left(self) -> None:
        script = """if True:
            import fleetbook, logging, os
            logging.disable()
            fleet = fleetbook.Client()
            for n in range(3):
                fleet.send("count", n, to="heron")
            os.kill(os.getpid(), 9)
        """
        self.server.kill()
        crashing = self.program(sys.executable, "-c", script, FLEETBOOK_URL=self.server.url, FLEETBOOK_KEY=self.key)
        self.assertEqual(crashing.wait(PATIENCE_SECONDS), -signal.SIGKILL)
        self.server.start()
        # Two programs share the file.
        self.client(self.key), self.client(self.key)
        eventually(lambda: self.payloads() == [0, 1, 2])

    def test_a_resend_after_a_lost_reply_is_dropped(self) -> None:
        outcomes: list[str] = []

        def relay(request: BaseHTTPRequestHandler, body: object) -> None:
            status, reply = ask(self.server.url, "POST", request.path, body, {"X-API-Key": self.key})
            outcomes.append(json.loads(reply)["outcome"])
            if len(outcomes) == 1:
                respond(request, 502, "Bad Gateway")
            else:
                respond(request, status, json.loads(reply))

        with serving(relay) as url, Client(url, self.key) as otter:
            self.assertEqual(otter.send("note", 1, to="heron").outcome, "queued")
            self.assertTrue(otter.flush(PATIENCE_SECONDS))
        self.assertEqual((outcomes, self.payloads()), (["delivered", "duplicate"], [1]))

    def queue_a_refusal(self, otter: Client) -> None:
        self.server.kill()
        otter.send("order", 1, to="heron", modifies=["dam"], id="bad")
        otter.send("order", 2, to="heron")
        self.server.start()
        self.assertTrue(otter.flush(PATIENCE_SECONDS))
        self.assertEqual(self.payloads(), [2])

    def test_a_refusal_is_kept_until_it_is_dismissed(self) -> None:
        with self.assertLogs("fleetbook", "ERROR"):
            self.queue_a_refusal(self.otter)
        (refusal,) = self.otter.refusals()
        self.assertEqual((refusal.letter["id"], refusal.error.status, refusal.error.code), ("bad", 403, "denied"))
        self.assertTrue(refusal.error.problem["objections"])
        self.otter.dismiss(refusal)
        self.assertEqual(self.otter.refusals(), [])

    def test_a_refusal_outlives_a_callback_that_fails(self) -> None:
        with self.assertLogs("fleetbook", "ERROR"):
            self.queue_a_refusal(self.client(self.key, on_refused=lambda _: 1 / 0))
        told: list[Refusal] = []
        self.client(self.key, on_refused=told.append).flush(PATIENCE_SECONDS)
        self.assertEqual(([refusal.letter["id"] for refusal in told], self.otter.refusals()), (["bad"], []))

    def test_it_is_bounded_and_outlives_a_dead_key(self) -> None:
        self.server.kill()
        with self.assertLogs("fleetbook"), Client(self.server.url, "dead", agent="otter", outbox_size=2) as otter:
            for n in range(2):
                otter.send("count", n, to="heron")
            with self.refused(0, "outbox_full"):
                otter.send("count", 2, to="heron")
            self.server.start()
        self.assertTrue(self.client(self.key, agent="otter").flush(PATIENCE_SECONDS))
        self.assertEqual(self.payloads(), [0, 1])


class Grants(MailTest):
    def test_a_grant_stands_in_for_the_key_and_goes_only_to_our_server(self) -> None:
        seen: list[object] = []
        elsewhere = self.enterContext(serving(lambda _, body: seen.append(body)))
        with self.otter.granted({"X-Fleetbook-Grant": "ended", "x-fleetbook-url": elsewhere}), self.refused(401):
            self.otter.send("note", 1, to="heron")
        self.otter.send("note", 2, to="heron")
        self.assertEqual((seen, self.payloads()), ([], [2]))

    def test_a_request_without_a_grant_gets_no_authority(self) -> None:
        with self.refused(401, "no_grant"), self.otter.granted({}):
            self.fail()

    def test_a_message_under_a_grant_is_never_queued(self) -> None:
        self.server.kill()
        with self.otter.granted({"x-fleetbook-grant": "any"}), self.refused(0, "unreachable"):
            self.otter.send("note", to="heron")
        self.assertFalse((self.server.folder / "state").exists())


class Example(ClientTest):
    def test_it_answers_from_a_bare_clone(self) -> None:
        command = [PROGRAM, "run", "triage", "--", sys.executable, "-I", "-S", str(ROOT / "examples/agent.py")]
        url = line_of(self.program(*command, PORT="0", **self.server.environment)).split()[-1]
        path, grant = "/v1/chat/completions", {"x-fleetbook-grant": "unused"}
        request = {"messages": [{"role": "user", "content": "My parcel is late"}]}

        answer = json.loads(ask(url, "POST", path, request, grant)[1])
        self.assertEqual(answer["choices"][0]["message"]["content"], "Label: delivery.")
        self.assertEqual(answer["usage"]["total_tokens"], 6)
        self.assertTrue(ask(url, "POST", path, request | {"stream": True}, grant)[1].endswith("data: [DONE]\n\n"))
        self.assertEqual(ask(url, "GET", path, None, {})[0], 200)
        self.assertEqual(ask(url, "POST", path, request, {})[0], 401)
        self.assertEqual(ask(url, "POST", path, {"messages": []}, grant)[0], 400)
