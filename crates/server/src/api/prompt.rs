//! The instructions that tell a sub-agent how to report through this API.

use fleetbook_core::Spawned;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'~');

/// The spawner's text appears only as JSON inside a quoted shell word, so it stays text.
pub fn for_sub_agent(
    base_url: &str,
    Spawned { sighting, key, task_id, task_title }: &Spawned,
) -> String {
    let agent = &sighting.agent;
    let post = |path: &str, body: Value| {
        let bearer = format!("Authorization: Bearer {}", key.secret.reveal());
        let (url, body) = (format!("{base_url}{path}"), body.to_string());
        let words = [
            "curl",
            "-sS",
            &url,
            "-H",
            &bearer,
            "-H",
            "Content-Type: application/json",
            "-d",
            &body,
        ];
        shlex::try_join(words).expect("JSON and URLs hold no zero byte")
    };
    let heartbeat = format!("/v1/agents/{}/heartbeat", utf8_percent_encode(&agent.id, RESERVED));
    let register = post("/v1/agents", json!({ "id": agent.id }));
    let busy = post(
        &heartbeat,
        json!({ "activity": "busy", "task_id": task_id, "task_title": task_title }),
    );
    let idle = post(&heartbeat, json!({ "activity": "idle", "task_id": null, "task_title": null }));
    let (name, role) = (json!(agent.id), agent.role().unwrap_or_default());
    let seconds = (sighting.timeout / 3).as_secs().max(1);
    format!(
        "You are the sub-agent {name}, with the role {role}. Report to the fleet's registry with these commands.

1. Before anything else, register:
   {register}

2. Then say that you are busy. Send this again about every {seconds} s while you work, or you will show as gone:
   {busy}

3. When you have finished, go idle:
   {idle}

The key in these commands is yours alone. Do not repeat it anywhere else.
"
    )
}
