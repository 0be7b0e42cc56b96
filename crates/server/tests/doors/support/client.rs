//! A caller of one test server, and what it is told.

use std::{
    collections::VecDeque,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use reqwest::{
    Body,
    header::{CONTENT_TYPE, HeaderMap, HeaderName},
    redirect::Policy,
};
use serde_json::{Value, json};

use super::in_time;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    address: Arc<Mutex<VecDeque<SocketAddr>>>,
    pub(super) headers: HeaderMap,
}

impl Client {
    pub(super) fn new(address: Arc<Mutex<VecDeque<SocketAddr>>>) -> Self {
        // With no certificates to load, a client is quick to build.
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
        Self { http: http.build().unwrap(), address, headers: HeaderMap::new() }
    }

    pub fn new_at(address: SocketAddr) -> Self {
        Self::new(Arc::new(Mutex::new([address].into())))
    }

    /// This client, sending one more header.
    pub fn header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        client
    }

    /// The same client, which goes to one replica only.
    pub fn at(&self, address: SocketAddr) -> Self {
        Self { headers: self.headers.clone(), ..Self::new_at(address) }
    }

    pub fn key(&self, secret: &str) -> Self {
        self.header("authorization", &format!("Bearer {secret}"))
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "").await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body.to_string()).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, body.to_string()).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "").await
    }

    pub async fn beat(&self, id: &str, body: Value) -> Reply {
        self.post(&format!("/v1/agents/{id}/heartbeat"), body).await
    }

    pub async fn instance_start(&self, id: &str) -> Reply {
        self.post(&format!("/v1/agents/{id}/instances"), json!({})).await
    }

    /// Trades a token or a key for a cookie, and returns the browser that holds it.
    pub async fn sign_in(&self, token: &str) -> Self {
        let reply = self.post("/v1/session", json!({ "token": token })).await;
        reply.expect(201);
        self.header("cookie", reply.header("set-cookie").split(';').next().unwrap())
    }

    pub async fn send(&self, method: &str, path: &str, body: impl Into<Body>) -> Reply {
        let response = self.open(method, path, body.into()).await;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let is_endless = headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream");
        let text = if is_endless { String::new() } else { response.text().await.unwrap() };
        Reply { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    pub(super) async fn open(&self, method: &str, path: &str, body: Body) -> reqwest::Response {
        let request = self.http.request(method.parse().unwrap(), self.url("http", path));
        in_time(path, request.headers(self.headers.clone()).body(body).send()).await.unwrap()
    }

    pub(super) fn url(&self, scheme: &str, path: &str) -> String {
        // Each request goes to the next replica.
        let mut addresses = self.address.lock().unwrap();
        addresses.rotate_left(1);
        format!("{scheme}://{}{path}", addresses[0])
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// `null` if the text is not JSON.
    pub body: Value,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.body.clone()
    }

    /// What is inside a dialect's envelope.
    #[track_caller]
    pub fn data(&self, status: u16) -> Value {
        self.expect(status)["data"].take()
    }

    /// The status and, for an error in any door's form, its code: `200`, or `403 other_agent`.
    pub fn outcome(&self) -> String {
        match self.body["code"].as_str().or(self.body["error"]["code"].as_str()) {
            Some(code) => format!("{} {code}", self.status),
            None => self.status.to_string(),
        }
    }

    /// Empty if the header is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}
