"""Agent files as people keep them, made up from a seed."""

import itertools
import json
import random
from dataclasses import dataclass
from pathlib import Path

GLUE = "the and to of a for in with that is you when on or each your it before"
COMMON = """code review test data security design api build deploy performance system user service error document
    analysis model cloud database pipeline architecture release monitor debug migrate schema query cache network
    mobile frontend backend payment search report incident policy audit refactor optimize container cluster
    python rust typescript java kubernetes terraform postgres react graphql invoice contract support research"""
ROLES = ["engineer", "reviewer", "architect", "analyst", "specialist", "writer", "auditor", "planner"]
TOOLS = ["Read", "Write", "Edit", "Grep", "Glob", "Bash", "WebFetch", "WebSearch"]
# Each format's share of the files, in percent.
FORMATS = {"claude": 50, "lenient": 6, "copilot": 14, "codex": 10, "opencode": 6, "gemini": 4, "a2a": 5, "card": 5}
FILES_IN_PROJECT = 100
REPEATED_NAMES = 0.05


@dataclass(frozen=True)
class Agent:
    name: str
    description: str
    path: Path


class Writer:
    """Draws words by Zipf's law from 30,000: real ones for the commonest, and made-up ones for the long tail."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        syllables = [start + vowel for start in "bcdfgklmnprstvz" for vowel in "aeiou"]
        tail = ("".join(self.random.choices(syllables, k=self.random.randint(3, 4))) for _ in range(30_000))
        self.vocabulary = list(dict.fromkeys([*GLUE.split(), *COMMON.split(), *tail]))
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))
        self.lines = [self.sentence(6, 18) for _ in range(20_000)]

    def words(self, count: int) -> list[str]:
        return self.random.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def topics(self, count: int) -> list[str]:
        """Words that say something, as in a name or a short query."""
        words = (word for _ in itertools.count() for word in self.words(1) if word not in GLUE.split())
        return list(itertools.islice(words, count))

    def sentence(self, least: int, most: int) -> str:
        return " ".join(self.words(self.random.randint(least, most))).capitalize() + "."

    def prompt(self) -> str:
        size, text = self.random.randint(3000, 8000), ""
        while len(text) < size:
            lines = self.random.sample(self.lines, 7)
            text += f"## {lines[0][:-1]}\n\n{lines[1]} {lines[2]}\n\n" + "".join(f"- {it}\n" for it in lines[3:])
            text += "\n---\n\n" if self.random.random() < 0.1 else "\n"
        return text[:size].rstrip() + "\n"


def write(folder: Path, count: int, writer: Writer) -> list[Agent]:
    """Writes `count` agents in projects of a hundred, each of which has a README too."""
    agents: list[Agent] = []
    for number in range(count):
        project = folder / f"project-{number // FILES_IN_PROJECT}"
        name = "-".join([*writer.topics(2), writer.random.choice(ROLES)])
        if agents and writer.random.random() < REPEATED_NAMES:
            name = writer.random.choice(agents).name
        description = " ".join(writer.sentence(8, 20) for _ in range(writer.random.randint(1, 5)))
        place, text = agent_file(writer, name, description)
        path = project / place.format(name)
        path = project / place.format(f"{name}-{number}") if path.exists() else path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if number % FILES_IN_PROJECT == 0:
            (project / "README.md").write_text(writer.prompt())
        agents.append(Agent(name, description, path))
    return agents


def agent_file(writer: Writer, name: str, description: str) -> tuple[str, str]:
    """Where in a project the file goes, with `{}` for its stem, and its text."""
    prompt, tools = writer.prompt(), writer.random.sample(TOOLS, writer.random.randint(1, 6))

    def markdown(*lines: str) -> str:
        return "\n".join(["---", f"name: {name}", f"description: {description}", *lines, "---", "", prompt])

    match writer.random.choices(list(FORMATS), list(FORMATS.values()))[0]:
        case "claude":
            return ".claude/agents/{}.md", markdown(f"tools: {', '.join(tools)}", "model: inherit")
        case "lenient":
            dialogue = [f"{speaker}: {writer.sentence(8, 20)}" for speaker in ("Context", "user", "assistant")]
            examples = ["<example>", *dialogue, "</example>"] * 2
            return ".claude/agents/{}.md", markdown(*examples, f"tools: {', '.join(tools)}", "color: blue")
        case "copilot":
            return ".github/agents/{}.agent.md", markdown(f"tools: {[tool.lower() for tool in tools]}")
        case "opencode":
            switches = (f"  {tool.lower()}: {str(tool in tools).lower()}" for tool in TOOLS)
            return ".opencode/agent/{}.md", markdown("mode: subagent", "temperature: 0.1", "tools:", *switches)
        case "gemini":
            return ".gemini/agents/{}.md", markdown("tools:", *(f"  - {tool.lower()}" for tool in tools))
        case "codex":
            head = f'name = "{name}"\ndescription = "{description}"\nsandbox_mode = "read-only"\n'
            return ".codex/agents/{}.toml", f'{head}developer_instructions = """\n{prompt}"""\n'
        case "a2a":
            skills = [
                {"id": topic, "name": topic, "description": writer.sentence(8, 20), "tags": writer.topics(3)}
                for topic in writer.topics(4)
            ]
            modes = {"defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"]}
            a2a = {"name": name, "description": description, "url": f"https://agents.example/{name}", "version": "1.0"}
            return "services/{}/agent-card.json", json.dumps(a2a | modes | {"capabilities": {}, "skills": skills})
        case _:
            card = {"id": name, "name": name, "description": description, "capabilities": writer.topics(3)}
            return "agents/{}.json", json.dumps(card | {"instructions": prompt}, indent=2)
