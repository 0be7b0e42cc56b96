//! A mission's report.

use std::fmt::Write;

use super::{Duty, Judgement, MissionTask, MissionView, Stage, answer::summary};
use crate::text::{abridged, counted};

/// Markdown. Its first line is the dispatcher's own word, so no agent can claim more than happened.
/// What agents wrote is quoted below.
pub fn report(view: &MissionView, tasks: &[MissionTask], files: usize) -> String {
    let MissionView { mission, spent, .. } = view;
    let work = || tasks.iter().filter(|it| it.duty == Duty::Work);
    let done = work().filter(|it| it.stage == Stage::Done).count();
    let state = if mission.paused.is_some() { "paused" } else { mission.state.told() };
    let evaluation = tasks.iter().rfind(|it| it.duty == Duty::Evaluate && it.stage.is_over());
    let doubt = match evaluation.map(|it| it.reviews.last().map(|it| it.verdict)) {
        None | Some(Some(Judgement::Pass)) => String::new(),
        Some(None) => " It has not been evaluated.".to_owned(),
        Some(Some(verdict)) => format!(" Its evaluator says {verdict}."),
    };
    let mut text = format!(
        "Mission {} is {state}: {done} of {} done, {} changed, {} and {} tokens spent.{doubt}\n",
        mission.id,
        counted(work().count(), "task"),
        counted(files, "file"),
        spent.usd,
        spent.tokens,
    );
    let of = |duty| tasks.iter().rfind(|it| it.duty == duty && it.stage == Stage::Done);
    let blocked = tasks
        .iter()
        .filter(|it| it.stage == Stage::Blocked)
        .find_map(|it| Some((&it.key, it.block.as_ref()?)));
    let second =
        match (blocked, of(Duty::Summarise).and_then(|it| summary(&it.outputs.first()?.content))) {
            (Some((key, block)), _) => format!("`{key}` is blocked: {}", block.reason),
            (None, Some(lines)) => lines.join(" "),
            (None, None) => format!("Its objective: {}", mission.objective),
        };
    let _ = writeln!(
        text,
        "{}\n\n## Objective\n\n{}",
        abridged(&second, 400),
        quoted(&mission.objective)
    );
    let is_told = |it: &&MissionTask| {
        it.duty == Duty::Work
            || (it.duty != Duty::Context && !it.outputs.is_empty())
            || it.block.is_some()
            || !it.reviews.is_empty()
    };
    for task in tasks.iter().filter(is_told) {
        let by = task.assignee.as_ref().map(|id| format!(", by `{id}`")).unwrap_or_default();
        let _ = writeln!(
            text,
            "\n## {}: {}\n\n{}{by}, at {} risk.",
            task.key,
            abridged(&task.brief.title, 200),
            task.stage,
            task.brief.risk
        );
        if let Some(block) = &task.block {
            let _ = writeln!(
                text,
                "\n{}",
                quoted(&format!("{}\nTry next: {}", block.reason, block.suggested_next))
            );
        }
        task.outputs.iter().for_each(|it| _ = writeln!(text, "\n{}", quoted(&it.content)));
        let files = task.files.iter().map(|path| format!("- Changes `{path}`\n"));
        let reviews = task.reviews.iter().map(|it| {
            format!("- `{}` says {}: {}\n", it.by, it.verdict, abridged(&it.reasons, 500))
        });
        let leave = task.validations.iter().filter_map(|it| {
            let word = if it.approved? { "allowed" } else { "refused" };
            Some(format!("- A person {word}: {}\n", abridged(&it.action, 500)))
        });
        text.extend(
            Some(files.chain(leave).chain(reviews).collect::<String>())
                .filter(|it| !it.is_empty())
                .map(|list| format!("\n{list}")),
        );
    }
    let kept = mission.proposals.iter().filter(|it| it.is_kept == Some(true));
    let kept: String = kept.map(|it| format!("- {}\n", abridged(&it.text, 1000))).collect();
    text.extend(
        Some(kept).filter(|it| !it.is_empty()).map(|list| format!("\n## Remembered\n\n{list}")),
    );
    text
}

fn quoted(text: &str) -> String {
    text.split(['\n', '\r'])
        .map(|line| format!("> {line}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}
