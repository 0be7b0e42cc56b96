//! Tells a human through a webhook. What is to be told waits in an inbox, so a restart loses none.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    journal::Facts,
    key::KeySecret,
    mail::{Inbox, MailRefusal, Message, Notice, webhook},
    refusal::Refusal,
    time::RunningTime,
};
use fleetbook_outbound::Webhook;
use fleetbook_store::tables::SealedSecret;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Caller, Error, Fleet, upkeep::Job};

/// Its name in the vault, which holds the signing key and then the URL. A URL can be a secret too.
pub(crate) const WEBHOOK: &str = "webhook";
const MAX_REST: Duration = Duration::from_secs(5 * 60);
/// About a day of tries.
const MAX_TRIES: u32 = 300;
/// A receiver that says the request itself is wrong will say so again.
const MAX_TRIES_IF_REJECTED: u32 = 5;
const AT_ONCE: usize = 20;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WebhookStatus {
    /// The URL's scheme, host and port. The rest cannot be read back.
    pub origin: String,
    /// How many posts are still to be made.
    pub waiting: usize,
    /// Why the last try failed, if it did.
    pub failure: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WebhookSecret {
    pub origin: String,
    /// What the receiver checks signatures with. It is shown this once.
    pub secret: KeySecret,
}

impl Fleet {
    /// Sets the webhook, with a new secret, and posts a greeting to it.
    pub async fn webhook_set(&self, caller: &Caller, body: &Value) -> Result<WebhookSecret, Error> {
        caller.actor().require(Ability::Administer)?;
        let (url, key) = (webhook::url(body)?, rand::random::<[u8; 32]>());
        let secret = Webhook::new(url.clone(), key, self.0.guard)
            .map_err(|error| Refusal::invalid("url", format!("cannot be used: {error}")))?
            .secret();
        let (origin, plain) =
            (url.origin().ascii_serialization(), [&key, url.as_str().as_bytes()].concat());
        let sealed = self.0.shared.master_key.secret_seal(WEBHOOK, origin.clone(), &plain);
        let set = self.write(caller, Ability::Administer, move |draft| {
            let number = draft.entry_number();
            draft.webhook_set(Some(sealed.clone()));
            let text = "Fleetbook will post here when it needs a human.";
            draft.announce(Notice::new("webhook.changed", json!({ "text": text })), number);
            Ok(WebhookSecret { origin: origin.clone(), secret: secret.clone() })
        });
        set.await
    }

    pub fn webhook_get(&self, caller: &Caller) -> Result<WebhookStatus, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let origin = state.post.webhook.as_ref().ok_or(MailRefusal::NoWebhook)?.origin.clone();
        let failure = state.cluster.webhook_failure.clone();
        Ok(WebhookStatus { origin, waiting: state.post.count(Inbox::Webhook), failure })
    }

    pub async fn webhook_delete(&self, caller: &Caller) -> Result<(), Error> {
        let delete = self.write(caller, Ability::Administer, |draft| {
            draft.state().post.webhook.as_ref().ok_or(Refusal::from(MailRefusal::NoWebhook))?;
            draft.webhook_set(None);
            Ok(())
        });
        delete.await
    }
}

/// Makes the posts in order, and rests longer after each failure.
pub(crate) struct Courier {
    fleet: Fleet,
    opened: Option<(Arc<SealedSecret>, Result<Webhook, String>)>,
    /// How often the oldest post has failed, and when it last did.
    failed: (u32, RunningTime),
}

impl Courier {
    pub fn new(fleet: Fleet) -> Self {
        Self { fleet, opened: None, failed: Default::default() }
    }

    /// On failure, the cause and how many tries it is worth.
    async fn post(&self, message: &Message) -> Result<(), (String, u32)> {
        let Some((_, opened)) = &self.opened else { return Ok(()) };
        let hook = opened.as_ref().map_err(|cause| (cause.clone(), u32::MAX))?;
        let id = format!("msg_{}_{}", message.sent_at.millis(), message.number);
        let body = webhook::body(message).to_string();
        let body = self.fleet.veil().map(|veil| veil.over(&body).into_owned()).unwrap_or(body);
        hook.post(&id, self.fleet.now(), body).await.map_err(|error| {
            (
                error.to_string(),
                if error.is_rejection() { MAX_TRIES_IF_REJECTED } else { MAX_TRIES },
            )
        })
    }

    fn open(&self, sealed: &SealedSecret) -> Result<Webhook, String> {
        let plain = self.fleet.0.shared.master_key.secret_open(sealed).unwrap_or_default();
        let parts = plain.split_first_chunk::<32>();
        let parts =
            parts.and_then(|(key, url)| Some((*key, str::from_utf8(url).ok()?.parse().ok()?)));
        let (key, url) = parts.ok_or("it was stored under another master key; set it again")?;
        Webhook::new(url, key, self.fleet.0.guard).map_err(|error| error.to_string())
    }
}

impl Job for Courier {
    async fn tick(&mut self) -> Result<(), Error> {
        let (fleet, state) = (self.fleet.clone(), self.fleet.state());
        let sealed = state.post.webhook.clone().filter(|_| state.post.count(Inbox::Webhook) > 0);
        drop(state);
        let Some(sealed) = sealed else { return Ok(()) };
        if self.opened.as_ref().is_none_or(|(known, _)| *known != sealed) {
            (self.opened, self.failed) =
                (Some((Arc::clone(&sealed), self.open(&sealed))), Default::default());
        }
        let (tries, since) = self.failed;
        let rest = Duration::from_secs(1 << tries.min(10)).min(2 * MAX_REST) / 2;
        if tries > 0 && fleet.0.shared.clocks.running().since(since) < rest {
            return Ok(());
        }
        for message in fleet.inbox_page(Inbox::Webhook, 0, AT_ONCE).await?.items {
            fleet.catch_up().await?;
            if fleet.state().term().and(fleet.state().post.webhook.as_ref()) != Some(&sealed) {
                break;
            }
            let failure = self.post(&message).await.err();
            let cause = failure.as_ref().map(|(cause, _)| cause.clone());
            if cause != fleet.state().cluster.webhook_failure {
                let note = fleet.maintain(move |draft| {
                    draft.cluster_mut().webhook_failure.clone_from(&cause);
                    Ok(())
                });
                note.await?;
            }
            if let Some((cause, most)) = &failure {
                self.failed = (self.failed.0 + 1, fleet.0.shared.clocks.running());
                tracing::warn!(cause, tries = self.failed.0, "The webhook did not take a post");
                if self.failed.0 < *most {
                    break;
                }
            }
            self.failed = Default::default();
            let done = fleet.maintain(move |draft| {
                draft.delivery_set(Inbox::Webhook, message.number, false);
                let kind = if failure.is_some() { "webhook.abandoned" } else { "webhook.posted" };
                let detail = failure.as_ref().map(|(cause, _)| cause.clone());
                Ok(draft.journal(
                    kind,
                    Facts { subject: Some(message.id.clone()), detail, ..Facts::default() },
                ))
            });
            done.await?;
        }
        Ok(())
    }
}
