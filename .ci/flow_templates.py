"""Imports Chronos's seven flow templates, and runs each against mocks.

Arguments: the `fleetbook` program, the folder of templates, and the empty fleet folder of a running server.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from flow_mocks import EVENTS, TOOLS, Json, Mocks, says, uses


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: expected {expected!r}, found {found!r}")


class Desk:
    def __init__(self, program: str, templates: str, fleet: str) -> None:
        self.program, self.templates, self.mocks = program, Path(templates), Mocks()
        self.slug = ""
        Path(fleet, "fleetbook.toml").write_text(f'[models.scripted]\nurl = "{self.mocks.url}/v1"\n')
        self.command("apply")
        for slug in TOOLS:
            self.command("server", "add", slug, f"{self.mocks.url}/mcp/{slug}")

    def command(self, *words: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        ended = subprocess.run([self.program, *words], capture_output=True, text=True, timeout=60)
        expect(f"The status of {words}, which said {ended.stderr!r}", ended.returncode, status)
        return ended

    def load(self, name: str, tools: dict[str, str], **urls: str) -> None:
        """A template that needs `tools` must name each, and stay a draft until they are mapped."""
        words = ["flow", "import", str(self.templates / f"{name}.json")]
        if tools:
            first = self.command(*words, status=1)
            slug = first.stdout.split()[0]
            expect("The missing tools", set(re.findall(r"we lack the tool `(\w+)`", first.stderr)), set(tools))
            expect("The mappings to give", len(re.findall(r"--map \w+=SERVER.TOOL", first.stderr)), len(tools))
            expect("Published", json.loads(self.command("flow", "show", slug, "--json").stdout)["is_published"], False)
            words += ["--into", slug, *(f"--map={key}={value}" for key, value in (tools | urls).items())]
        flow = json.loads(self.command(*words, "--json").stdout)
        expect("The slug and the version", (flow["slug"], flow["version"]), (name.lower().replace(" ", "-"), 1))
        # No request may go to a host that a template names.
        expect("The URLs", [it["url"] for it in flow["flow"]["steps"].values() if "url" in it], list(urls.values()))
        self.slug = flow["slug"]

    def run(self, text: str, script: list[Json], path: str, answer: str | Json | list[Json], *flags: str) -> Json:
        """Calls the flow that was last loaded. It must take the steps in `path`, and use up the model's `script`."""
        self.mocks.asked.clear()
        self.mocks.acts.clear()
        self.mocks.script.extend(script)
        execution: Json = json.loads(self.command("call", self.slug, text, "--json", *flags).stdout)
        expect("The path", [step["id"] for step in execution["run"]["steps"]], path.split())
        expect("The answer", execution["text"] if isinstance(answer, str) else json.loads(execution["text"]), answer)
        expect("The model's turns", len(self.mocks.asked), len(script))
        print(f"{self.slug}: {path}")
        return execution

    def last_words(self) -> list[str]:
        """The last message of each request to the model."""
        return [request["messages"][-1]["content"] for request in self.mocks.asked]


def translator(desk: Desk) -> None:
    desk.load("Translator", {})
    execution = desk.run("Good {{ now }}", [says("こんにちは")], "start translator", "こんにちは")
    expect("The prompt", desk.last_words(), ["English:\n\nGood {{ now }}\n\nJapanese:"])
    step = execution["run"]["steps"][1]
    expect("The model that stood in", (step["model"], "gemini-2.0-flash" in step["note"]), ("scripted", True))


def structured_output(desk: Desk) -> None:
    desk.load("Structured Output", {})
    answer = {"output": [{"answer": "Blue", "reason": "Scattering"}]}
    desk.run("What colour is the sky?", [says(answer)], "start strutured_output", answer)
    expect("The schema", desk.mocks.asked[0]["response_format"]["json_schema"]["schema"]["required"], ["output"])


def iterations(desk: Desk) -> None:
    desk.load("Iterations", {})
    items = ["abc", "abc", "def", "def"]
    script = [says(it) for it in [*items, "Both are done"]]
    desk.run("Go", script, f"start iteration_0 {'gemini_agent ollama_agent ' * 2}agent", "Both are done")
    expect("The items", [it.rpartition("Reply only:\n\n")[2] for it in desk.last_words()[:4]], items)


