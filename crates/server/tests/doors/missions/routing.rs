//! Who gets a task, with which skills, and what they may delegate.

use serde_json::json;

use super::{Extra, Say, Team, fiche, plan, skill, task, write};
use crate::support::{assert_has, column, text};

#[tokio::test]
async fn a_task_finds_its_agent_in_the_library_and_skills_in_that_agents_scope() {
    let about =
        json!({ "description": "Tunes slow database queries.", "scope": { "domain": "data" } });
    let files = vec![
        ("library/tuner.md", fiche("tuner", "B", about).1),
        fiche("skill-router", "A", json!({})),
        skill("indexes", "domain: data\ntags: [queries]"),
        skill("patter", "domain: sales\ntags: [queries]"),
        skill("tier-b-preface", ""),
    ];
    let team = Team::with(Extra { files, ..Extra::default() }, |turn| match turn.name() {
        "plan" => {
            Some(plan([task("a", json!({ "title": "Tune the database queries", "agent": null }))]))
        }
        "route" => {
            let skill =
                if turn.context["task"]["lastError"].is_null() { "patter" } else { "indexes" };
            Some(Say::Json(json!({ "kind": "done", "agent": "tuner", "skills": [skill] })))
        }
        _ => None,
    })
    .await;
    assert_eq!(team.operator.get("/v1/agents/tuner").await.status, 404);
    team.run("validated").await;
    team.app.agent("tuner").await;

    let routes = team.model.turns("route");
    let best = &routes[0].context["candidates"][0];
    assert_has(
        best,
        json!({ "id": "tuner", "skills": [{ "id": "indexes", "summary": "All about indexes." }] }),
    );
    assert!(text(&routes[1].context["task"]["lastError"]).contains("scope"));
    let work = team.model.turns("work").remove(0);
    assert_eq!(column(&work.context["skills"], "id"), ["indexes", "manners"]);
    assert!(
        work.system.contains("BODY OF tier-b-preface")
            && !work.body.to_string().contains("BODY OF indexes")
    );
    assert!(!routes[0].system.contains("preface"));
}

#[tokio::test]
async fn a_lead_takes_the_seat_that_it_extends_and_binds_the_workers() {
    let lead = "---\nid: lead\ntier: A\nextends: mission-planner\ndelegates: [writer]\nlimits: [Only docs.]\n---\nYou are <lead>.";
    let files = vec![("agents/lead.md", lead.to_owned()), fiche("writer", "B", json!({}))];
    let team = Team::with(Extra { settings: "lead = \"lead\"", files, peers: 0 }, |_| None).await;
    team.run("validated").await;
    let planner = team.model.turns("plan").remove(0);
    assert_eq!(planner.agent, "lead");
    assert!(
        planner.system.contains("You are <mission-planner>")
            && planner.system.contains("Only docs.")
    );
    assert_eq!(column(&planner.context["delegates"], "id"), ["writer"]);
    // The plan asked for `coder`.
    assert_eq!(team.model.agents("work"), ["writer"]);
}

#[tokio::test]
async fn a_subtask_is_judged_and_reviewed_and_gets_no_more_than_its_parent() {
    let files = vec![
        fiche("coder", "B", json!({ "delegates": ["writer"] })),
        fiche("writer", "B", json!({})),
    ];
    let team = Team::with(Extra { files, ..Extra::default() }, |turn| {
        let hand = |title, sandbox, risk| {
            json!({ "to": "writer", "subtask": { "title": title, "sandbox": sandbox, "risk": risk } })
        };
        match (turn.name(), turn.key()) {
            ("plan", _) => Some(plan([task("a", json!({ "sandbox": "src" }))])),
            ("work", "a") if turn.context["task"]["delegations"] == json!([]) => {
                let mut last = hand("Risky", "", "high");
                last["kind"] = "delegate".into();
                let [wide, narrow] = ["docs", "src/note"].map(|it| Say::Tool("delegate", hand("Note", it, "low")));
                turn.steps([wide, narrow, Say::Json(last)])
            }
            ("work", "a/1") => turn.steps([write("src/note", "A note.\n")]),
            _ => None,
        }
    })
    .await;
    let mission = team.begin(json!({})).await;
    assert_eq!(team.decide(false).await["step"], "a/2");
    team.ends(&mission, "validated").await;

    let mut turns = team.model.turns("work");
    turns.retain(|it| it.key() == "a");
    assert!(turns[2].results[0].contains("outside this task's sandbox"));
    assert_has(
        &turns[2].results[1].parse().unwrap(),
        json!({ "kind": "done", "files": ["src/note"] }),
    );
    assert_eq!(turns[3].context["task"]["delegations"][1]["result"]["kind"], "blocked");
    assert_eq!(
        column(&team.task(&mission, "a/1").await["reviews"], "by"),
        ["quality-controller", "reviewer"]
    );
    assert_eq!(team.diff(&mission).await["files"], json!(["src/note"]));
}

#[tokio::test]
async fn a_claude_code_agent_in_the_library_takes_tasks() {
    let plain = "---\nname: scribe\ndescription: Writes.\n---\nYou are <scribe>.".to_owned();
    let extra = Extra { files: vec![("library/agents/scribe.md", plain)], ..Extra::default() };
    let team = Team::with(extra, |turn| {
        (turn.name() == "plan").then(|| plan([task("a", json!({ "agent": "scribe" }))]))
    })
    .await;
    team.run("validated").await;
    assert_eq!(team.model.agents("work"), ["scribe"]);
}

#[tokio::test]
async fn a_fiche_is_told_its_role_and_outside_a_mission_its_output_format() {
    let coder = fiche("coder", "B", json!({ "role": "Writes code.", "output_format": "verse" }));
    let extra = Extra { files: vec![coder], ..Extra::default() };
    let team = Team::with(extra, |_| None).await;
    team.run("validated").await;
    let context = json!({ "task": { "id": "a", "turn": "work" } }).to_string();
    team.operator.post("/v1/calls", json!({ "to": "coder", "text": context })).await.expect(200);
    crate::support::wait_until("both turns", async || team.model.turns("work").len() == 2).await;
    let told = team.model.turns("work").into_iter().map(|turn| {
        ["Role: Writes code.", "Output format: verse"].map(|words| turn.system.contains(words))
    });
    assert_eq!(told.collect::<Vec<_>>(), [[true, false], [true, true]]);
}

#[tokio::test]
async fn an_agent_with_a_scope_is_told_of_its_five_best_skills_though_none_has_a_tag() {
    let mut files = vec![fiche("tuner", "B", json!({ "scope": { "domain": "data" } }))];
    files.extend(["a", "b", "c", "d", "e", "vacuum"].map(|id| skill(id, "domain: data")));
    files.push(skill("tables", "domain: sales"));
    let team = Team::with(Extra { files, ..Extra::default() }, |turn| match turn.name() {
        "plan" => Some(plan([task("a", json!({ "title": "Vacuum tables", "agent": "tuner" }))])),
        _ => None,
    })
    .await;
    team.run("validated").await;
    let work = team.model.turns("work").remove(0);
    assert_eq!(column(&work.context["skills"], "id"), ["a", "b", "c", "d", "manners", "vacuum"]);
}
