//! What happened on the board, in the few words that `fleetbook watch` has room for.

use fleetbook_model::{event::BoardChange, text::abridged};

use super::fields::short;

const MAX_TEXT_CHARACTERS: usize = 80;

/// The parts of a line, without who did it.
pub fn parts(change: &BoardChange) -> Vec<String> {
    let brief = |text: &String| abridged(text, MAX_TEXT_CHARACTERS);
    let outcome = change.completion.as_ref().and_then(|completion| completion.outcome.as_ref());
    let edge = |from, kind, to| format!("{} {kind} {}", short(from), short(to));
    let task_edge = change.task_edge.as_ref();
    let task_edge = task_edge.map(|it| edge(&it.from_task_id, &it.kind, &it.to_task_id));
    let parts = [
        task_edge.or(change.task_id.as_ref().map(|id| format!("task {}", short(id)))),
        change.note_id.as_ref().map(|id| format!("note {}", short(id))),
        change.note_edge.as_ref().map(|it| edge(&it.from_id, &it.kind, &it.to_id)),
        change.title.as_ref().map(|title| format!("`{}`", brief(title))),
        change.claim.as_ref().map(|claim| format!("{}: {}", claim.agent, claim.aspect)),
        change.merged.as_ref().map(|[duplicate, kept]| format!("{duplicate} into {kept}")),
        change.prior_status.map(|status| format!("(was {status})")),
        change.reason.as_ref().or(outcome).map(|words| format!("({})", brief(words))),
    ];
    parts.into_iter().flatten().collect()
}
