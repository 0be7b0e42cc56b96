//! Keeps a vector for everything in the catalogue, if there is an embeddings endpoint.
//!
//! Search never depends on it: whatever has no vector yet is still found by its words.

use std::{collections::HashSet, sync::Arc, time::Duration};

use fleetbook_model::search::Vector;
use fleetbook_outbound::{DialError, Embedder};

use crate::{Error, Fleet};

const AT_ONCE: usize = 32;
const QUERY_PATIENCE: Duration = Duration::from_secs(3);
/// A local server may have to load its model first.
const BATCH_PATIENCE: Duration = Duration::from_secs(120);
const REST: Duration = Duration::from_millis(500);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(10);
/// Vectors that nothing uses are dropped at the start, and after this many new ones.
const PRUNE_AFTER: usize = 10_000;

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the embeddings endpoint failed: {0}")]
    Endpoint(#[from] DialError),
    #[error(transparent)]
    Fleet(#[from] Error),
}

impl Fleet {
    pub(super) async fn meaning_of(&self, query: &str) -> Option<Vector> {
        let vectors = self.0.searcher.embedder.as_ref()?.embed(&[query], QUERY_PATIENCE).await;
        let vectors = vectors.inspect_err(|error| {
            tracing::warn!(%error, "The embeddings endpoint failed, so this search is by words alone");
        });
        vectors.ok()?.pop()
    }

    /// It never ends.
    pub(crate) async fn meaning_follow(&self) {
        let Some(embedder) = &self.0.searcher.embedder else { return std::future::pending().await };
        let mut unpruned = PRUNE_AFTER;
        loop {
            let step = match self.meanings_fill(embedder).await {
                Ok(0) if unpruned >= PRUNE_AFTER => {
                    self.meanings_prune(embedder).await.map(|()| unpruned = 0)
                }
                Ok(0) => {
                    tokio::time::sleep(REST).await;
                    Ok(())
                }
                filled => filled.map(|count| unpruned += count),
            };
            if let Err(error) = step {
                tracing::warn!(%error, "Could not index by meaning, and will try again");
                tokio::time::sleep(REST_AFTER_FAILURE).await;
            }
        }
    }

    /// Finds vectors for a few of the passages that lack one, and says for how many.
    async fn meanings_fill(&self, embedder: &Embedder) -> Result<usize, Failure> {
        let lacking = self.with_catalogue(|catalogue| {
            let lacking =
                catalogue.shareable().filter(|slot| slot.meaning.get().is_none()).take(AT_ONCE);
            lacking.map(|slot| (slot.gist(), Arc::clone(&slot.meaning))).collect::<Vec<_>>()
        });
        let mut lacking = lacking.await?;
        let count = lacking.len();
        if count == 0 {
            return Ok(0);
        }
        let digests: Vec<_> = lacking.iter().map(|(gist, _)| embedder.digest(gist)).collect();
        let stored =
            self.0.reader.read(move |tx| digests.iter().map(|it| tx.embedding(*it)).collect());
        let stored: Vec<Option<Vector>> = stored.await.map_err(Error::from)?;
        for ((_, meaning), vector) in lacking.iter().zip(stored).filter(|(_, it)| it.is_some()) {
            meaning.get_or_init(|| vector);
        }
        lacking.retain(|(_, meaning)| meaning.get().is_none());
        if !lacking.is_empty() {
            let gists: Vec<&str> = lacking.iter().map(|(gist, _)| &**gist).collect();
            let vectors = embed_each(embedder, &gists).await?;
            let rows: Vec<_> =
                gists.iter().map(|gist| embedder.digest(gist)).zip(vectors.clone()).collect();
            let store = self.maintain(move |draft| {
                for (digest, vector) in &rows {
                    vector.iter().for_each(|vector| draft.tx.embedding_put(*digest, vector));
                }
                Ok(())
            });
            store.await?;
            lacking.iter().zip(vectors).for_each(|((_, meaning), vector)| _ = meaning.set(vector));
        }
        Ok(count)
    }

    async fn meanings_prune(&self, embedder: &Embedder) -> Result<(), Failure> {
        let gists =
            self.with_catalogue(|all| all.shareable().map(|slot| slot.gist()).collect::<Vec<_>>());
        let used: HashSet<_> = gists.await?.iter().map(|gist| embedder.digest(gist)).collect();
        Ok(self
            .maintain(move |draft| Ok(draft.tx.embeddings_retain(|it| used.contains(&it))?))
            .await?)
    }
}

/// One text that a model refuses, such as one that is too long for it, must not hold up the rest.
async fn embed_each(embedder: &Embedder, texts: &[&str]) -> Result<Vec<Option<Vector>>, DialError> {
    let is_about_input = |error: &DialError| matches!(error, DialError::Status(status) if matches!(status.as_u16(), 400 | 413 | 422 | 500));
    match embedder.embed(texts, BATCH_PATIENCE).await {
        Ok(vectors) => return Ok(vectors.into_iter().map(Some).collect()),
        // Unless it takes a plain word, the fault is the endpoint's.
        Err(error) if is_about_input(&error) => embedder.embed(&["agent"], BATCH_PATIENCE).await?,
        Err(error) => return Err(error),
    };
    let mut vectors = Vec::new();
    for text in texts {
        vectors.push(match embedder.embed(&[text], BATCH_PATIENCE).await {
            Err(error) if is_about_input(&error) => None,
            one => one?.pop(),
        });
    }
    Ok(vectors)
}
