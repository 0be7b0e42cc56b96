//! An HTTP server of the test's own, which stands in for an agent or a collector.

use std::collections::HashMap;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::JoinHandle,
};

use super::{Api, in_time};

/// It answers each GET with 200, and leaves each POST to the test.
pub struct Peer {
    pub url: String,
    posts: mpsc::UnboundedReceiver<Post>,
    server: JoinHandle<()>,
}

/// Dropping it closes the connection.
pub struct Post {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    socket: BufReader<TcpStream>,
    has_begun: bool,
}

impl Peer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, posts) = mpsc::unbounded_channel();
        let server = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let sender = sender.clone();
                tokio::spawn(async move {
                    match Post::read(socket).await {
                        Some(probe) if probe.body.is_null() => probe.reply(200, json!({})).await,
                        Some(post) => drop(sender.send(post)),
                        None => {}
                    }
                });
            }
        });
        Self { url, posts, server }
    }

    /// A peer that is the agent `id`, with the members of `card`.
    pub async fn agent(operator: &Api, id: &str, mut card: Value) -> Self {
        let peer = Self::start().await;
        (card["id"], card["endpoints"]) = (json!(id), json!({ "chat": peer.url }));
        operator.ok("PUT", &format!("/v1/agents/{id}/card"), card).await;
        peer
    }

    pub async fn next(&mut self) -> Post {
        in_time("a post", self.posts.recv()).await.unwrap()
    }

    pub fn has_no_more(&self) -> bool {
        self.posts.is_empty()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Post {
    async fn read(socket: TcpStream) -> Option<Self> {
        let mut lines = BufReader::new(socket).lines();
        let path = lines.next_line().await.ok()??.split(' ').nth(1)?.to_owned();
        let mut headers = HashMap::new();
        while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
        let length = headers.get("content-length").map_or(0, |it| it.parse().unwrap());
        let (mut socket, mut body) = (lines.into_inner(), vec![0; length]);
        socket.read_exact(&mut body).await.ok()?;
        let body = serde_json::from_slice(&body).unwrap_or_default();
        Some(Self { path, headers, body, socket, has_begun: false })
    }

    pub async fn reply(mut self, status: u16, body: Value) {
        self.write(status, "application/json", &body.to_string()).await;
    }

    /// A whole answer from the model `tiny`, which took 1,000 tokens and gave 500.
    pub async fn answer(mut self, text: &str) {
        let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 500 });
        if self.body["stream"] != true {
            let message = json!({ "role": "assistant", "content": text });
            let choices = json!([{ "index": 0, "message": message, "finish_reason": "stop" }]);
            let whole = json!({ "model": "tiny", "choices": choices, "usage": usage });
            return self.reply(200, whole).await;
        }
        self.say(text).await;
        let choices = json!([{ "index": 0, "delta": {}, "finish_reason": "stop" }]);
        self.event(json!({ "model": "tiny", "choices": choices, "usage": usage })).await;
        self.event("[DONE]").await;
    }

    /// One piece of a stream.
    pub async fn say(&mut self, text: &str) {
        self.event(json!({ "choices": [{ "index": 0, "delta": { "content": text } }] })).await;
    }

    pub async fn hung_up(mut self) {
        let _ = in_time("the server to hang up", self.socket.read_u8()).await;
    }

    async fn event(&mut self, data: impl std::fmt::Display) {
        self.write(200, "text/event-stream", &format!("data: {data}\n\n")).await;
    }

    async fn write(&mut self, status: u16, kind: &str, part: &str) {
        let head =
            format!("HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\nconnection: close\r\n\r\n");
        let head = if std::mem::replace(&mut self.has_begun, true) { "" } else { &head };
        let _ = self.socket.write_all([head, part].concat().as_bytes()).await;
    }
}
