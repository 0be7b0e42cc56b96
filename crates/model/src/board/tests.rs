//! The indexes against a plain scan, and the claims' promises, over random histories.

use std::time::Duration;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::{request::*, *};
use crate::identity::AgentId;

const AGENTS: [&str; 3] = ["heron", "otter", "newt"];

fn minute(count: u64) -> Timestamp {
    Timestamp::from_millis(1_000_000) + Duration::from_secs(60 * count)
}

/// Applies one step, chosen by small numbers. A refused step changes nothing.
fn step(board: &mut Board, (act, a, b): (u8, usize, usize), count: u64) {
    let (now, agent) = (minute(count), AgentId::from(AGENTS[b % 3]));
    let pick = |index: usize| board.iter().nth(index % board.iter().count().max(1));
    let terms = ClaimTerms { aspect: None, ttl_minutes: Some(a as i64) };
    let entry = match (act, pick(a), pick(b)) {
        (0 | 1, ..) => {
            let request = match a % 4 {
                0 => {
                    json!({ "title": "", "task_type": "gate", "metadata": { "gate_type": "timer", "ready_at": minute(count + 9) } })
                }
                1 => {
                    json!({ "title": "", "tags": ["x"], "metadata": { "capabilities": ["Rust", "go"], "rank": [b % 2] } })
                }
                _ => json!({ "title": "", "metadata": { "rank": b % 2 } }),
            };
            let request = serde_json::from_value(request).unwrap();
            Task::new(&request, (*format!("{count:036}")).into(), &agent, now)
                .and_then(|task| board.admit(task))
                .ok()
        }
        (2 | 3, Some(from), Some(to)) => {
            board.linked(to, Link::new(from, EdgeType::ALL[(a + b) % 4], &agent, now)).ok()
        }
        (4, Some(from), Some(to)) => to.unlinked(from, EdgeType::Blocks).ok(),
        (5, Some(entry), _) => entry.closed(&agent, TaskStatus::ALL[1 + b % 2], None, now).ok(),
        (6, Some(entry), _) => entry
            .task
            .reopened(now)
            .ok()
            .map(|(task, _)| Entry { task: task.into(), ..entry.clone() }),
        (7 | 8, Some(entry), _) => {
            entry.claimed(&agent, &terms, count as i64, now).ok().map(|(entry, _)| entry)
        }
        (9, Some(entry), _) => entry.reattributed(&AGENTS[a % 3].into(), &agent),
        _ => None,
    };
    entry.into_iter().for_each(|entry| board.put(entry));
    while let Some(number) = { board.overdue(now).next() } {
        board.put(
            board
                .at(number)
                .unwrap()
                .ended(ClaimState::Expired, |claim| claim.expires_at <= now)
                .unwrap()
                .0,
        );
    }
}

fn filters() -> Vec<TaskFilter> {
    let all = TaskFilter::default;
    let ranked =
        Scope { metadata_match: json!({ "rank": 1 }).as_object().cloned(), ..Scope::default() };
    vec![
        all(),
        TaskFilter { readiness: Some(Readiness::Ready), ..all() },
        TaskFilter { readiness: Some(Readiness::Blocked), ..all() },
        TaskFilter { claimed_by: Some("otter".into()), created_since: Some(minute(5)), ..all() },
        TaskFilter {
            created_by: Some("heron".into()),
            status: Some(TaskStatus::Open),
            tags: vec!["x".into()],
            ..all()
        },
        TaskFilter { readiness: Some(Readiness::Ready), ..TaskFilter::within(ranked).unwrap() },
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_indexes_agree_with_a_scan_and_an_aspect_has_one_holder(
        steps in prop::collection::vec((0..10_u8, 0..12_usize, 0..12_usize), 1..60),
    ) {
        let mut board = Board::default();
        for (count, choice) in (0..).zip(steps) {
            step(&mut board, choice, count);
            let now = minute(count);
            // A server that starts now loads the tasks in any order.
            let mut loaded = Board::default();
            board.iter().cloned().collect::<Vec<_>>().into_iter().rev().for_each(|entry| loaded.put(entry));
            for board in [&board, &loaded] {
                for filter in filters() {
                    let mut scanned: Vec<_> = board.iter().filter(|it| board.passes(it, &filter, now)).map(|it| it.number).collect();
                    scanned.reverse();
                    prop_assert_eq!(board.find(&filter, None, now).map(|it| it.number).collect::<Vec<_>>(), scanned);
                }
                for own in [&["rust"][..], &["GO", "rust"]] {
                    let fits = |it: &&Entry| {
                        board.is_ready(it, now) && it.live_claims(now).count() == 0 && it.task.needs().count() <= own.len() / 2 * 2
                    };
                    let next = board.next_for(own.iter().copied(), &TaskFilter::default(), now);
                    prop_assert_eq!(next.map(|it| it.number), board.iter().find(fits).map(|it| it.number));
                }
            }
            prop_assert!(board.iter().all(|entry| entry.live_claims(now).count() <= 1));
            prop_assert_eq!(board.claim_counts(now).0, board.iter().flat_map(|it| it.live_claims(now)).count());
        }
    }
}

#[test]
fn a_prefix_needs_six_characters_and_one_match() {
    let mut board = Board::default();
    for id in ["abcdef1", "abcdef2"] {
        let task = Task::new(
            &TaskCreate::default(),
            (*format!("{id:0<36}")).into(),
            &"otter".into(),
            minute(0),
        );
        board.put(board.admit(task.unwrap()).unwrap());
    }
    let outcome = |given: &str| {
        board.resolve("task_id", given).map(|id| id[..7].to_owned()).map_err(|it| it.code().1)
    };
    assert_eq!(outcome("abcdef2"), Ok("abcdef2".to_owned()));
    assert_eq!(outcome(&"z".repeat(36)), Ok("zzzzzzz".to_owned()));
    assert_eq!(
        ["abcde", "abcdef", "ABCDEF1"].map(outcome),
        ["invalid_request", "ambiguous_id_prefix", "task_not_found"].map(Err)
    );
}
