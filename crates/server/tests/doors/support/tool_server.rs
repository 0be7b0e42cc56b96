//! An MCP server of the test's own, on Streamable HTTP, in the older era.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
    routing::post,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::TestApp;

/// A call is answered by its arguments: with `hang` never, with `status` by that status, with `result`
/// or `error` by that, and otherwise with the tool's name and its arguments as text.
pub struct MockTools {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Shared {
    tools: Vec<Value>,
    calls: Vec<(HeaderMap, Value)>,
}

pub fn tool(name: &str) -> Value {
    json!({ "name": name, "description": format!("Does {name}."), "inputSchema": { "type": "object" } })
}

impl MockTools {
    pub async fn start(tools: impl IntoIterator<Item = Value>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let shared = Arc::new(Mutex::new(Shared {
            tools: tools.into_iter().collect(),
            ..Shared::default()
        }));
        let own = Arc::clone(&shared);
        let answer = async move |headers: HeaderMap, Json(message): Json<Value>| {
            let (id, params) = (&message["id"], &message["params"]);
            let reply = |key: &str, value: Value| {
                Json(json!({ "jsonrpc": "2.0", "id": id, key: value })).into_response()
            };
            match message["method"].as_str().filter(|_| !id.is_null()) {
                None => StatusCode::ACCEPTED.into_response(),
                Some("initialize") => reply(
                    "result",
                    json!({ "protocolVersion": "2025-06-18",
                    "capabilities": { "tools": {} }, "serverInfo": { "name": "mock", "version": "1" } }),
                ),
                Some("tools/list") => {
                    reply("result", json!({ "tools": own.lock().unwrap().tools }))
                }
                Some("tools/call") => {
                    own.lock().unwrap().calls.push((headers, params.clone()));
                    let arguments = &params["arguments"];
                    if arguments["hang"] == true {
                        return std::future::pending().await;
                    }
                    if let Some(status) = arguments["status"].as_u64() {
                        return StatusCode::from_u16(status as u16).unwrap().into_response();
                    }
                    let given = ["result", "error"]
                        .into_iter()
                        .find_map(|key| Some((key, arguments.get(key)?.clone())));
                    let text = format!("{} {arguments}", params["name"].as_str().unwrap());
                    let (key, value) = given.unwrap_or((
                        "result",
                        json!({ "content": [{ "type": "text", "text": text }] }),
                    ));
                    reply(key, value)
                }
                Some(_) => reply("error", json!({ "code": -32601, "message": "No such method." })),
            }
        };
        let router = Router::new().route("/mcp", post(answer));
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, shared, _server: AbortOnDropHandle::new(server) }
    }

    /// Registers it, with the members of `more`.
    pub async fn register(&self, app: &TestApp, slug: &str, mut more: Value) -> Value {
        more["url"] = self.url.clone().into();
        app.operator().put(&format!("/v1/servers/{slug}"), more).await.expect(200)
    }

    /// Changes what it lists, and tells nobody.
    pub fn list(&self, tools: impl IntoIterator<Item = Value>) {
        self.shared.lock().unwrap().tools = tools.into_iter().collect();
    }

    /// The headers and the parameters of each `tools/call` so far.
    pub fn calls(&self) -> Vec<(HeaderMap, Value)> {
        self.shared.lock().unwrap().calls.clone()
    }
}
