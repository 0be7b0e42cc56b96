//! An agent of the test's own, which speaks chat completions.

use std::{
    convert::Infallible,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU16, Ordering::SeqCst},
    },
};

use axum::{
    Json, Router,
    body::{Body, to_bytes},
    extract::Request,
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};
use tokio_util::task::AbortOnDropHandle;

use super::in_time;

pub struct MockAgent {
    /// With no path.
    pub url: String,
    /// What it answers a GET with.
    pub health: Arc<AtomicU16>,
    seen: Arc<Mutex<Vec<Seen>>>,
    calls: mpsc::UnboundedReceiver<Incoming>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Debug, Clone)]
pub struct Seen {
    pub method: Method,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

/// A call that waits for the test to answer it.
pub struct Incoming {
    pub seen: Seen,
    reply: oneshot::Sender<Response>,
}

/// The body of a streamed answer. Dropping it ends the body.
pub struct Outflow(mpsc::UnboundedSender<String>);

impl MockAgent {
    /// Answers each call at once, with `echo: ` and the last message.
    pub async fn echo() -> Self {
        Self::start(true).await
    }

    /// Leaves each call to [`Self::next`].
    pub async fn manual() -> Self {
        Self::start(false).await
    }

    async fn start(echoes: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (health, seen) = (Arc::new(AtomicU16::new(200)), Arc::<Mutex<Vec<Seen>>>::default());
        let (sender, calls) = mpsc::unbounded_channel();
        let (status, log) = (Arc::clone(&health), Arc::clone(&seen));
        let router = Router::new().fallback(async move |request: Request| {
            let (parts, body) = request.into_parts();
            let body = serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap());
            let (method, path, headers) = (parts.method, parts.uri.to_string(), parts.headers);
            let seen = Seen { method, path, headers, body: body.unwrap_or_default() };
            log.lock().unwrap().push(seen.clone());
            if seen.method == Method::GET {
                return StatusCode::from_u16(status.load(SeqCst)).unwrap().into_response();
            }
            if echoes {
                let last = seen.body["messages"].as_array().and_then(|all| all.last());
                let text = last.and_then(|last| last["content"].as_str()).unwrap_or_default();
                return Json(completion(&format!("echo: {text}"))).into_response();
            }
            let (reply, answer) = oneshot::channel();
            let _ = sender.send(Incoming { seen, reply });
            answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
        });
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, health, seen, calls, _server: AbortOnDropHandle::new(server) }
    }

    /// A card that leads here, with the members of `more`.
    pub fn card(&self, id: &str, more: Value) -> Value {
        let mut card = json!({ "id": id, "endpoints": { "chat": self.url } });
        card.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        card
    }

    pub async fn next(&mut self) -> Incoming {
        in_time("a call to the agent", self.calls.recv()).await.unwrap()
    }

    /// The requests with `method` that have come so far.
    pub fn seen(&self, method: Method) -> Vec<Seen> {
        self.seen.lock().unwrap().iter().filter(|seen| seen.method == method).cloned().collect()
    }
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn grant(&self) -> &str {
        self.header("x-fleetbook-grant").unwrap()
    }
}

impl Incoming {
    pub fn answer(self, text: &str) {
        self.respond(Json(completion(text)));
    }

    pub fn respond(self, response: impl IntoResponse) {
        let _ = self.reply.send(response.into_response());
    }

    pub fn stream(self) -> Outflow {
        let (sender, mut frames) = mpsc::unbounded_channel::<String>();
        let frames =
            stream::poll_fn(move |it| frames.poll_recv(it).map(|it| it.map(Ok::<_, Infallible>)));
        self.respond(([("content-type", "text/event-stream")], Body::from_stream(frames)));
        Outflow(sender)
    }

    pub async fn hung_up(mut self) {
        in_time("the server hangs up", self.reply.closed()).await;
    }
}

impl Outflow {
    pub fn say(&self, text: &str) {
        self.chunk(json!({ "choices": [{ "index": 0, "delta": { "content": text } }] }));
    }

    /// Ends the answer as [`completion`] does.
    pub fn finish(self) {
        self.chunk(json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": "stop" }] }));
        self.chunk(json!({ "choices": [], "usage": completion("")["usage"] }));
        let _ = self.0.send("data: [DONE]\n\n".to_owned());
    }

    pub fn chunk(&self, mut chunk: Value) {
        (chunk["object"], chunk["model"]) = ("chat.completion.chunk".into(), "tiny".into());
        let _ = self.0.send(format!("data: {chunk}\n\n"));
    }

    pub async fn hung_up(self) {
        in_time("the server hangs up", self.0.closed()).await;
    }
}

/// From the model `tiny`, which took 1,000 tokens and gave 500.
pub fn completion(text: &str) -> Value {
    json!({
        "id": "reply", "object": "chat.completion", "created": 1, "model": "tiny",
        "choices": [{ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": "stop" }],
        "usage": { "prompt_tokens": 1000, "completion_tokens": 500, "total_tokens": 1500 },
    })
}
