//! Keeps a program on the roster for as long as it runs.

use std::time::Duration;

use fleetbook_model::{identity::InstanceId, key::KeySecret};
use fleetbook_server::api::InstanceStarted;
use rand::{Rng, RngExt};
use reqwest::Method;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::notice;
use crate::client::{Client, ClientError};

/// However long the timeout, an agent is confirmed this soon after the server restarts.
const MAX_INTERVAL: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// How long one request may hold up the next heartbeat, or our exit.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default, PartialEq, Serialize)]
pub struct Identity {
    pub url: String,
    pub id: String,
    /// Empty for a guest, which keeps the program's own `fleetbook` commands from seeking a local key.
    pub key: String,
}

/// Whoever acts as the instance, and must hear when its id or key changes.
pub trait Holder {
    /// Ends the notice of a new registration.
    const WHERE_THE_KEY_IS: &str;

    fn set(&mut self, identity: Identity) -> anyhow::Result<()>;
}

pub struct Lease<H> {
    client: Client,
    /// The id that was asked for. The instance may have a numbered one.
    wanted: String,
    held: InstanceStarted,
    holder: H,
}

#[derive(Deserialize)]
struct HeartbeatReceipt {
    timeout_ms: u64,
}

impl<H: Holder> Lease<H> {
    pub async fn start(client: Client, wanted: String, holder: H) -> anyhow::Result<Self> {
        let held = client.post(&["agents", &wanted, "instances"])?.reply().await?;
        let mut lease = Self { client, wanted, held, holder };
        lease.publish()?;
        Ok(lease)
    }

    pub fn id(&self) -> &str {
        &self.held.agent.id
    }

    pub fn holder(&self) -> &H {
        &self.holder
    }

    /// Sends heartbeats until the program has `exited`. Trouble is reported once, when it begins.
    pub async fn keep(&mut self, exited: &CancellationToken) {
        let mut trouble = None;
        loop {
            let pause = sleep(pause(self.held.timeout_ms, trouble, &mut rand::rng()));
            if exited.run_until_cancelled(pause).await.is_none() {
                return;
            }
            let Some(result) = self.renew(exited).await else { return };
            let before = trouble;
            trouble = result.as_ref().err().map(Trouble::of);
            match result {
                _ if trouble == before => {}
                Ok(()) => notice("heartbeats get through again"),
                Err(error) => {
                    notice(&format!("heartbeats fail, and the program runs on: {error:#}"))
                }
            }
        }
    }

    /// Marks the agent as gone.
    pub async fn end(self) {
        let (path, body) = (["instances", &self.held.instance.to_string()], json!({}));
        match self.ask::<Value>(Method::DELETE, &path, &body).await {
            Err(error) if !is_lost(&error) => {
                notice(&format!("`{}` will show as alive until it times out: {error}", self.id()));
            }
            _ => {}
        }
    }

    /// `None` if the program exited first. A registration is not cut short, or it could not be ended.
    async fn renew(&mut self, exited: &CancellationToken) -> Option<anyhow::Result<()>> {
        let body = json!({ "instance": self.held.instance });
        let beat = self.ask::<HeartbeatReceipt>(Method::POST, &["heartbeat"], &body);
        let renewed = match exited.run_until_cancelled(beat).await? {
            Ok(receipt) => {
                self.held.timeout_ms = receipt.timeout_ms;
                Ok(())
            }
            Err(error) if is_lost(&error) => self.register_again(self.held.instance).await,
            Err(error) => Err(error),
        };
        Some(renewed.map_err(anyhow::Error::from).and_then(|()| self.publish()))
    }

    async fn register_again(&mut self, lost: InstanceId) -> Result<(), ClientError> {
        let request = self.client.post(&["agents", &self.wanted, "instances"])?;
        // If a reply is lost, the next try must not find its own instance alive and take a number.
        let once = format!("after-{lost}");
        let request = request.with(|http| http.header("Idempotency-Key", once).timeout(PATIENCE));
        self.held = request.reply().await?;
        notice(&format!("registered again as `{}`{}", self.id(), H::WHERE_THE_KEY_IS));
        Ok(())
    }

    /// Sends a request about our agent under the instance's key and, if that is dead, under ours.
    ///
    /// The second answer tells a lost instance from one whose key an operator revoked. That one
    /// stays on the roster, and is not handed a new key.
    async fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        below_agent: &[&str],
        body: &Value,
    ) -> Result<T, ClientError> {
        let path = [&["agents", self.id()], below_agent].concat();
        let request = || {
            let request = self.client.request(method.clone(), &path)?;
            Ok::<_, ClientError>(request.body(body).with(|http| http.timeout(PATIENCE)))
        };
        if let Some(own) = &self.held.secret {
            match request()?.key(own).reply().await {
                Err(error) if error.code() == Some("key_invalid") => {}
                result => return result,
            }
        }
        request()?.reply().await
    }

    fn publish(&mut self) -> anyhow::Result<()> {
        let target = self.client.target()?;
        // The server issues no key only to a `shared` caller, whose own is then the least there is.
        let key = self.held.secret.as_ref().or(target.key.as_ref());
        let key = key.map(KeySecret::reveal).unwrap_or_default().to_owned();
        self.holder.set(Identity { url: target.url, id: self.id().to_owned(), key })
    }
}

/// Until the next heartbeat. Agents that were started together, or cut off together, drift apart.
fn pause(timeout_ms: u64, trouble: Option<Trouble>, random: &mut impl Rng) -> Duration {
    let (longest, least) = match trouble {
        Some(Trouble::Passing) => (RETRY_INTERVAL, 0.25),
        _ => (MAX_INTERVAL, 0.75),
    };
    Duration::from_millis(timeout_ms / 3).min(longest).mul_f64(random.random_range(least..1.0))
}

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Passing,
    Lasting,
}

impl Trouble {
    fn of(error: &anyhow::Error) -> Self {
        let is_passing = error.downcast_ref().is_some_and(ClientError::is_passing);
        if is_passing { Self::Passing } else { Self::Lasting }
    }
}

/// Whether the server says that our instance no longer holds its id. The last two are what a key
/// that cannot speak for the id's present holder is told.
fn is_lost(error: &ClientError) -> bool {
    matches!(
        error.code(),
        Some(
            "not_registered"
                | "instance_replaced"
                | "agent_not_found"
                | "other_agent"
                | "own_key_needed"
        )
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn l10_a_thousand_agents_that_fail_at_one_moment_come_back_spread_out() {
        let mut random = StdRng::seed_from_u64(10);
        for outage in [0, 1, 5, 60].map(Duration::from_secs) {
            let mut by_tenth = BTreeMap::<_, usize>::new();
            for _ in 0..1000 {
                let mut at = Duration::ZERO;
                while at <= outage {
                    at += pause(300_000, Some(Trouble::Passing), &mut random);
                }
                assert!(at <= outage + RETRY_INTERVAL);
                *by_tenth.entry(at.as_millis() / 100).or_default() += 1;
            }
            assert!(by_tenth.values().all(|count| *count <= 120), "{outage:?}: {by_tenth:?}");
        }
    }
}
