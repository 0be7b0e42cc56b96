use fleetbook_wire::a2a::{
    Version::{V1, V03},
    convert,
};
use serde_json::{Value, json};

/// One message in 0.3 and in 1.0.
fn messages() -> (Value, Value) {
    let old = json!([
        { "kind": "text", "text": "a", "odd": 1 },
        { "kind": "file", "file": { "bytes": "AA==", "mimeType": "image/png", "name": "a" } },
        { "kind": "file", "file": { "uri": "https://example.com/a" } },
        { "kind": "data", "data": { "kind": "text" } },
        { "kind": "data", "data": { "value": [1] }, "metadata": { "data_part_compat": true } },
    ]);
    let new = json!([
        { "text": "a", "odd": 1 },
        { "raw": "AA==", "mediaType": "image/png", "filename": "a" },
        { "url": "https://example.com/a" },
        { "data": { "kind": "text" } },
        { "data": [1] },
    ]);
    (
        json!({ "kind": "message", "role": "user", "parts": old }),
        json!({ "role": "ROLE_USER", "parts": new }),
    )
}

#[test]
fn a_request_converts_both_ways() {
    let (old, new) = messages();
    let old = json!({ "message": old, "configuration": { "blocking": false, "pushNotificationConfig": {} } });
    let new = json!({ "message": new, "configuration": { "returnImmediately": true, "taskPushNotificationConfig": {} } });
    assert_eq!(convert::request(old.clone(), V1), new);
    assert_eq!(convert::request(new, V03), old);
}

#[test]
fn each_event_converts_both_ways() {
    let (old, new) = messages();
    let (asks, asks_new) = (
        json!({ "state": "input-required", "message": old }),
        json!({ "state": "TASK_STATE_INPUT_REQUIRED", "message": new }),
    );
    for (old, new) in [
        (old.clone(), json!({ "message": new })),
        (
            json!({ "kind": "task", "status": asks, "history": [old], "artifacts": [{ "parts": old["parts"] }] }),
            json!({ "task": { "status": asks_new, "history": [new], "artifacts": [{ "parts": new["parts"] }] } }),
        ),
        (
            json!({ "kind": "status-update", "status": asks, "final": true, "odd": 1 }),
            json!({ "statusUpdate": { "status": asks_new, "odd": 1 } }),
        ),
        (
            json!({ "kind": "artifact-update", "artifact": { "parts": old["parts"] } }),
            json!({ "artifactUpdate": { "artifact": { "parts": new["parts"] } } }),
        ),
    ] {
        assert_eq!(convert::event(old.clone(), V1), new);
        assert_eq!(convert::event(new.clone(), V1), new);
        assert_eq!(convert::event(new, V03), old);
    }
}

#[test]
fn a_wrong_type_anywhere_is_left_as_it_is() {
    for odd in [json!(null), json!(1), json!("a"), json!([1])] {
        for to in [V1, V03] {
            for convert in [convert::request, convert::event, convert::task] {
                assert_eq!(convert(odd.clone(), to), odd);
                let part = json!({ "file": odd, "data": odd, "metadata": odd });
                convert(
                    json!({ "message": { "parts": [odd, part] }, "status": odd, "configuration": odd }),
                    to,
                );
            }
        }
    }
}
