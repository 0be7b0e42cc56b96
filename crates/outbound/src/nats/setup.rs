//! The configuration of a NATS server on which no agent can reach another's mail or key.
//!
//! Each agent has an account of its own, which imports only its own subjects. Permissions within
//! one account would not do: NATS does not check a request's reply subject, so an agent could have
//! JetStream answer into another's inbox, or into JetStream's own API.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use fleetbook_model::{identity::AgentUuid, view::AgentSummary};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::Sha256;

use super::{Address, INBOX_STREAM, copy_subject, inbox_subject, outbox_subject, token};

/// Agents' passwords are derived from the server's, so that one must be beyond guessing.
const MIN_PASSWORD: usize = 24;
/// NATS itself answers under `$JS.API` in every account, so the imports need another prefix.
const API_PREFIX: &str = "fleetbook";

pub struct Setup {
    address: Address,
    password: String,
}

impl Setup {
    pub fn new(address: Address) -> Result<Self, &'static str> {
        let password = address.password.clone().filter(|it| it.len() >= MIN_PASSWORD);
        let password = password.filter(|_| !address.user.is_empty()).ok_or(
            "--nats needs a user, and a random password of at least 24 characters, such as `openssl rand -hex 16` prints",
        )?;
        Ok(Self { address, password })
    }

    /// What `agent` connects to. It stays the same for as long as the server's password does.
    pub fn url(&self, agent: &AgentSummary) -> String {
        let (Address { host, port, .. }, scheme) = (&self.address, self.address.scheme());
        let (user, password) = (token(&agent.id, &agent.slug), self.password_of(agent.uuid));
        format!("{scheme}://agent-{user}:{password}@{host}:{port}")
    }

    /// The server's file, with JetStream's data in the folder `store`.
    pub fn configuration(&self, store: &str, agents: &[AgentSummary]) -> String {
        let Address { host, port, user, .. } = &self.address;
        let (store, user, password) = (json!(store), json!(user), json!(self.password));
        let (outboxes, inboxes) = (outbox_subject("*"), copy_subject("*"));
        let accounts: String = agents.iter().map(|agent| self.account(agent)).collect();
        format!(
            r#"# Written by `fleetbook nats config`. It holds every password.
listen: "{host}:{port}"
jetstream {{
  sync_interval: always
  # Version 2.9 lacks that setting, and refuses it unless it is used as a variable. The last line wins.
  store_dir: $sync_interval
  store_dir: {store}
}}
accounts {{
  FLEETBOOK {{
    jetstream: enabled
    users: [{{ user: {user}, password: {password} }}]
    exports: [
      {{ service: "{outboxes}" }}
      {{ stream: "{inboxes}" }}
      {{ service: "$JS.API.CONSUMER.INFO.{INBOX_STREAM}.*" }}
      {{ service: "$JS.API.CONSUMER.MSG.NEXT.{INBOX_STREAM}.*", response_type: stream }}
      {{ service: "$JS.ACK.{INBOX_STREAM}.>" }}
    ]
  }}
{accounts}}}
"#
        )
    }

    fn account(&self, agent: &AgentSummary) -> String {
        let (token, password) = (token(&agent.id, &agent.slug), self.password_of(agent.uuid));
        let (outbox, inbox) = (outbox_subject(&token), inbox_subject(&token));
        let (uuid, copies) = (agent.uuid, copy_subject(agent.uuid));
        let ack = format!("$JS.ACK.{INBOX_STREAM}.{uuid}.>");
        let info = format!("CONSUMER.INFO.{INBOX_STREAM}");
        // Some clients pull under the name that they were given, and some under the one in its info.
        let next = format!("CONSUMER.MSG.NEXT.{INBOX_STREAM}");
        format!(
            r#"  "AGENT-{uuid}" {{
    users: [{{ user: "agent-{token}", password: "{password}", permissions: {{
      publish: ["{outbox}", "{API_PREFIX}.{info}.{token}", "{API_PREFIX}.{next}.{token}", "{API_PREFIX}.{next}.{uuid}", "{ack}"]
      subscribe: ["{inbox}", "_INBOX.>"]
    }} }}]
    imports: [
      {{ service: {{ account: FLEETBOOK, subject: "{outbox}" }} }}
      {{ stream: {{ account: FLEETBOOK, subject: "{copies}" }}, to: "{inbox}" }}
      {{ service: {{ account: FLEETBOOK, subject: "$JS.API.{info}.{uuid}" }}, to: "{API_PREFIX}.{info}.{token}" }}
      {{ service: {{ account: FLEETBOOK, subject: "$JS.API.{next}.{uuid}" }}, to: "{API_PREFIX}.{next}.{token}" }}
      {{ service: {{ account: FLEETBOOK, subject: "$JS.API.{next}.{uuid}" }}, to: "{API_PREFIX}.{next}.{uuid}" }}
      {{ service: {{ account: FLEETBOOK, subject: "{ack}" }} }}
    ]
  }}
"#
        )
    }

    /// Bound to the UUID, so a namesake has another.
    fn password_of(&self, agent: AgentUuid) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.password.as_bytes());
        let mac = mac.expect("a key of any length will do").chain_update(agent.0.as_bytes());
        URL_SAFE_NO_PAD.encode(&mac.finalize().into_bytes()[..24])
    }
}
