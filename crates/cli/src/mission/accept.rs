//! Reading a mission's diff, and applying the one that was read.

use std::io::{IsTerminal, stdout};

use anyhow::ensure;
use fleetbook_model::mission::{MissionDiff, MissionState, MissionView};
use serde_json::json;

use super::views;
use crate::{
    gate::confirm,
    output::{self, print_line},
    session::Session,
    text,
};

pub async fn diff(session: &Session, id: i64) -> anyhow::Result<()> {
    let (MissionView { mission, .. }, read) = read(session, id).await?;
    session.print(json!(read), |MissionDiff { diff, digest, files }| {
        output::print(&if stdout().is_terminal() { inert(&diff) } else { diff })?;
        output::note(&match mission.state {
            _ if files.is_empty() => "No finished task has changed a file.".to_owned(),
            MissionState::Validated => {
                format!("To apply this: fleetbook mission accept {id} --digest {digest}")
            }
            _ => format!("The mission is {}. {}", views::state(&mission), views::next(&mission)),
        });
        Ok(())
    })
}

pub async fn run(session: &Session, id: i64, given: Option<String>) -> anyhow::Result<()> {
    let (MissionView { mission, .. }, MissionDiff { diff, digest, files }) =
        read(session, id).await?;
    let (changes, project) = (text::counted(files.len(), "file"), &mission.project);
    let question = format!("Apply this change of {changes} to `{project}`?");
    if given.is_none() || session.client.target()?.is_key_found() {
        ensure!(
            mission.state == MissionState::Validated,
            "mission {id} is {}, and only a validated one can be accepted",
            views::state(&mission)
        );
        match &given {
            Some(given) => {
                ensure!(*given == digest, "the diff has another digest; read it again");
                confirm::use_of_found_key("accept a diff", &inert(&diff), &question)?;
            }
            None => {
                ensure!(
                    confirm::has_terminal(),
                    "there is no terminal to show the diff at; read it with `fleetbook mission diff {id}`, and pass its --digest"
                );
                confirm::agreed(&inert(&diff), &question)?;
            }
        }
    }
    let request = session.client.post(&["missions", &id.to_string(), "accept"])?;
    let say = |_: MissionView| {
        print_line(&format!("Changed {changes} in `{project}`. Nothing is committed."))
    };
    session.answer(request.body(&json!({ "digest": given.unwrap_or(digest) })), say).await
}

async fn read(session: &Session, id: i64) -> anyhow::Result<(MissionView, MissionDiff)> {
    let (client, id) = (&session.client, id.to_string());
    let view = client.get(&["missions", &id])?.reply().await?;
    Ok((view, client.get(&["missions", &id, "diff"])?.reply().await?))
}

/// A carriage return at a line's end is part of the change, so it is spelt out too.
fn inert(diff: &str) -> String {
    diff.split_terminator('\n').map(|it| text::line(&it.replace('\t', "    ")) + "\n").collect()
}
