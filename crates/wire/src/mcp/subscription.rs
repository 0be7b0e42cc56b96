//! Which changes a client wants to hear of.

use std::{collections::BTreeSet, ops::Not};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::message::Invocation;

pub const LISTEN: &str = "subscriptions/listen";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const ID_KEY: &str = "io.modelcontextprotocol/subscriptionId";

const PROMPTS_CHANGED: &str = "notifications/prompts/list_changed";
const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";
const RESOURCE_UPDATED: &str = "notifications/resources/updated";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    #[serde(skip_serializing_if = "Not::not")]
    pub tools_list_changed: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub prompts_list_changed: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub resources_list_changed: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub resource_subscriptions: BTreeSet<String>,
}

impl Filter {
    /// The part that a server with these capabilities can honour.
    pub fn within(mut self, capabilities: &Value) -> Self {
        self.tools_list_changed &= capabilities["tools"]["listChanged"] == true;
        self.prompts_list_changed &= capabilities["prompts"]["listChanged"] == true;
        self.resources_list_changed &= capabilities["resources"]["listChanged"] == true;
        if capabilities["resources"]["subscribe"] != true {
            self.resource_subscriptions.clear();
        }
        self
    }

    pub fn admits(&self, notification: &Invocation) -> bool {
        match notification.method.as_str() {
            TOOLS_CHANGED => self.tools_list_changed,
            PROMPTS_CHANGED => self.prompts_list_changed,
            RESOURCES_CHANGED => self.resources_list_changed,
            RESOURCE_UPDATED => {
                // A server may name a part of what was subscribed to.
                let uri = notification.params.get("uri").and_then(Value::as_str).unwrap_or("");
                self.resource_subscriptions.iter().any(|whole| uri.starts_with(whole))
            }
            _ => false,
        }
    }

    /// [`LISTEN`] or [`ACKNOWLEDGED`], which carry a filter alike.
    pub fn as_params_of(&self, method: &str) -> Invocation {
        Invocation::new(method, json!({ "notifications": self }))
    }
}

/// Whether a notification tells of a change, and so belongs to no request.
pub fn is_change(method: &str) -> bool {
    [TOOLS_CHANGED, PROMPTS_CHANGED, RESOURCES_CHANGED, RESOURCE_UPDATED].contains(&method)
}
