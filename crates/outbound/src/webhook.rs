//! Posts to a webhook, signed as the Standard Webhooks specification says.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use fleetbook_model::{key::KeySecret, time::Timestamp};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use url::Url;

use crate::{DialError, Guard, endpoint::Endpoint};

const PATIENCE: Duration = Duration::from_secs(15);

pub struct Webhook {
    endpoint: Endpoint,
    key: [u8; 32],
}

impl Webhook {
    pub fn new(url: Url, key: [u8; 32], guard: Guard) -> Result<Self, DialError> {
        Ok(Self { endpoint: Endpoint::new(url, None, guard)?, key })
    }

    /// The key as receivers' libraries take it.
    pub fn secret(&self) -> KeySecret {
        format!("whsec_{}", STANDARD.encode(self.key)).as_str().into()
    }

    /// `id` is the same each time that one `body` is tried.
    pub async fn post(&self, id: &str, now: Timestamp, body: String) -> Result<(), DialError> {
        let seconds = (now.millis() / 1000).to_string();
        let mac = Hmac::<Sha256>::new_from_slice(&self.key).expect("HMAC takes any key");
        let signature = mac.chain_update(format!("{id}.{seconds}.{body}")).finalize().into_bytes();
        let request = (self.endpoint.request(PATIENCE))
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature)));
        Endpoint::send(request.body(body)).await.map(drop)
    }
}
