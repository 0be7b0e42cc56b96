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
const RECALL_PATIENCE: Duration = Duration::from_secs(5);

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
        .map_err(|refusal| Fault::refused(refusal.to_string(), None))?;
    // A stream names its task at once, so that it can be cancelled.
    let streams = route::find(agents, target).await?.streams.unwrap_or(prompt.streams());
    let method = if streams { Method::Stream } else { Method::Send };
    let Answer { first, rest } = ask(agents, target, method, request).await?;
    // The stream of a task that is continued may begin with the state in which it had stopped.
    let mut is_stale = target.remote_task.is_some() && first.get("task").is_some();
    // Or else with an update, and then nothing in it tells of the earlier turns.
    let lacks_past = ["statusUpdate", "artifactUpdate"].iter().any(|it| first.get(it).is_some());
    pass_on(transcript.take_event(first)?, sink).await;
    if let Some(mut events) = rest {
        // A task outlives its stream, so one that is under way is then asked after.
        let goes_on = || !transcript.has_stopped() && transcript.reading().remote_task.is_some();
        while std::mem::take(&mut is_stale) || !transcript.has_stopped() {
            match events.next().await {
                None | Some(Err(Fault::Garbled(_))) if goes_on() => break,
                Some(event) => pass_on(transcript.take_event(event?)?, sink).await,
                None if transcript.has_stopped() => break,
                None => return Err(http::cut_short()),
            }
        }
    }
    poll(agents, target, transcript, sink).await?;
    if let Some(id) = target.remote_task.as_ref().filter(|_| lacks_past) {
        // The answer is whole without them, so it does not fail for their sake.
        let asking = ask(agents, target, Method::Get, json!({ "id": id }));
        if let Ok(Ok(answer)) = tokio::time::timeout(RECALL_PATIENCE, asking).await {
            transcript.take_past(answer.first);
        }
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
