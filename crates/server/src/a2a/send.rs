//! Sending a message, which makes a call.

use std::time::Duration;

use axum::{body::Bytes, http::HeaderMap, response::Response};
use fleetbook_model::call::{CallId, CallState, Door, Execution, Protocol};
use fleetbook_wire::{
    Prompt,
    a2a::{self, Version, convert, task},
};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::{exchange::Exchange, fault::Fault, streams};
use crate::{calling, failure::Failure, request};

pub async fn send(exchange: Exchange, params: Bytes, streams: bool) -> Result<Response, Fault> {
    let Exchange { app, caller, headers, to, form } = &exchange;
    let prompt = Prompt::read(Protocol::A2a, in_v1(&exchange, params)?, Some(streams))?;
    let wishes = prompt.wishes();
    if wishes.wants_push {
        return Err(Fault::no_push());
    }
    let mut order = calling::order(headers, to.clone(), prompt, Door::A2a)?;
    order.is_detached |= wishes.returns_at_once && !streams;
    let (is_detached, history) = (order.is_detached, wishes.history_length);
    if is_detached && !streams {
        // So that the task grows while the agent answers.
        order.prompt = Prompt::read(Protocol::A2a, order.prompt.body().clone(), Some(true))?;
    }
    let call = app.fleet.call_open(caller, order).await?;
    let id = call.id();
    let mut reply = match (is_detached, streams) {
        (true, true) => {
            let execution = call.detach().await?;
            return Ok(streams::follow(exchange, &execution, history, None));
        }
        (false, true) => {
            let Some(waiting) = call.waiting() else {
                return streams::relay(&exchange, call, history).await;
            };
            let running = AbortOnDropHandle::new(tokio::spawn(async { drop(call.answer().await) }));
            return Ok(streams::follow(exchange, &waiting, history, Some(running)));
        }
        (true, false) => json!({ "task": task::of(&call.detach().await?) }),
        (false, false) => match call.answer().await {
            Ok(answer) if form.version() == Version::V1 && history.is_none() => {
                return Ok(calling::json(id, form.wrap(answer.reply)));
            }
            Ok(answer) => request::json(&answer.reply)?,
            Err(error) => {
                json!({ "task": task::of(&Box::pin(ended(&exchange, id, error.into())).await?) })
            }
        },
    };
    if let Some(task) = reply.get_mut("task") {
        task::trim_history(task, history);
    }
    Ok(calling::json(id, form.event(reply)))
}

/// The request as it is recorded. Most need no change, and are not parsed here.
fn in_v1(Exchange { headers, form, .. }: &Exchange, params: Bytes) -> Result<Bytes, Failure> {
    let extensions = extensions(headers);
    if form.version() == Version::V1 && extensions.is_empty() {
        return Ok(params);
    }
    let mut params = request::json(&params)?;
    if form.version() == Version::V03 {
        params = convert::request(params, Version::V1);
    }
    if params.is_object() && !extensions.is_empty() {
        params[a2a::EXTENSIONS] = Value::from(extensions.join(", "));
    }
    Ok(params.to_string().into())
}

/// Clients of 0.3 use the second name, or both.
fn extensions(headers: &HeaderMap) -> Vec<&str> {
    let name =
        if headers.contains_key("a2a-extensions") { "a2a-extensions" } else { "x-a2a-extensions" };
    headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect()
}

/// In A2A, a task that was cancelled or that its agent gave up is an answer, and no error.
async fn ended(exchange: &Exchange, id: CallId, failure: Failure) -> Result<Execution, Failure> {
    let found = exchange.app.fleet.execution_get(&exchange.caller, id, Duration::ZERO).await;
    let is_answer = |it: &Execution| it.state == CallState::Cancelled || task::is_given_up(it);
    found.ok().filter(is_answer).ok_or(failure)
}
