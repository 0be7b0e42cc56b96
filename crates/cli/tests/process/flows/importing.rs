//! `flow import`.

use std::fs;

use serde_json::{Value, json};

use super::import;
use crate::support::{Home, assert_contains, text};

/// A Flowise flow whose one step uses a tool that we lack.
fn export() -> Value {
    let start = json!({ "name": "startAgentflow", "label": "Start", "inputs": {} });
    let inputs = json!({ "toolAgentflowSelectedTool": "gmail" });
    let send = json!({ "name": "toolAgentflow", "label": "Send", "inputs": inputs });
    json!({
        "nodes": [{ "id": "startAgentflow_0", "data": start }, { "id": "toolAgentflow_0", "data": send }],
        "edges": [{ "source": "startAgentflow_0", "target": "toolAgentflow_0" }],
    })
}

#[tokio::test]
async fn a_missing_tool_is_named_with_its_mapping_and_keeps_the_flow_a_draft() {
    let home = Home::new();
    let server = home.serve("").await;
    home.write("Mail Room.json", export());
    let first = home.run("flow import 'Mail Room.json'").await;
    assert_contains(&first.expect(1), &format!("mail-room  {}/canvas/", server.url));
    assert_contains(&first.stderr, "error at `send`: we lack the tool `gmail`");
    assert_contains(&first.stderr, "add --into mail-room --map send=SERVER.TOOL\n");
    assert_contains(
        &home.run("flow show mail-room").await.expect(0),
        "Problems\n  error at `send`",
    );
    home.run("flow publish mail-room").await.expect_error(1, "send");
    home.run("call mail-room Hello").await.expect_error(1, "not been published");

    home.write("other.json", export());
    let line = "flow import other.json --into mail-room --map send=mail.send --map fax=a.b --json";
    let second = home.run(line).await.json(0);
    assert_eq!((&second["name"], &second["version"]), (&json!("Mail Room"), &json!(1)));
    assert_eq!(second["flow"]["steps"]["send"]["tool"], "mail.send");
    assert_contains(&text(&second["problems"][0]["message"]), "`fax` matches nothing");
    assert_eq!(server.operator.list("flows").await.len(), 1);
}

#[tokio::test]
async fn output_needs_no_server_and_replaces_no_file_unasked() {
    let home = Home::new();
    home.write("mail.json", export());
    let line = "flow import mail.json --output fleet/flows/mail.yaml";
    let first = home.run(line).await;
    assert_eq!(first.expect(1), "Wrote fleet/flows/mail.yaml\n");
    assert_contains(&first.stderr, "add --replace --map send=SERVER.TOOL\n");
    home.run("check fleet").await.expect(1);

    let line = format!("{line} --map gmail=mail.send");
    home.run(&line).await.expect_error(1, "exists already");
    home.run(&format!("{line} --replace")).await.expect(0);
    assert_eq!(home.run("check fleet --json").await.json(0)["agents"][0]["id"], "mail");
    let ours = home.run("flow import fleet/flows/mail.yaml --map a=b.c --output copy.yaml").await;
    assert_contains(&ours.stderr, "--map has no effect");
    for flags in ["--output mail.json", "--map gmail", "--output a.yaml --draft"] {
        home.run(&format!("flow import mail.json {flags}")).await.expect(2);
    }
}

#[tokio::test]
async fn a_file_is_read_as_windows_saves_it() {
    let home = Home::new();
    let file = "\u{feff}name: Own\r\nsteps:\r\n  say:\r\n    type: reply\r\n    text: |\r\n      Thé\r\n      vert\r\n";
    let wide = |unit: fn(u16) -> [u8; 2]| file.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in [file.into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        fs::write(home.path("tea.yaml"), bytes).unwrap();
        let line = "flow import tea.yaml --name Tea --output out.yaml --replace --json";
        let flow = &home.run(line).await.json(0)["flow"];
        assert_eq!(flow["name"], "Tea");
        assert_eq!(flow["steps"]["say"]["text"], "Thé\nvert\n");
    }
}

#[tokio::test]
async fn a_file_that_is_no_sound_flow_saves_nothing() {
    let home = Home::new();
    let server = home.serve("").await;
    let steps = json!({ "say": { "type": "reply", "text": "Hi", "next": "gone\u{1b}[2J" } });
    let dangling = import(&home, "broken", steps, "").await;
    assert_eq!(dangling.expect(1), "");
    assert_contains(&dangling.stderr, "error at `say`:");
    assert_contains(&dangling.stderr, "error: nothing is saved");
    assert!(!dangling.stderr.contains('\u{1b}'), "{dangling:?}");

    home.run("flow import absent.json").await.expect_error(1, "cannot read absent.json");
    let large = vec![b' '; 2 << 20];
    for (bytes, cause) in [
        (&b""[..], "holds no flow"),
        (b"[1]", "holds no flow"),
        (b"{\n\"steps\": ]", "line 2"),
        (b"name: Th\xe9", "not UTF-8"),
        (&large, "1 MiB"),
    ] {
        fs::write(home.path("bad.json"), bytes).unwrap();
        for flags in ["--name Bad", "--output bad.yaml"] {
            home.run(&format!("flow import bad.json {flags}")).await.expect_error(1, cause);
        }
    }
    assert!(server.operator.list("flows").await.is_empty() && !home.path("bad.yaml").exists());
}
