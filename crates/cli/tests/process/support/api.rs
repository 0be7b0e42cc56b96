//! A caller of the native API, for what the tests arrange and observe apart from the CLI.

use serde_json::{Value, json};

use super::{PATIENCE, text, wait_until};

#[derive(Clone)]
pub struct Api {
    http: reqwest::Client,
    url: String,
    key: String,
}

impl Api {
    pub fn new(url: &str, key: &str) -> Self {
        // With no certificates to load, a client is quick to build.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        Self { http: http.build().unwrap(), url: url.to_owned(), key: key.to_owned() }
    }

    pub fn key(&self, key: &str) -> Self {
        Self { key: key.to_owned(), ..self.clone() }
    }

    /// The status and the body, or an error if the whole reply did not come.
    pub async fn send(
        &self,
        method: &str,
        path: &str,
        body: Value,
    ) -> reqwest::Result<(u16, Value)> {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let request = if body.is_null() { request } else { request.json(&body) };
        let response = request.bearer_auth(&self.key).send().await?;
        let status = response.status().as_u16();
        Ok((status, serde_json::from_slice(&response.bytes().await?).unwrap_or_default()))
    }

    /// A reply that is read as it comes.
    pub async fn open(&self, path: &str) -> reqwest::Result<reqwest::Response> {
        self.http.get(format!("{}{path}", self.url)).bearer_auth(&self.key).send().await
    }

    /// The status of a `GET`.
    pub async fn status(&self, path: &str) -> u16 {
        self.send("GET", path, Value::Null).await.unwrap().0
    }

    /// The body of a request that must succeed.
    pub async fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.send(method, path, body).await.unwrap();
        assert!((200..300).contains(&status), "{method} {path}: {status} {reply}");
        reply
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null).await
    }

    pub async fn register(&self, id: &str) {
        self.ok("POST", "/v1/agents", json!({ "id": id })).await;
    }

    pub async fn beat(&self, id: &str, body: Value) {
        self.ok("POST", &format!("/v1/agents/{id}/heartbeat"), body).await;
    }

    pub async fn agent(&self, id: &str) -> Value {
        self.get(&format!("/v1/agents/{id}")).await
    }

    /// Such as `lapsed (exited)`, or `absent`.
    pub async fn presence(&self, id: &str) -> String {
        match self.send("GET", &format!("/v1/agents/{id}"), Value::Null).await.unwrap() {
            (404, _) => "absent".to_owned(),
            (_, agent) => {
                let presence = &agent["presence"];
                format!("{} ({})", text(&presence["state"]), text(&presence["reason"]))
            }
        }
    }

    pub async fn wait_for(&self, id: &str, presence: &str) {
        let what = format!("`{id}` to be {presence}");
        wait_until(&what, async || self.presence(id).await.starts_with(presence)).await;
    }

    /// The items on every page of a list.
    pub async fn list(&self, resource: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.get(&format!("/v1/{resource}?limit=1000{cursor}")).await;
            items.extend_from_slice(page["items"].as_array().unwrap());
            let Some(next) = page["next"].as_str() else { return items };
            cursor = format!("&cursor={next}");
        }
    }
}
