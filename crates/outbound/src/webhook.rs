//! Posts to a webhook, signed as the Standard Webhooks specification says.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use fleetbook_model::{key::KeySecret, time::Timestamp};
use hmac::{Hmac, KeyInit, Mac};
use hyper::header::HeaderName;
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
        let headers = [
            ("webhook-id", id.to_owned()),
            ("webhook-timestamp", seconds),
            ("webhook-signature", format!("v1,{}", STANDARD.encode(signature))),
        ];
        let headers = headers.map(|(name, value)| {
            (HeaderName::from_static(name), value.try_into().expect("we made it, in ASCII"))
        });
        self.endpoint.tell(headers.into_iter().collect(), body, PATIENCE).await
    }
}
