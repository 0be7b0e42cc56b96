//! A message as its sender writes it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Notice, Priority};
use crate::{
    authority::RiskTier,
    gate::Act,
    identity::AgentId,
    input::{self, Field, IssueKind},
    money::Money,
    policy::Policy,
    refusal::Refusal,
    scrub,
};

const ENVELOPE: &str = "envelope";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Letter {
    /// Your own id for the message. A second message with it is dropped, so a retry is safe.
    pub id: Option<String>,
    /// An agent's key sends as its own agent. An operator may name one, whose card then applies.
    pub from: Option<AgentId>,
    /// An agent's id, or `capability:NAME` for the least busy live agent whose card declares it.
    pub to: Option<String>,
    /// What kind of message it is, such as `report.daily` or `trade.executed`.
    pub subtype: String,
    /// `normal` by default. A `critical` message also goes to the human.
    #[schema(required = false)]
    pub priority: Priority,
    /// The name of what the message does, as cards list it in `requiresApprovalFor`.
    pub action: Option<String>,
    /// Policy may read a higher risk.
    #[schema(required = false)]
    pub risk: RiskTier,
    /// The money that it commits.
    pub amount_usd: Option<Money>,
    /// The resources that it changes.
    #[schema(required = false)]
    pub modifies: Vec<String>,
    /// Any JSON.
    #[schema(required = false, value_type = Value)]
    pub payload: Arc<Value>,
    /// The `number` of the message that this answers. The reply goes to its sender.
    pub reply_to: Option<i64>,
}

impl Letter {
    pub fn read(body: &Value) -> Result<Self, Refusal> {
        match body.as_object().filter(|fields| fields.contains_key(ENVELOPE)) {
            Some(fields) => Self::read_bare(&Self::unwrapped(fields.clone())?.into()),
            None => Self::read_bare(body),
        }
    }

    /// `fields`, with those of their `envelope`, which is Principal Broker's form. Nothing in it is
    /// dropped, since it may be what the gate must see.
    pub fn unwrapped(mut fields: Map<String, Value>) -> Result<Map<String, Value>, Refusal> {
        let envelope = match fields.shift_remove(ENVELOPE) {
            None => Map::new(),
            Some(Value::Object(envelope)) if !envelope.contains_key(ENVELOPE) => envelope,
            Some(_) => return Err(Refusal::invalid(ENVELOPE, "must be an object of its fields")),
        };
        for (name, value) in envelope {
            let name = if name == "message_id" { "id".to_owned() } else { name };
            if *fields.entry(&name).or_insert_with(|| value.clone()) != value {
                return Err(Refusal::invalid(&name, "differs from the one in `envelope`"));
            }
        }
        Ok(fields)
    }

    fn read_bare(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let name = |name: &Field| name.text(1..=200);
            let mut object = field.object();
            let letter = Self {
                id: object.nullable("id", name),
                from: object.nullable("from", |id| name(id).as_str().into()),
                to: object.nullable("to", name),
                subtype: object.required("subtype", subtype),
                priority: object.nullable("priority", |it| it.word()).unwrap_or_default(),
                action: object.nullable("action", |it| it.trimmed(1..=200)),
                risk: object.nullable("risk", RiskTier::read).unwrap_or_default(),
                amount_usd: object.nullable("amount_usd", Money::read),
                modifies: object
                    .nullable("modifies", |list| list.list(0..=Act::MAX_RESOURCES, name))
                    .unwrap_or_default(),
                payload: Arc::new(
                    object.optional("payload", |it| it.value().cloned()).flatten().into(),
                ),
                reply_to: object.nullable("reply_to", |it| it.integer(1..=i64::MAX)),
            };
            if letter.is_directive() && letter.to.is_none() && letter.reply_to.is_none() {
                field.get("to").refuse("is required for a directive");
            }
            // A misspelt amount would be judged as none.
            object.deny_unknown();
            letter
        })
    }

    /// What the letter would do, if it goes to `addressee`.
    pub fn act(&self, policy: &Policy, addressee: Option<&AgentId>) -> Act {
        policy.classify(&self.declared(addressee), &self.payload)
    }

    pub(super) fn declared(&self, addressee: Option<&AgentId>) -> Act {
        Act {
            names: [&self.subtype].into_iter().chain(&self.action).cloned().collect(),
            risk: self.risk,
            amount_usd: self.amount_usd,
            modifies: self.modifies.clone(),
            directs: addressee.filter(|_| self.is_directive()).cloned(),
            ..Act::default()
        }
    }

    /// The agent that it says it is about.
    pub fn subject(&self) -> Option<&str> {
        self.payload.get("subject")?.as_str()
    }

    /// What the audit log keeps of the payload.
    pub fn excerpt(&self) -> Option<String> {
        (!self.payload.is_null()).then(|| scrub::excerpt(&self.payload.to_string()))
    }

    fn is_directive(&self) -> bool {
        family(&self.subtype).eq_ignore_ascii_case("directive")
    }
}

fn subtype(field: &Field) -> String {
    let (subtype, is_sound) = field.sound(|field| field.text(1..=200));
    if is_sound && !is_subtype(&subtype) {
        let form = "letters, digits, `.`, `_` and `-`, such as \"report.daily\"";
        field.reject(IssueKind::WrongForm(form));
    }
    if Notice::FAMILIES.iter().any(|own| family(&subtype).eq_ignore_ascii_case(own)) {
        field.refuse(format!("starts with `{}`, which only Fleetbook sends", family(&subtype)));
    }
    subtype
}

/// No look-alike letter or invisible character can take a message past the rule for its subtype.
pub(crate) fn is_subtype(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'.' | b'_' | b'-'))
}

fn family(subtype: &str) -> &str {
    subtype.split('.').next().unwrap_or_default()
}
