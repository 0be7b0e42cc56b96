//! Getting, listing, cancelling and subscribing to the caller's own tasks.

use std::{cmp::Reverse, time::Duration};

use axum::response::Response;
use fleetbook_model::{
    call::{CallId, Execution},
    identity::AgentId,
    input::{self, Field},
    refusal::Refusal,
    time::Timestamp,
};
use fleetbook_wire::a2a::{self, Method, State, convert, task};
use serde_json::{Value, json};

use super::{exchange::Exchange, fault::Fault, streams};
use crate::failure::Failure;

const USUAL_PAGE: usize = 50;
const MAX_PAGE: i64 = 100;

pub async fn answer(exchange: Exchange, method: Method, params: Value) -> Result<Response, Fault> {
    let Exchange { app, caller, to, form, .. } = &exchange;
    let agent = app.fleet.agent_find(caller, to)?.agent;
    if method == Method::List {
        return list(&exchange, agent.id.clone(), input::read_request(&params, Listing::read)?)
            .await;
    }
    let (id, history) = input::read_request(&params, |params| {
        let mut params = params.object();
        let id = params.required("id", |id| id.text(1..=usize::MAX));
        (id, params.nullable("historyLength", a2a::read_history_length))
    })?;
    let id: CallId = id.parse().map_err(Refusal::from)?;
    let execution = match method {
        Method::Cancel => app.fleet.a2a_task_cancel(caller, to, id).await.map_err(|error| {
            let failure = Failure::from(error);
            match failure.code {
                "task_over" | "task_busy" => Failure { code: "task_not_cancelable", ..failure },
                _ => failure,
            }
        })?,
        _ => app.fleet.task_execution(caller, to, id).await?,
    };
    let mut task = task::of(&execution);
    let state = State::of(&task);
    if method != Method::Subscribe {
        task::trim_history(&mut task, history);
        return Ok(form.reply(&convert::task(task, form.version())));
    }
    if state.has_stopped() && !state.is_interrupted() {
        return Err(Fault::new("task_over", format!("The task is already {}.", state.word())));
    }
    Ok(streams::follow(exchange, &execution, history, None))
}

/// When a task's status last changed, in milliseconds, and its execution's number.
type Place = (i64, i64);

fn place(execution: &Execution) -> Place {
    (execution.ended_at.unwrap_or(execution.created_at).millis(), execution.number)
}

fn read_place(token: &str) -> Option<Place> {
    let (time, number) = token.split_once('.')?;
    time.parse().ok().zip(number.parse().ok())
}

struct Listing {
    context: Option<String>,
    state: Option<State>,
    since: Option<Timestamp>,
    size: usize,
    /// The place of the last task on the page before.
    before: Option<Place>,
    history: Option<usize>,
    has_artifacts: bool,
}

impl Listing {
    fn read(params: &Field) -> Self {
        let mut params = params.object();
        let state = params.nullable("status", |it| parsed(it, "a task's state", State::read));
        let since = |it: &Field| parsed(it, "a time in ISO 8601", Timestamp::from_iso);
        let token = |it: &Field| parsed(it, "a `nextPageToken`", read_place);
        let size = params.nullable("pageSize", |it| it.integer(1..=MAX_PAGE) as usize);
        Self {
            context: params
                .nullable("contextId", |it| parsed(it, "", |it| Some(it.into())))
                .flatten(),
            state: state.flatten().filter(|state| *state != State::Unknown),
            since: params.nullable("statusTimestampAfter", since).flatten(),
            size: size.unwrap_or(USUAL_PAGE),
            before: params.nullable("pageToken", token).flatten(),
            history: params.nullable("historyLength", a2a::read_history_length),
            has_artifacts: params.nullable("includeArtifacts", |it| it.boolean()) == Some(true),
        }
    }
}

/// To protocol buffers, empty text is the same as none.
fn parsed<T>(field: &Field, what: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = Some(field.text(0..=1000)).filter(|text| !text.is_empty())?;
    parse(&text).or_else(|| {
        field.refuse(format!("must be {what}"));
        None
    })
}

async fn list(exchange: &Exchange, agent: AgentId, listing: Listing) -> Result<Response, Fault> {
    let Exchange { app, caller, form, .. } = exchange;
    let mut all = app.fleet.a2a_task_list(caller, agent, listing.context).await?;
    all.retain(|it| listing.since.is_none_or(|at| at.millis() <= place(it).0));
    all.sort_by_key(|it| Reverse(place(it)));
    let (mut tasks, mut total, mut last, mut next) = (Vec::new(), 0, (0, 0), None);
    for execution in &all {
        let (id, place) = (execution.id, place(execution));
        let is_due = listing.before.is_none_or(|before| place < before);
        let is_shown = is_due && tasks.len() < listing.size;
        if is_shown || listing.state.is_some() {
            let mut task = task::of(&app.fleet.execution_get(caller, id, Duration::ZERO).await?);
            if listing.state.is_some_and(|state| state != State::of(&task)) {
                continue;
            }
            if is_shown {
                task::trim_history(&mut task, listing.history);
                if let Some(members) = task.as_object_mut().filter(|_| !listing.has_artifacts) {
                    members.shift_remove("artifacts");
                }
                tasks.push(convert::task(task, form.version()));
                last = place;
            }
        }
        if is_due && !is_shown {
            next = Some(format!("{}.{}", last.0, last.1));
        }
        total += 1;
    }
    Ok(form.reply(&json!({
        "tasks": tasks,
        "nextPageToken": next.unwrap_or_default(),
        "pageSize": listing.size,
        "totalSize": total,
    })))
}
