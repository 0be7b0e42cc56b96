//! An OpenAI-compatible embeddings endpoint.

use std::time::Duration;

use fleetbook_model::{key::KeySecret, search::Vector, text::TextId};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::{DialError, Guard, endpoint::Endpoint};

pub struct Embedder {
    endpoint: Endpoint,
    model: String,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Embedder {
    /// `base` is such as `http://127.0.0.1:11434/v1`, with or without `/embeddings`.
    pub fn new(
        mut base: Url,
        model: String,
        key: Option<KeySecret>,
        guard: Guard,
    ) -> Result<Self, DialError> {
        let path = base.path().trim_end_matches('/').trim_end_matches("/embeddings");
        base.set_path(&format!("{path}/embeddings"));
        Ok(Self { endpoint: Endpoint::new(base, key, guard)?, model })
    }

    /// The name under which this model's vector for `text` is kept.
    pub fn digest(&self, text: &str) -> TextId {
        TextId::of(&format!("{}\n{text}", self.model))
    }

    /// A vector for each text, in their order.
    pub async fn embed(
        &self,
        texts: &[&str],
        patience: Duration,
    ) -> Result<Vec<Vector>, DialError> {
        let request = json!({ "model": self.model, "input": texts });
        let Reply { mut data } = self.endpoint.post(&request, patience).await?;
        data.sort_by_key(|item| item.index);
        let vectors: Option<Vec<_>> =
            data.iter().map(|item| Vector::new(&item.embedding)).collect();
        vectors
            .filter(|all| all.len() == texts.len())
            .ok_or(DialError::Reply("one vector for each text"))
    }
}
