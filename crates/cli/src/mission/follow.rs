//! A mission's log as it grows, across restarts of the server.

use std::{process::ExitCode, time::Duration};

use fleetbook_model::{
    mail::{Approval, ApprovalState},
    mission::{Mission, MissionNews, MissionState, MissionView},
};
use serde::Deserialize;
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use super::views::{self, Report, Whole};
use crate::{
    client::{Client, ClientError},
    output::{self, Pipe},
    session::Session,
    text,
};

/// Well within the client's patience.
const WAIT_SECONDS: i64 = 20;
const RETRY: Duration = Duration::from_millis(500);
/// As a shell reports an end by SIGINT.
const INTERRUPTED: u8 = 130;

pub struct Log {
    mission: String,
    /// The number of the last line that was read.
    cursor: i64,
}

#[derive(Deserialize)]
struct Lines {
    items: Vec<MissionNews>,
}

impl Log {
    pub fn of(mission: i64) -> Self {
        Self { mission: mission.to_string(), cursor: 0 }
    }

    /// The next lines, or none once the mission has ended and all have been read.
    pub async fn next(&mut self, client: &Client) -> Result<Vec<MissionNews>, ClientError> {
        let mut has_ended = false;
        loop {
            let query = [("cursor", self.cursor), ("wait", WAIT_SECONDS), ("limit", 1000)];
            let request = client.get(&["missions", &self.mission, "log"])?;
            let Lines { items } = request.with(|http| http.query(&query)).reply().await?;
            self.cursor = items.last().map_or(self.cursor, |it| it.number);
            if has_ended || !items.is_empty() {
                return Ok(items);
            }
            // Its last lines may have come since, so the log is read once more.
            let view: MissionView = client.get(&["missions", &self.mission])?.reply().await?;
            has_ended = !view.mission.state.is_active();
        }
    }
}

pub async fn run(session: &Session, view: &MissionView) -> anyhow::Result<ExitCode> {
    let (mission, mut interrupt) = (&view.mission, signal(SignalKind::interrupt())?);
    tokio::select! {
        ended = follow(session, mission) => ended,
        _ = interrupt.recv() => {
            let id = mission.id;
            output::note(&format!(
                "Stopped watching, and left the mission as it is. `fleetbook mission watch {id}` follows it again, and `fleetbook mission cancel {id}` ends it."
            ));
            Ok(INTERRUPTED.into())
        }
    }
}

async fn follow(session: &Session, mission: &Mission) -> anyhow::Result<ExitCode> {
    let (client, mut log) = (&session.client, Log::of(mission.id));
    loop {
        let lines = patiently(async || log.next(client).await).await?;
        if lines.is_empty() {
            return conclude(session, mission.id).await;
        }
        for news in &lines {
            let line = match session.is_json() {
                true => text::json(&json!(news).to_string()),
                false => views::news(news, mission),
            };
            // Whoever cannot read the end must not take it for a success.
            if output::print_part(&(line + "\n"))? == Pipe::Closed {
                return Ok(ExitCode::FAILURE);
            }
            patiently(async || advise(client, news).await).await?;
        }
    }
}

/// Names the command that the mission waits for, if it still does.
async fn advise(client: &Client, news: &MissionNews) -> Result<(), ClientError> {
    if let Some(id) = news.approval {
        let is_settled = match client.get(&["approvals", &id.to_string()])?.reply().await {
            Ok(Approval { state, .. }) => state != ApprovalState::Pending,
            Err(error) if error.is_passing() => return Err(error),
            // An agent's key may follow its mission, and not see the approval.
            Err(_) => false,
        };
        if !is_settled {
            output::note(&format!(
                "To decide, in another terminal: `fleetbook approve {id}`, or `fleetbook refuse {id} --reason TEXT`."
            ));
        }
    } else if news.task.is_none() && news.is_paused {
        let MissionView { mission, .. } =
            client.get(&["missions", &news.mission.to_string()])?.reply().await?;
        mission.paused.iter().for_each(|_| output::note(&views::next(&mission)));
    }
    Ok(())
}

async fn conclude(session: &Session, id: i64) -> anyhow::Result<ExitCode> {
    let (client, id) = (&session.client, id.to_string());
    let (whole, Report { markdown }) = patiently(async || {
        let view = client.get(&["missions", &id])?.reply().await?;
        let tasks = client.list_at(&["missions", &id, "tasks"], &(), usize::MAX).await?.items;
        Ok((Whole { view, tasks }, client.get(&["missions", &id, "report"])?.reply().await?))
    })
    .await?;
    let summary: Vec<_> = markdown.lines().take(2).collect();
    if session.is_json() {
        let mut last = json!(whole.view);
        last["summary"] = summary.join("\n").into();
        output::print(&(text::json(&last.to_string()) + "\n"))?;
    } else {
        output::print(&format!("\n{}{}", text::block(&summary.join("\n")), views::ending(&whole)))?;
    }
    let is_good =
        matches!(whole.view.mission.state, MissionState::Validated | MissionState::Applied);
    Ok(if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Asks again for as long as the server is away.
async fn patiently<T>(
    mut ask: impl AsyncFnMut() -> Result<T, ClientError>,
) -> Result<T, ClientError> {
    let mut is_lost = false;
    loop {
        match ask().await {
            Err(error) if error.is_passing() => {
                if !std::mem::replace(&mut is_lost, true) {
                    output::note(
                        "Lost the server; trying again. The mission goes on when it is back.",
                    );
                }
                tokio::time::sleep(RETRY).await;
            }
            answer => return answer,
        }
    }
}
