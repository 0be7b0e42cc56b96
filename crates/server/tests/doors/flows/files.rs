//! Built-in agents that come from files.

use std::fs;

use serde_json::json;

use super::{Studio, answer, ask};
use crate::support::{Setup, agent::MockAgent, assert_has};

const OWL: &str = "steps:\n  a:\n    type: reply\n    text: Hoot, {{ question }}\n";

#[tokio::test]
async fn a_file_in_flows_is_an_agent_and_a_bad_edit_leaves_the_last_good_one() {
    let mut studio = Studio::echo().await;
    let file = studio.app.file("flows/Wise Owl.yaml");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, OWL).unwrap();
    studio.app.apply().await;
    assert_eq!(answer(&studio.shop, "wise-owl", "you").await, "Hoot, you");
    assert_has(
        &studio.list("/v1/flows").await[0],
        json!({ "agent": "Wise Owl", "path": "flows/Wise Owl.yaml", "is_published": true }),
    );
    assert_eq!(
        studio.operator.post("/v1/flows/wise-owl/publish", json!({})).await.outcome(),
        "409 card_owned_by_file"
    );

    for (edit, line, message) in [
        (
            OWL.replace("question", "quest"),
            4,
            "`steps.a.text` uses `quest`, which is neither a variable nor a step",
        ),
        (OWL.replace("steps", "step"), 1, "`steps` is required"),
    ] {
        fs::write(&file, edit).unwrap();
        studio.app.restart().await;
        let status = studio.app.apply().await;
        assert_has(
            &status["problems"][0],
            json!({ "line": line, "severity": "error", "message": message }),
        );
        assert_eq!(answer(&studio.shop, "wise-owl", "you").await, "Hoot, you");
    }
    fs::remove_file(&file).unwrap();
    studio.app.apply().await;
    assert_eq!(ask(&studio.shop, "wise-owl", "you").await.outcome(), "409 no_endpoint");
    assert_eq!(studio.app.presence("Wise Owl").await, "lapsed");
}

#[tokio::test]
async fn an_agent_with_instructions_is_called_as_written_and_what_is_only_scanned_is_not_run() {
    let model = MockAgent::echo().await;
    let prompt = "---\nname: poet\ndescription: Rhymes.\nmodel: sonnet\n---\nRhyme {{ question }} and {{ nothing }}.";
    let files = vec![("fleetbook.toml", format!("[models.tiny]\nurl = \"{}\"", model.url))];
    let scanned =
        vec![(".claude/agents/poet.md", prompt.to_owned()), ("flows/owl.yaml", OWL.to_owned())];
    let app = Setup { files, scanned, ..Setup::default() }.start().await;
    assert_eq!(ask(&app.operator(), "poet", "tea").await.outcome(), "409 no_endpoint");
    fs::write(app.file("poet.yaml"), "extends: poet\nallowedTools: []").unwrap();
    app.apply().await;
    let done = ask(&app.operator(), "poet", "tea").await.expect(200);
    assert_eq!(done["text"], "echo: tea");
    assert_eq!(
        done["run"]["steps"][0]["note"],
        "The fleet has no model `sonnet`, so its default, `tiny`, was used."
    );
    let system = json!({ "role": "system", "content": "Rhyme {{ question }} and {{ nothing }}." });
    assert_eq!(model.seen(axum::http::Method::POST)[0].body["messages"][0], system);
    assert_eq!(app.presence("poet").await, "unseen", "only a harness of its own makes it alive");
    assert_eq!(ask(&app.operator(), "owl", "hi").await.outcome(), "404 agent_not_found");
}
