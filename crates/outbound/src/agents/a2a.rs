//! Calls an agent that speaks A2A, and follows its task until it stops.

use std::time::Duration;

use fleetbook_model::call::Fault;
use fleetbook_wire::{
    Prompt, Transcript,
    a2a::{Method, Version},
};
use futures_util::StreamExt;
use serde_json::{Value, json};

use super::{
    Agents, Sink, Target, http, pass_on, route,
    rpc::{self, Answer},
};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Asking after a task changes nothing, so it may be tried again.
const POLL_TRIES: u32 = 3;

pub async fn call(
    agents: &Agents,
    target: &Target,
    prompt: &Prompt,
    transcript: &Transcript,
    sink: &impl Sink,
) -> Result<(), Fault> {
    let extended = prompt.extensions().map(|extensions| {
        let mut target = target.clone();
        let names = ["a2a-extensions", "x-a2a-extensions"];
        target.headers.splice(..0, names.map(|name| (name.to_owned(), extensions.to_owned())));
        target
    });
    let outcome =
        converse(agents, extended.as_ref().unwrap_or(target), prompt, transcript, sink).await;
    // The caller knows the task by another id.
    let remote = transcript.reading().remote_task.or_else(|| target.remote_task.clone());
    outcome.map_err(|fault| match remote {
        Some(id) => super::fault::renamed(fault, &id, &transcript.labels().task),
        None => fault,
    })
}

async fn converse(
    agents: &Agents,
    target: &Target,
    prompt: &Prompt,
    transcript: &Transcript,
    sink: &impl Sink,
) -> Result<(), Fault> {
    let request = prompt
        .for_a2a(transcript.labels(), &target.context, target.remote_task.as_deref())
        .map_err(|refusal| Fault::Status {
            status: 400,
            detail: refusal.to_string(),
            retry_after: None,
        })?;
    // A stream names its task at once, so that it can be cancelled.
    let streams = route::find(agents, target).await?.streams.unwrap_or(prompt.streams());
    let method = if streams { Method::Stream } else { Method::Send };
    let Answer { first, rest } = ask(agents, target, method, request).await?;
    // The stream of a task that is continued may begin with the state in which it had stopped.
    let mut is_stale = target.remote_task.is_some() && first.get("task").is_some();
    pass_on(transcript.take_event(first)?, sink).await;
    match rest {
        Some(mut events) => {
            while std::mem::take(&mut is_stale) || !transcript.has_stopped() {
                match events.next().await {
                    Some(event) => pass_on(transcript.take_event(event?)?, sink).await,
                    None if transcript.has_stopped() => break,
                    None => return Err(http::cut_short()),
                }
            }
        }
        None => poll(agents, target, transcript, sink).await?,
    }
    pass_on(transcript.close()?, sink).await;
    Ok(())
}

async fn poll(
    agents: &Agents,
    target: &Target,
    transcript: &Transcript,
    sink: &impl Sink,
) -> Result<(), Fault> {
    let (mut pause, mut failures) = (FIRST_PAUSE, 0);
    while !transcript.has_stopped() {
        let id = transcript.reading().remote_task;
        let id = id.ok_or_else(|| Fault::Garbled("its unfinished task has no id".into()))?;
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
        match ask(agents, target, Method::Get, json!({ "id": id })).await {
            Ok(answer) => {
                failures = 0;
                pass_on(transcript.take_event(answer.first)?, sink).await;
            }
            Err(_) if failures + 1 < POLL_TRIES => failures += 1,
            // Whatever became of this request, the message was sent.
            Err(fault) => return Err(Fault::Garbled(format!("asked for its task, it {fault}"))),
        }
    }
    Ok(())
}

pub async fn cancel(agents: &Agents, target: &Target, task: &str) {
    drop(ask(agents, target, Method::Cancel, json!({ "id": task })).await);
}

async fn ask(
    agents: &Agents,
    target: &Target,
    method: Method,
    params: Value,
) -> Result<Answer, Fault> {
    let mut route = route::find(agents, target).await?;
    let spare = route.streams.is_none().then(|| params.clone());
    let mut outcome = rpc::ask(&agents.client, target, &route, method, params).await;
    if let Some(params) = spare.filter(|_| outcome.as_ref().is_err_and(|it| it.is_version)) {
        route.version = if route.version == Version::V1 { Version::V03 } else { Version::V1 };
        agents.routes.keep(target, &route);
        outcome = rpc::ask(&agents.client, target, &route, method, params).await;
    }
    outcome.map_err(|failure| {
        // The agent may have been replaced by one that speaks otherwise.
        let has_moved = matches!(
            failure.fault,
            Fault::Unreachable(_) | Fault::Status { status: 300..=399 | 401 | 404 | 405, .. }
        );
        if failure.is_version || has_moved {
            agents.routes.forget(target);
        }
        failure.fault
    })
}
