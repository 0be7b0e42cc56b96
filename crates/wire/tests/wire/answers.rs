use fleetbook_model::call::{
    Protocol::{self, A2a, Chat},
    Usage,
};
use fleetbook_wire::{Transcript, reply_text};
use serde_json::{Value, json};

use crate::{labels, prompt, value};

/// Streams an agent's `events` to a caller. Returns the transcript and the pieces.
fn stream(caller: Protocol, agent: Protocol, events: &[Value]) -> (Transcript, Vec<Value>) {
    let body =
        json!({ "messages": [], "message": { "messageId": "m", "parts": [{ "text": "" }] } });
    let transcript = Transcript::new(&prompt(caller, &body, true), labels());
    let take = |event: &Value| match agent {
        Chat if event["object"] == "chat.completion" => {
            transcript.take_completion(event.to_string().into())
        }
        Chat => transcript.take_chunk(event.to_string()),
        A2a => transcript.take_event(event.clone()),
    };
    let mut pieces: Vec<_> = events.iter().flat_map(|event| take(event).unwrap()).collect();
    pieces.extend(transcript.close().unwrap());
    (transcript, pieces.into_iter().map(value).collect())
}

fn reply(transcript: &Transcript) -> Value {
    value(transcript.reply().unwrap())
}

fn delta(index: u64, delta: Value) -> Value {
    json!({ "choices": [{ "index": index, "delta": delta }] })
}

fn artifact(id: &str, part: Value, append: bool) -> Value {
    let artifact = json!({ "artifactId": id, "parts": [part] });
    json!({ "artifactUpdate": { "taskId": "far", "artifact": artifact, "append": append } })
}

fn status(state: &str, text: &str) -> Value {
    let message = json!({ "taskId": "far", "role": "ROLE_AGENT", "parts": [{ "text": text }] });
    let status = json!({ "state": format!("TASK_STATE_{state}"), "message": message });
    let metadata = json!({ "usage": { "input_tokens": 3.0, "output_tokens": 4.0 } });
    json!({ "statusUpdate": { "taskId": "far", "status": status, "metadata": metadata } })
}

#[test]
fn chunks_fold_into_the_completion_that_splits_into_them() {
    let call = |call| delta(1, json!({ "role": "assistant", "tool_calls": [call] }));
    let chunks = [
        call(json!({ "index": 0, "id": "a", "function": { "name": "f", "arguments": "{" } })),
        delta(0, json!({ "content": "h", "reasoning": "hm" })),
        call(json!({ "index": 1, "id": "b" })),
        call(json!({ "index": 0, "function": { "arguments": "}" } })),
        delta(0, json!({ "content": "i", "reasoning": null })),
        json!({ "choices": [{ "finish_reason": "stop" }, { "index": 1, "finish_reason": "tool_calls" }] }),
        json!({ "choices": [], "model": "m", "usage": { "prompt_tokens": 1, "cost": 0.5 } }),
    ];
    let (transcript, pieces) = stream(Chat, Chat, &chunks);
    assert_eq!(pieces, chunks[..6]);
    let whole = reply(&transcript);
    let message = |index: usize| &whole["choices"][index]["message"];
    assert_eq!(*message(0), json!({ "role": "assistant", "content": "hi", "reasoning": "hm" }));
    let calls =
        json!([{ "id": "a", "function": { "name": "f", "arguments": "{}" } }, { "id": "b" }]);
    assert_eq!(message(1)["tool_calls"], calls);
    let reading = transcript.reading();
    assert_eq!(reading.usage, Some(Usage { input_tokens: 1, output_tokens: 0 }));
    assert_eq!((reading.model.unwrap(), reading.cost_usd.unwrap().micros()), ("m".into(), 500_000));

    let (_, split) = stream(Chat, Chat, std::slice::from_ref(&whole));
    assert_eq!(reply(&stream(Chat, Chat, &split).0)["choices"], whole["choices"]);
}

#[test]
fn usage_of_zeros_is_not_reported() {
    let mut chunk = delta(0, json!({}));
    chunk["usage"] = json!({ "prompt_tokens": 0, "completion_tokens": 0, "cost": 0 });
    assert_eq!(stream(Chat, Chat, &[chunk]).0.reading(), Default::default());
}

#[test]
fn a_chat_answer_is_a_completed_task_and_streams_as_one() {
    let chunks = ["h", "i"].map(|text| delta(0, json!({ "content": text })));
    let (transcript, pieces) = stream(A2a, Chat, &chunks);
    assert_eq!(pieces[0]["task"]["id"], "task");
    for transcript in [transcript, stream(A2a, A2a, &pieces).0] {
        assert_eq!(reply(&transcript)["task"]["status"]["state"], "TASK_STATE_COMPLETED");
        assert_eq!(reply_text(A2a, &transcript.reply().unwrap()), "hi");
    }
}