def supervisor_worker(desk: Desk) -> None:
    def order(worker: str, instructions: str) -> Json:
        return says({"next": worker, "instructions": instructions, "reasoning": "It is their turn"})

    desk.load("Supervisor Worker", {})
    script = [order("SOFTWARE", "Write it"), says("Code"), order("REVIEWER", "Read it"), says("Sound")]
    rounds = ["software_engineer loop_to_supervisor", "code_reviewer loop_to_supervisor_2", "generate_final_answer"]
    path = "start " + " ".join(f"supervisor check_next_worker {it}" for it in rounds)
    desk.run("Build a clock", [*script, order("FINISH", "Stop"), says("A clock")], path, "A clock")
    expect("The workers' instructions", desk.last_words()[1:4:2], ["Write it", "Read it"])


def agents_handoff(desk: Desk) -> None:
    desk.load("Agents Handoff", {"googleCustomSearch": "web.search"})
    script = [says({"choice": "User is asking for refund"}), says("Refunded")]
    desk.run("My money, please", script, "start detect_user_intention refund_agent", "Refunded")
    script = [says({"choice": "User is looking for item"}), uses("web.search", query="anvil"), says("In stock")]
    desk.run("Any anvils?", script, "start detect_user_intention sales_agent", "In stock")
    expect("The acts", desk.mocks.acts, [("web.search", {"query": "anvil"})])
    expect("What the model was told", desk.last_words()[-1], "The result of web.search")


def human_in_the_loop(desk: Desk) -> None:
    desk.load("Human In The Loop", {"googleCustomSearch": "web.search", "gmail": "mail.send"})
    form = json.dumps({"subject": "Late", "body": "Where is my anvil?", "from": "wile@example.com"})
    session, sure = "--session=mail", "\n\nAre you sure you want to proceed?"
    script = [uses("web.search", query="delays"), says("A long reply")]
    first = desk.run(form, script, "start email_reply_agent human_input_0", f"A long reply{sure}", session)
    expect(
        "The state and the acts", (first["state"], desk.mocks.acts), ("paused", [("web.search", {"query": "delays"})])
    )
    path = "human_input_0 loop_back_to_agent email_reply_agent human_input_0"
    desk.run("no: shorter", [says("Soon")], path, f"Soon{sure}", session)
    expect("The feedback and the acts", (desk.last_words(), desk.mocks.acts), (["shorter"], []))
    mail = {"subject": "Re: Late", "body": "Soon"}
    desk.run("yes", [says(mail)], "human_input_0 email_subject_body send_email", "The result of mail.send", session)
    expect("The mail", desk.mocks.acts, [("mail.send", {"to": "wile@example.com", **mail})])


def interacting_with_api(desk: Desk) -> None:
    verbs = {"Get": "list", "Post": "create", "Put": "update", "Delete": "delete"}
    tools = {f"requests{verb}": f"events.{tool}" for verb, tool in verbs.items()} | {"openAPIToolkit": "events.*"}
    desk.load("Interacting With API", tools, send_http_request=f"{desk.mocks.url}/events")
    script = [uses("events.create", name="Launch"), says("Created"), uses("events.list"), says("There is one")]
    desk.run("Plan a launch", script, "start requests_agent openapi_agent send_http_request", EVENTS)
    acts = [("events.create", {"name": "Launch"}), ("events.list", {}), ("GET /events", None)]
    expect("The acts", desk.mocks.acts, acts)


def main() -> None:
    desk = Desk(*sys.argv[1:])
    alone = [translator, structured_output, iterations, supervisor_worker]
    for check in [*alone, agents_handoff, human_in_the_loop, interacting_with_api]:
        check(desk)
    imported = {flow["name"] for flow in json.loads(desk.command("flow", "list", "--json").stdout)}
    expect("The templates", imported, {file.stem for file in desk.templates.glob("*.json")})


if __name__ == "__main__":
    main()
