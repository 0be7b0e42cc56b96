//! Only the fleet folder's own `fleetbook.toml` starts a program.

use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::support::{Setup, TestApp, seconds, text};

/// A server whose program leaves a file at `mark`, and ends.
fn settings(mark: &Path) -> Vec<(&'static str, String)> {
    let table = format!("[servers.local]\ncommand = \"touch\"\nargs = [{}]\n", json!(mark));
    vec![("fleetbook.toml", table)]
}

#[tokio::test]
async fn g2_no_request_names_a_program_not_even_an_operators() {
    let (app, folder) = (TestApp::start().await, TempDir::new().unwrap());
    let (mark, url) = (folder.path().join("mark"), "http://0.0.0.0/");
    for body in [
        json!({ "command": "touch", "args": [mark] }),
        json!({ "url": url, "command": "touch" }),
        json!({ "url": url, "args": [mark] }),
        json!({ "url": url, "env": { "A": "b" } }),
        json!({ "url": url, "cwd": folder.path() }),
        json!({ "url": url, "transport": "stdio" }),
    ] {
        for (method, path) in [("PUT", "/v1/servers/local"), ("POST", "/v1/server-previews")] {
            let reply = app.operator().send(method, path, body.to_string()).await;
            assert!(
                reply.status == 400 && reply.text.contains("would start a program"),
                "{}",
                reply.text
            );
        }
    }
    assert_eq!(app.operator().get("/v1/servers").await.expect(200)["items"], json!([]));
    assert!(!mark.exists());
}

#[tokio::test]
async fn g2_a_scanned_folder_declares_no_server() {
    let folder = TempDir::new().unwrap();
    let mark = folder.path().join("mark");
    let mut app = Setup { scanned: settings(&mark), ..Setup::default() }.start().await;
    app.advance(seconds(1)).await;
    assert_eq!(app.operator().get("/v1/servers").await.expect(200)["items"], json!([]));
    assert!(!mark.exists());
}

#[tokio::test]
async fn g2_a_program_belongs_to_its_file_and_the_database_alone_does_not_start_it() {
    let folder = TempDir::new().unwrap();
    let mark = folder.path().join("mark");
    let mut app = Setup { files: settings(&mark), ..Setup::default() }.start().await;
    let (operator, probe) = (app.operator(), "/v1/servers/local/probe");
    operator.post(probe, json!({})).await.expect(200);
    let edit = operator.put("/v1/servers/local", json!({ "url": "http://0.0.0.0/" })).await;
    for reply in [edit, operator.delete("/v1/servers/local").await] {
        assert_eq!(reply.outcome(), "409 server_owned_by_file");
    }
    app.stop().await;
    std::fs::remove_file(&mark).expect("the file's program has run");

    let bare = app.twin().await;
    let server = bare.operator().post(probe, json!({})).await.expect(200);
    assert!(text(&server["health"]["last_probe"]["error"]).contains("without its fleet folder"));
    assert!(!mark.exists());
}
