"""The fixture's resources and prompts, and the blocks that they share with its tools."""

import base64
import io
import re
import wave
from typing import Any

from mcp import MCPError

Json = dict[str, Any]

INVALID_PARAMS = -32602
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
IMAGE = {"type": "image", "mimeType": "image/png", "data": PIXEL}


def text(words: object) -> Json:
    return {"type": "text", "text": str(words)}


def silence() -> Json:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    return {"type": "audio", "mimeType": "audio/wav", "data": base64.b64encode(file.getvalue()).decode()}


def embedded(uri: str) -> Json:
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded."}}


RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "It never changes."},
    "test://static-binary": {"mimeType": "image/png", "blob": PIXEL},
    "test://watched-resource": {"mimeType": "text/plain", "text": "It may change."},
}
TEMPLATE = "test://template/{id}/data"

# Each prompt's arguments.
PROMPTS = {
    "test_simple_prompt": [],
    "test_prompt_with_arguments": ["arg1", "arg2"],
    "test_prompt_with_embedded_resource": ["resourceUri"],
    "test_prompt_with_image": [],
    "test_input_required_result_prompt": [],
}


def resource(uri: str) -> Json:
    if match := re.fullmatch(TEMPLATE.format(id="([^/]+)"), uri):
        return {"uri": uri, "mimeType": "text/plain", "text": f"Data of {match[1]}."}
    if uri not in RESOURCES:
        raise MCPError(INVALID_PARAMS, "There is no such resource.", {"uri": uri})
    return {"uri": uri, **RESOURCES[uri]}


def prompt(name: str, arguments: dict[str, str]) -> Json:
    if name not in PROMPTS:
        raise MCPError(INVALID_PARAMS, "There is no such prompt.")
    blocks = [text(f"Consider {arguments}.")]
    if name == "test_prompt_with_image":
        blocks.append(IMAGE)
    if uri := arguments.get("resourceUri"):
        blocks.append(embedded(uri))
    return {"messages": [{"role": "user", "content": block} for block in blocks]}
