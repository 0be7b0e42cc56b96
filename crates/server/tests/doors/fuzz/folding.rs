//! Folding an agent's stream into one reply, in either protocol.

use axum::body::Bytes;
use fleetbook_model::call::{
    Fault,
    Protocol::{self, A2a, Chat},
};
use fleetbook_wire::{
    Labels, Prompt, Transcript,
    a2a::{Version, convert, rest03, task},
    parse, reply_text,
};
use serde_json::{Value, json};

use super::dice::{Dice, cases};

pub const WORDS: [&str; 8] = ["a", "é", "🦦", " ", "\n", "\"", "\\", "data: [DONE]"];

pub fn transcript(caller: Protocol) -> (Prompt, Transcript) {
    let body = Prompt::saying(caller, "m", "hello").body().clone();
    let prompt = Prompt::read(caller, body, Some(true)).unwrap();
    let [call, task, session, agent] = ["call", "task", "session", "slug"].map(String::from);
    let transcript = Transcript::new(&prompt, Labels { call, task, session, agent, created: 1 });
    (prompt, transcript)
}

/// A whole answer in the protocol of `agent`, and its text.
pub fn answer(dice: &mut Dice, agent: Protocol) -> (Vec<Value>, String) {
    let texts: Vec<_> = (0..=dice.below(4)).map(|_| dice.text(&WORDS, 3)).collect();
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 2, "cost": 0.5 });
    let each = texts.iter().enumerate().map(|(place, text)| {
        if agent == A2a {
            let artifact = json!({ "artifactId": "x", "parts": [{ "text": text }] });
            return json!({ "artifactUpdate": { "artifact": artifact, "append": place > 0 } });
        }
        let function = json!({ "name": "f", "arguments": text });
        let call = json!({ "index": dice.below(2), "id": "", "function": function });
        let delta = json!({ "role": "assistant", "content": text, "tool_calls": [call] });
        json!({ "choices": [{ "index": 0, "delta": delta, "logprobs": { "content": [1] } }] })
    });
    let mut events: Vec<_> = each.collect();
    if agent == Chat {
        events.push(json!({ "choices": [{ "finish_reason": "stop" }], "usage": usage }));
    } else {
        let parts = json!([{ "data": [1] }, { "raw": "aGk=", "mediaType": "text/plain" }]);
        let message = json!({ "role": "ROLE_USER", "referenceTaskIds": ["far"], "parts": parts });
        let status = json!({ "state": "TASK_STATE_WORKING", "message": message });
        let task = json!({ "id": "far", "status": status, "history": [message], "artifacts": [] });
        events.insert(0, json!({ "task": task }));
        let status = json!({ "state": "TASK_STATE_COMPLETED" });
        events
            .push(json!({ "statusUpdate": { "status": status, "metadata": { "usage": usage } } }));
    }
    (events, texts.concat())
}

/// The pieces that are passed on, up to the end.
fn fold(transcript: &Transcript, agent: Protocol, events: &[Bytes]) -> Result<Vec<Bytes>, Fault> {
    let mut pieces = Vec::new();
    for event in events {
        pieces.extend(match agent {
            Chat => transcript.take_chunk(str::from_utf8(event).unwrap().to_owned())?,
            A2a => transcript.take_event(convert::event(parse(event)?, Version::V1))?,
        });
    }
    Ok([pieces, transcript.close()?].concat())
}

/// The text that a caller puts together from the pieces.
fn heard(caller: Protocol, pieces: &[Bytes]) -> String {
    let (_, again) = transcript(caller);
    fold(&again, caller, pieces).unwrap();
    reply_text(caller, &again.reply().unwrap())
}

#[test]
fn an_answer_has_one_text_whole_or_streamed_in_any_protocol() {
    for mut dice in cases(100) {
        let (caller, agent) = (dice.pick(&[Chat, A2a]), dice.pick(&[Chat, A2a]));
        let (mut events, text) = answer(&mut dice, agent);
        if agent == A2a && dice.one_in(2) {
            let old: Vec<_> =
                events.iter().map(|it| convert::event(it.clone(), Version::V03)).collect();
            assert!(old.iter().map(|it| convert::event(it.clone(), Version::V1)).eq(events));
            events = old;
        }
        let events: Vec<_> = events.iter().map(|it| Bytes::from(it.to_string())).collect();
        let (_, first) = transcript(caller);
        let pieces = fold(&first, agent, &events).unwrap();
        let whole = reply_text(caller, &first.reply().unwrap());
        // To an A2A caller, a chat agent's tool calls are data that follows the text.
        let calls = whole.find("{\"tool_calls\"").unwrap_or(whole.len() + 1);
        assert_eq!(whole[..calls.saturating_sub(1)], text, "{events:?}");
        assert_eq!(heard(caller, &pieces), whole, "{events:?}");
    }
}

#[test]
fn a_spoilt_stream_fails_or_gives_json_of_a_bounded_size() {
    let mut answers = 0;
    for mut dice in cases(300) {
        let (caller, agent) = (dice.pick(&[Chat, A2a]), dice.pick(&[Chat, A2a]));
        let (mut sound, _) = answer(&mut dice, agent);
        for _ in 0..dice.below(3) {
            let again = dice.pick(&sound);
            sound.insert(dice.below(sound.len()), again);
        }
        let spoilt = |it: Value| if dice.one_in(2) { dice.spoilt(it) } else { it.to_string() };
        let events: Vec<_> = sound.into_iter().map(spoilt).map(Bytes::from).collect();
        let (_, transcript) = transcript(caller);
        let outcome = fold(&transcript, agent, &events);
        let reply = transcript.reply();
        assert!(outcome.is_err() || reply.is_some(), "{events:?}");
        answers += usize::from(outcome.is_ok());
        let given: usize = events.iter().map(Bytes::len).sum();
        let out: Vec<_> = outcome.into_iter().flatten().chain(reply).collect();
        assert!(out.iter().map(Bytes::len).sum::<usize>() < 2000 + 10 * given, "{events:?}");
        let mut before = Value::Null;
        for piece in &out {
            assert!(!piece.contains(&b'\n'), "{piece:?}");
            let mut value = parse(piece).unwrap();
            assert!(convert::event(value.clone(), Version::V03).is_object(), "{piece:?}");
            rest03::reply(&mut value);
            if value["task"].is_object() {
                assert!(task::updates(&before, &value["task"]).iter().all(Value::is_object));
                before = value["task"].take();
                assert_eq!(task::updates(&before, &before), [Value::Null; 0]);
            }
        }
    }
    assert!(answers > 30, "few cases got past the syntax");
}

#[test]
fn a_spoilt_completion_fails_or_splits_into_json() {
    for mut dice in cases(200) {
        let (events, _) = answer(&mut dice, Chat);
        let events: Vec<_> = events.iter().map(|it| Bytes::from(it.to_string())).collect();
        let (_, first) = transcript(Chat);
        fold(&first, Chat, &events).unwrap();
        let whole = dice.spoilt(parse(&first.reply().unwrap()).unwrap());
        let (_, second) = transcript(dice.pick(&[Chat, A2a]));
        let Ok(pieces) = second.take_completion(whole.clone().into()) else { continue };
        for piece in pieces.into_iter().chain(second.close().unwrap()).chain(second.reply()) {
            assert!(parse(&piece).unwrap().is_object(), "{whole}");
        }
    }
}
