//! Where a webhook is, and what it is told.

use serde_json::{Value, json};
use url::Url;

use super::{Message, SenderKind};
use crate::{
    egress,
    input::{self, IssueKind},
    refusal::Refusal,
    scrub,
    text::abridged,
};

#[derive(serde::Serialize, utoipa::ToSchema)]
pub struct WebhookRequest {
    /// It is stored encrypted, since a chat service's URL is itself a secret.
    pub url: String,
}

/// Reads a [`WebhookRequest`].
pub fn url(body: &Value) -> Result<Url, Refusal> {
    let url = input::read_request(body, |field| {
        let mut object = field.object();
        let url = object.required("url", |field| {
            let (text, is_sound) = field.sound(|field| field.trimmed(1..=2000));
            let url = egress::web_url(&text);
            if is_sound && url.is_none() {
                field.reject(IssueKind::WrongForm("an http or https URL"));
            }
            url
        });
        object.deny_unknown();
        url
    });
    url?.ok_or_else(|| Refusal::invalid("url", "is required"))
}

/// A chat service shows `text`. It leaves the fleet, so it holds only the start of a payload, with
/// secrets taken out, and its markup is escaped so that an agent can ping nobody and forge no link.
pub fn body(message: &Message) -> Value {
    let Message { number, from, from_kind, subtype, priority, payload, .. } = message;
    let is_notice = *from_kind == SenderKind::Fleetbook;
    let text = match payload["text"].as_str().filter(|_| is_notice) {
        Some(text) => scrub::excerpt(text),
        None => {
            let excerpt = abridged(&scrub::excerpt(&payload.to_string()), 500);
            scrub::excerpt(&format!("`{from}` sent `{subtype}` ({priority}): ")) + &excerpt
        }
    };
    json!({
        "type": subtype,
        "timestamp": message.sent_at,
        "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "data": {
            "number": number, "from": from, "from_kind": from_kind, "priority": priority,
            "approval": is_notice.then(|| &payload["approval"]),
        },
    })
}