#[test]
fn an_a2a_caller_gets_one_task_first_and_never_the_agents_id() {
    let done = json!({
        "id": "far", "status": status("COMPLETED", "b")["statusUpdate"]["status"],
        "artifacts": [{ "parts": [{ "text": "c" }] }],
        "history": [{ "taskId": "far", "referenceTaskIds": ["far"], "parts": [] }],
    });
    let (transcript, pieces) = stream(A2a, A2a, &[status("WORKING", "a"), json!({ "task": done })]);
    let kinds: Vec<_> = pieces.iter().flat_map(|piece| piece.as_object().unwrap().keys()).collect();
    assert_eq!(kinds, ["task", "statusUpdate", "artifactUpdate", "statusUpdate"]);
    assert!(!json!([pieces, reply(&transcript)]).to_string().contains("far"));
    assert_eq!(transcript.reading().remote_task.unwrap(), "far");
}

#[test]
fn a_task_is_told_as_text() {
    let text = |id, text: &str, append| artifact(id, json!({ "text": text }), append);
    let done = || status("COMPLETED", "done");
    for (events, expected) in [
        (vec![status("WORKING", "hm"), text("a", "h", false), text("a", "i", true), done()], "hi"),
        (
            vec![text("a", "h", false), text("a", "hi", false), text("b", "x", true), done()],
            "hi\n\nx",
        ),
        (vec![artifact("a", json!({ "data": [1] }), false), done()], "[1]\n\ndone"),
        (vec![text("a", "hi", false), status("INPUT_REQUIRED", "who?")], "hi\n\nwho?"),
        (vec![status("WORKING", "hm"), done()], "done"),
    ] {
        let (transcript, pieces) = stream(Chat, A2a, &events);
        assert_eq!(reply(&transcript)["usage"]["total_tokens"], 7);
        for transcript in [transcript, stream(Chat, Chat, &pieces).0] {
            assert!(transcript.has_stopped());
            assert_eq!(reply_text(Chat, &transcript.reply().unwrap()), expected);
        }
    }
}

#[test]
fn reasoning_that_is_only_in_the_total_counts_as_output() {
    for (total, output_tokens) in [(112, 102), (12, 2), (0, 2)] {
        let mut chunk = delta(0, json!({}));
        chunk["usage"] =
            json!({ "prompt_tokens": 10, "completion_tokens": 2, "total_tokens": total });
        let usage = stream(Chat, Chat, &[chunk]).0.reading().usage;
        assert_eq!(usage, Some(Usage { input_tokens: 10, output_tokens }));
    }
}

#[test]
fn a_total_is_not_read_beside_input_tokens_where_it_may_hold_cached_input() {
    let mut chunk = delta(0, json!({}));
    chunk["usage"] = json!({ "input_tokens": 10, "output_tokens": 2, "total_tokens": 112 });
    let usage = stream(Chat, Chat, &[chunk]).0.reading().usage;
    assert_eq!(usage, Some(Usage { input_tokens: 10, output_tokens: 2 }));
}

#[test]
fn content_that_changes_between_text_and_parts_is_all_kept() {
    let thought = json!({ "type": "thinking", "thinking": [] });
    let text = |text| json!({ "type": "text", "text": text });
    let contents = [json!("a"), json!([thought]), json!([text("b")]), json!("c"), json!("")];
    let chunks = contents.map(|content| delta(0, json!({ "content": content })));
    let whole = reply(&stream(Chat, Chat, &chunks).0);
    assert_eq!(whole["choices"][0]["message"]["content"], json!([text("a"), thought, text("bc")]));
}

#[test]
fn a_stream_has_a_limit_on_its_choices_and_its_tool_calls() {
    let numbered = || (0..1001).rev().map(|index| json!({ "index": index })).collect::<Value>();
    for (chunk, what) in [
        (json!({ "choices": numbered() }), "1000 choices"),
        (delta(0, json!({ "tool_calls": numbered() })), "1000 tool calls"),
    ] {
        let transcript = Transcript::new(&prompt(Chat, &json!({ "messages": [] }), true), labels());
        assert!(transcript.take_chunk(chunk.to_string()).unwrap_err().to_string().contains(what));
    }
}

#[test]
fn an_artifact_is_continued_after_many_others_and_after_a_new_snapshot() {
    let say = |id: &str, append| artifact(id, json!({ "text": "a" }), append);
    let mut events: Vec<_> = (0..500).map(|id| say(&id.to_string(), false)).collect();
    events.push(say("0", true));
    let sizes = |events: &[Value]| {
        let all = reply(&stream(A2a, A2a, events).0)["task"]["artifacts"].take();
        [all.as_array().unwrap().len(), all[0]["parts"].as_array().unwrap().len()]
    };
    assert_eq!(sizes(&events), [500, 2]);
    let only = json!({ "artifactId": "7", "parts": [] });
    events.extend([json!({ "task": { "status": {}, "artifacts": [only] } }), say("7", true)]);
    assert_eq!(sizes(&events), [1, 1]);
}
