use fleetbook_model::call::Protocol::{A2a, Chat};
use fleetbook_wire::{Prompt, chat::Changes};
use serde_json::json;

use crate::{labels, prompt, value};

const UNCHANGED: Changes = Changes { model: None, default_model: "slug", extra: &[] };

#[test]
fn a_refusal_names_its_field() {
    for (protocol, body, expected) in [
        (Chat, "[]", "the document must be a JSON object"),
        (Chat, "{}", "`messages` is required"),
        (Chat, r#"{"messages":"a"}"#, "`messages` must be a list"),
        (Chat, r#"{"messages":[],"model":1}"#, "`model` must be text"),
        (Chat, r#"{"messages":[],"stream":1}"#, "`stream` must be true or false"),
        (Chat, r#"{"model":"a","m\u006fdel":"b"}"#, "`model` must be given only once"),
        (A2a, "{}", "`message` is required"),
        (A2a, r#"{"message":{"parts":[{"text":""}]}}"#, "`message.messageId` is required"),
        (A2a, r#"{"message":{"messageId":"m","parts":[{}]}}"#, "`message.parts[0]` must have"),
    ] {
        let refusal = Prompt::read(protocol, body.into(), None).unwrap_err().to_string();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn a_chat_body_changes_only_where_it_must() {
    let changes = Changes { model: Some("b"), extra: &[("x", "\"".into())], ..UNCHANGED };
    for (body, streams, changes, expected) in [
        (
            "\u{feff}{ \"messages\": [], \"model\": \"a\" }",
            None,
            &UNCHANGED,
            r#"{ "messages": [], "model": "a" }"#,
        ),
        (
            r#"{"x":1,"model":"a","messages":[1.0],"x":2}"#,
            None,
            &changes,
            r#"{"messages":[1.0],"model":"b","x":"\""}"#,
        ),
        (
            r#"{"messages":[],"stream":true,"stream_options":{}}"#,
            Some(false),
            &UNCHANGED,
            r#"{"messages":[],"model":"slug"}"#,
        ),
        (
            r#"{"messages":[],"model":"a","stream_options":{"y":1}}"#,
            Some(true),
            &UNCHANGED,
            r#"{"messages":[],"model":"a","stream":true,"stream_options":{"y":1,"include_usage":true}}"#,
        ),
    ] {
        assert_eq!(Prompt::read(Chat, body.into(), streams).unwrap().for_chat(changes), expected);
    }
}

#[test]
fn an_a2a_request_is_relayed_without_what_is_between_the_caller_and_us() {
    let request = json!({
        "tenant": "ours",
        "message": { "message_id": "m", "task_id": "mine", "parts": [{ "data": null }], "odd": 1 },
        "configuration": {
            "return_immediately": true, "taskPushNotificationConfig": {}, "historyLength": 2,
            "acceptedOutputModes": ["a"],
        },
    });
    let prompt = prompt(A2a, &request, false);
    assert_eq!((prompt.task(), prompt.context()), (Some("mine"), None));
    let message = json!({
        "messageId": "m", "contextId": "theirs", "role": "ROLE_USER",
        "parts": [{ "data": null }], "odd": 1,
    });
    let expected = json!({ "message": message, "configuration": { "acceptedOutputModes": ["a"] } });
    assert_eq!(prompt.for_a2a(&labels(), "theirs", None).unwrap(), expected);
    assert_eq!(
        prompt.for_a2a(&labels(), "theirs", Some("far")).unwrap()["message"]["taskId"],
        "far"
    );
}

#[test]
fn content_crosses_in_both_directions() {
    let pdf = json!({ "filename": "a.pdf", "file_data": "data:application/pdf;base64,AA==" });
    let content = json!([
        { "type": "text", "text": "look" },
        { "type": "image_url", "image_url": { "url": "data:image/png;base64,AA==" } },
        { "type": "image_url", "image_url": { "url": "https://example.com/a" } },
        { "type": "input_audio", "input_audio": { "data": "AA==", "format": "mp3" } },
        { "type": "file", "file": pdf },
    ]);
    let chat = json!({ "messages": [{ "role": "user", "content": content }], "model": "slug" });
    let request = prompt(Chat, &chat, false).for_a2a(&labels(), "theirs", None).unwrap();
    assert_eq!(request["message"]["parts"][1], json!({ "raw": "AA==", "mediaType": "image/png" }));
    assert_eq!(value(prompt(A2a, &request, false).for_chat(&UNCHANGED)), chat);
}

#[test]
fn parts_that_text_can_carry_become_plain_content() {
    let parts = json!([
        { "data": { "a": 1 } },
        { "raw": "aGk", "mediaType": "text/plain" },
        { "url": "https://example.com/a", "filename": "a.zip" },
    ]);
    let request = json!({ "message": { "messageId": "m", "parts": parts } });
    let body = value(prompt(A2a, &request, false).for_chat(&UNCHANGED));
    assert_eq!(body["messages"][0]["content"], "{\"a\":1}\nhi\n[a.zip](https://example.com/a)");
}

#[test]
fn earlier_turns_lead_unless_a_task_is_continued() {
    let turns = [("system", "a"), ("assistant", "b"), ("user", "c")];
    let messages = turns.map(|(role, content)| json!({ "role": role, "content": content }));
    let prompt = prompt(Chat, &json!({ "messages": messages }), false);
    let parts =
        |task| prompt.for_a2a(&labels(), "theirs", task).unwrap()["message"]["parts"].take();
    assert_eq!(
        [&parts(None)[0]["text"], &parts(None)[1]["text"]],
        ["system: a\n\nassistant: b", "c"]
    );
    assert_eq!(parts(Some("far")), json!([{ "text": "c" }]));
}
