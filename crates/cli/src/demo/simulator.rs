//! The listener that Fleetbook dials for the model, the tool servers and the agents.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http_body_util::{BodyExt, Limited};
use hyper::{
    Method, Request, Response, StatusCode, body::Incoming, header, server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::{net::TcpListener, time::Instant};

use super::{
    actor::{Actor, words},
    agents, model, tools,
};
use crate::client::Client;

const MAX_BODY_BYTES: usize = 4 << 20;
/// So that there is something to watch, and latency to chart.
const THINKING_MS: std::ops::Range<u64> = 80..400;
const BYTES_PER_TOKEN: usize = 4;

pub async fn serve(listener: TcpListener, client: Arc<Client>) -> anyhow::Result<()> {
    let started = Instant::now();
    loop {
        let (socket, client) = (listener.accept().await?.0, Arc::clone(&client));
        let service = service_fn(move |request| {
            let client = Arc::clone(&client);
            async move { Ok::<_, Infallible>(answer(request, client, started.elapsed()).await) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn answer(
    request: Request<Incoming>,
    client: Arc<Client>,
    age: Duration,
) -> Response<String> {
    let (head, body) = request.into_parts();
    // A probe takes this as a sign of life, and an MCP client as the lack of a stream.
    if head.method != Method::POST {
        return bare(StatusCode::METHOD_NOT_ALLOWED);
    }
    let bytes = Limited::new(body, MAX_BODY_BYTES).collect().await.map(|it| it.to_bytes());
    let Some(body) = bytes.ok().and_then(|it| serde_json::from_slice::<Value>(&it).ok()) else {
        return bare(StatusCode::BAD_REQUEST);
    };
    let messages = body["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let grant = head.headers.get("x-fleetbook-grant").and_then(|it| it.to_str().ok());
    let (model, message) = match (&Vec::from_iter(head.uri.path().split('/'))[..], grant) {
        (["", "tools", server], _) => {
            let reply = tools::answer(server, &body, age);
            return reply.map_or(bare(StatusCode::ACCEPTED), |it| json_reply(&it));
        }
        (["", "model", ..], _) => ("simulated-model", model::answer(messages)),
        (["", "agents", id, ..], Some(grant)) => {
            let question = messages.last().map_or("", |it| words(&it["content"]));
            let text = agents::answer(id, &Actor { client, key: grant.into() }, question).await;
            ("simulated-small", json!({ "role": "assistant", "content": text }))
        }
        _ => return bare(StatusCode::NOT_FOUND),
    };
    let pause = Duration::from_millis(rand::random_range(THINKING_MS));
    tokio::time::sleep(pause).await;
    completion(&body, model, message)
}

/// A stream has the whole message in its one chunk.
fn completion(request: &Value, model: &str, message: Value) -> Response<String> {
    let [read, written] = [request, &message].map(|it| it.to_string().len() / BYTES_PER_TOKEN);
    let reason = if message.get("tool_calls").is_some() { "tool_calls" } else { "stop" };
    let is_stream = request["stream"] == true;
    let member = if is_stream { "delta" } else { "message" };
    let whole = json!({
        "model": model,
        "choices": [{ "index": 0, member: message, "finish_reason": reason }],
        "usage": { "prompt_tokens": read, "completion_tokens": written },
    });
    match is_stream {
        true => typed("text/event-stream", format!("data: {whole}\n\ndata: [DONE]\n\n")),
        false => json_reply(&whole),
    }
}

fn json_reply(body: &Value) -> Response<String> {
    typed("application/json", body.to_string())
}

fn typed(kind: &'static str, body: String) -> Response<String> {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(kind));
    response
}

fn bare(status: StatusCode) -> Response<String> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}
