//! What is asked at once has one right outcome, also through two servers on one database.

use futures_util::future::join_all;
use serde_json::json;

use super::{Hand, code};
use crate::support::{Setup, TestApp, column, text};

async fn two_servers() -> [TestApp; 2] {
    let first = Setup { guests: true, is_shared: true, ..Setup::default() }.start().await;
    let second = first.twin().await;
    [first, second]
}

fn racers(servers: &[TestApp; 2], count: usize) -> Vec<Hand> {
    let racer =
        |number: usize| Hand::new(&servers[number % 2].anonymous(), &format!("racer-{number}"));
    (0..count).map(racer).collect()
}

#[tokio::test]
async fn b1_of_concurrent_claims_one_wins_and_the_others_are_told_who() {
    let servers = two_servers().await;
    let racers = racers(&servers, 24);
    let task = racers[0].task("Fish", json!({})).await;
    let answers = join_all(racers.iter().map(|racer| racer.claim("claim", &task))).await;
    let (won, lost): (Vec<_>, Vec<_>) =
        racers.iter().zip(&answers).partition(|(_, answer)| code(answer) == "ok");
    let [(winner, receipt)] = won[..] else { panic!("{answers:?}") };
    for (_, refusal) in lost {
        assert_eq!(
            [&refusal["code"], &refusal["holder"], &refusal["expires_at"]],
            [&json!("claim_failed"), &json!(winner.agent), &receipt["expires_at"]]
        );
    }
    for reader in &racers[..2] {
        assert_eq!(reader.holders(&task).await, [&*winner.agent]);
    }
}

#[tokio::test]
async fn b1_concurrent_registrations_make_one_agent() {
    let servers = two_servers().await;
    let racers = racers(&servers, 24);
    let register = |racer| Hand::ask(racer, "agent_register", json!({ "id": "otter" }));
    let answers = join_all(racers.iter().map(register)).await;
    assert!(answers.iter().all(|answer| answer["success"] == true), "{answers:?}");
    assert_eq!(answers.iter().filter(|answer| answer["created"] == true).count(), 1);
    assert_eq!(column(&racers[0].ask("agent_list", json!({})).await["agents"], "id"), ["otter"]);
}

#[tokio::test]
async fn b1_a_claim_that_races_a_completion_never_outlives_it() {
    let servers = two_servers().await;
    let [claimer, closer, rival] = &racers(&servers, 3)[..] else { unreachable!() };
    for _ in 0..10 {
        let task = closer.task("Fish", json!({})).await;
        let (claimed, completed, cancelled) = tokio::join!(
            claimer.claim("claim", &task),
            closer.on("task_complete", &task),
            rival.on("task_cancel", &task)
        );
        let status = match (&*completed, &*cancelled) {
            ("ok", "task_not_found") => "completed",
            ("task_not_found", "ok") => "cancelled",
            both => panic!("{both:?}"),
        };
        let mut expected = vec!["task.created".to_owned(), format!("task.{status}")];
        match &*code(&claimed) {
            "ok" => expected.insert(1, "task.claimed".to_owned()),
            refusal => assert_eq!(refusal, "claim_failed"),
        }
        let events = servers[0].events().into_iter().filter(|it| it["board"]["task_id"] == task);
        assert_eq!(events.map(|event| text(&event["type"])).collect::<Vec<_>>(), expected);
        let stands = claimer.status(&task).await;
        assert_eq!((&stands["status"], &stands["claims"]), (&json!(status), &json!([])));
    }
}

#[tokio::test]
async fn b1_racers_for_the_next_task_each_get_another() {
    let servers = two_servers().await;
    let racers = racers(&servers, 16);
    let titles: Vec<_> = (0..10).map(|number| number.to_string()).collect();
    for title in &titles {
        racers[0].task(title, json!({})).await;
    }
    let answers = join_all(racers.iter().map(|racer| racer.claim_next(json!({})))).await;
    let mut taken: Vec<_> = answers.iter().filter_map(|it| it["task"]["title"].as_str()).collect();
    taken.sort_unstable();
    assert_eq!(taken, titles);
}

#[tokio::test]
async fn b1_opposite_edges_and_edits_of_one_version_have_one_winner() {
    let servers = two_servers().await;
    let racers = racers(&servers, 2);
    let ends = [racers[0].task("A", json!({})).await, racers[0].task("B", json!({})).await];
    let (note, at) =
        (racers[0].note("Dams", "", json!({})).await, racers[0].status(&ends[0]).await);
    let edge = |own: usize| json!({ "from_task_id": ends[own], "to_task_id": ends[1 - own], "type": "blocks" });
    let task = json!({ "task_id": ends[0], "title": "C", "expected_updated_at": at["updated_at"] });
    let note = json!({ "id": note, "content": "Mud", "expected_version": 1 });
    for (tool, arguments, refusal) in [
        ("task_edge_upsert", [edge(0), edge(1)], "cycle"),
        ("task_update", [task.clone(), task], "version_conflict"),
        ("write", [note.clone(), note], "version_conflict"),
    ] {
        let calls = racers.iter().zip(arguments).map(|(racer, own)| racer.attempt(tool, own));
        let mut codes: Vec<_> = join_all(calls).await.iter().map(code).collect();
        codes.sort_by_key(|code| code != "ok");
        assert_eq!(codes, ["ok", refusal]);
    }
}
