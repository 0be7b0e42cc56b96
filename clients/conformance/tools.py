"""The tools that the suite calls by name."""

import anyio
from mcp.server.subscriptions import InMemorySubscriptionBus, PromptsListChanged, ServerEvent, ToolsListChanged

from .content import IMAGE, Json, embedded, silence, text
from .inputs import ROOTS, Context, ask, can_answer, form, sample

BUS = InMemorySubscriptionBus()
STRING = {"type": "string"}
OPTIONS = ["option1", "option2", "option3"]
TITLED = [{"const": f"value{number}", "title": f"Choice {number}"} for number in (1, 2, 3)]
NAME = form("Who are you?", name=STRING)
CONFIRM = form("Go on?", ok={"type": "boolean"})

FIXED: dict[str, Json] = {
    "test_simple_text": {"content": [text("Plain.")]},
    "test_image_content": {"content": [IMAGE]},
    "test_audio_content": {"content": [silence()]},
    "test_embedded_resource": {"content": [embedded("test://embedded-resource")]},
    "test_multiple_content_types": {"content": [text("Mixed."), IMAGE, embedded("test://mixed-content-resource")]},
    "test_error_handling": {"content": [text("It always fails.")], "isError": True},
}

# What each tool asks of the client, step by step.
ASKING: dict[str, list[dict[str, Json]]] = {
    "test_sampling": [{"reply": sample("Say something.")}],
    "test_missing_capability": [{"reply": sample("Say something.")}],
    "test_elicitation": [{"user": form("Who are you?", username=STRING, email=STRING)}],
    "test_streaming_elicitation": [{"user": NAME}],
    "test_elicitation_sep1034_defaults": [
        {
            "defaults": form(
                "Are these right?",
                name=STRING | {"default": "John Doe"},
                age={"type": "integer", "default": 30},
                score={"type": "number", "default": 95.5},
                status={**STRING, "enum": ["active", "inactive", "pending"], "default": "active"},
                verified={"type": "boolean", "default": True},
            )
        }
    ],
    "test_elicitation_sep1330_enums": [
        {
            "choices": form(
                "Choose.",
                untitledSingle={**STRING, "enum": OPTIONS},
                titledSingle={**STRING, "oneOf": TITLED},
                legacyEnum={**STRING, "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
                untitledMulti={"type": "array", "items": {**STRING, "enum": OPTIONS}},
                titledMulti={"type": "array", "items": {"anyOf": TITLED}},
            )
        }
    ],
    "test_input_required_result_elicitation": [{"user_name": NAME}],
    "test_input_required_result_sampling": [{"capital_question": sample("Name a capital.")}],
    "test_input_required_result_list_roots": [{"client_roots": ROOTS}],
    "test_input_required_result_request_state": [{"confirm": CONFIRM}],
    "test_input_required_result_tampered_state": [{"confirm": CONFIRM}],
    "test_input_required_result_multiple_inputs": [
        {"user_name": NAME, "greeting": sample("Greet me."), "client_roots": ROOTS}
    ],
    "test_input_required_result_multi_round": [{"step1": NAME}, {"step2": form("Which colour?", color=STRING)}],
}

CHANGING: dict[str, ServerEvent] = {
    "test_trigger_tool_change": ToolsListChanged(),
    "test_trigger_prompt_change": PromptsListChanged(),
}
LOGGING = ["test_tool_with_logging", "test_logging_tool"]
PROGRESSING = "test_tool_with_progress"
ADAPTING = "test_input_required_result_capabilities"

# The suite checks that these come through whole.
SCHEMAS: dict[str, Json] = {
    "test_header": {"properties": {"region": STRING | {"x-mcp-header": "Region"}}},
    "json_schema_2020_12_tool": {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": {"$anchor": "addressDef", **STRING}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": STRING, "email": STRING},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": False,
    },
}

NAMES = [*FIXED, *ASKING, *CHANGING, *LOGGING, PROGRESSING, ADAPTING, *SCHEMAS]


async def call(context: Context, name: str) -> Json:
    if name in FIXED:
        return FIXED[name]
    if name in ASKING:
        # The suite looks for this word once the state has been checked.
        return {"content": [text(f"state-ok: {await ask(context, *ASKING[name])}")]}
    if name == ADAPTING:
        wanted = {"user_name": NAME, "greeting": sample("Greet me.")}
        await ask(context, {key: request for key, request in wanted.items() if can_answer(context, request)})
    elif name in CHANGING:
        await BUS.publish(CHANGING[name])
    elif name not in SCHEMAS:
        for done in (0, 50, 100):
            if name in LOGGING:
                await context.session.send_log_message("info", f"{done}%", related_request_id=context.request_id)
            await context.session.report_progress(done, 100)
            await anyio.sleep(0.05)
    return {"content": [text("Done.")]}
