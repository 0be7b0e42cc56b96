//! Routing rules. The first that matches decides, and none names an agent.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MAX_RULES, Pattern, one_or_more};
use crate::{
    input::Field,
    mail::{Priority, is_subtype},
};

/// A condition that is left out holds for every message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Route {
    pub name: String,
    priority: Option<Priority>,
    subtype: Option<Vec<Pattern>>,
    sender_type: Option<String>,
    addressed: Option<bool>,
    pub to: Vec<Target>,
    /// Whether the sender is told when the addressee acknowledges the message.
    pub receipt: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Human,
    Manager,
    Addressee,
    /// The manager of the agent that the payload's `subject` names, or else the sender's.
    SubjectManager,
    /// That agent's `criticalDependencies`.
    Dependants,
    /// Every agent whose card has this type.
    Type(String),
}

impl Route {
    pub(super) fn read_list(field: &Field) -> Vec<Self> {
        let (routes, is_sound) = field.sound(|field| field.list(1..=MAX_RULES, Self::read));
        for (index, route) in routes.iter().enumerate().filter(|_| is_sound) {
            if let Some(cause) = route.why_never(&routes[..index]) {
                field.at(index).refuse(format!("can never match: {cause}"));
            }
        }
        routes
    }

    fn read(field: &Field) -> Self {
        let mut table = field.object();
        let route = Self {
            name: table.required("name", |name| name.text(1..=100)),
            priority: table.optional("priority", |it| it.word()),
            subtype: table.optional("subtype", Pattern::read_list),
            sender_type: table.optional("sender_type", |it| it.text(1..=200)),
            addressed: table.optional("addressed", |it| it.boolean()),
            to: table.required("to", |it| one_or_more(it, Target::read)),
            receipt: table.optional("receipt", |it| it.boolean()).unwrap_or_default(),
        };
        table.deny_unknown();
        route
    }

    pub fn goes_by_subject(&self) -> bool {
        self.to.iter().any(|it| matches!(it, Target::SubjectManager | Target::Dependants))
    }

    pub(crate) fn matches(
        &self,
        priority: Priority,
        subtype: &str,
        sender_type: Option<&str>,
        is_addressed: bool,
    ) -> bool {
        self.takes(priority, is_addressed)
            && self.sender_type.as_deref().is_none_or(|it| Some(it) == sender_type)
            && self.subtype.as_ref().is_none_or(|all| all.iter().any(|it| it.matches(subtype)))
    }

    /// Tries the message that this rule takes and the others are least likely to, for each of its
    /// subtypes and each value of the conditions that it leaves open.
    fn why_never(&self, earlier: &[Self]) -> Option<String> {
        let possible = |it: &&Pattern| it.stem().is_empty() || is_subtype(it.stem());
        let subtypes: Vec<_> = match &self.subtype {
            Some(patterns) => patterns.iter().filter(possible).map(Some).collect(),
            None => vec![None],
        };
        let mut takers = BTreeSet::new();
        for subtype in subtypes {
            for &priority in <Priority as crate::Word>::ALL {
                for is_addressed in [true, false] {
                    if !self.takes(priority, is_addressed) {
                        continue;
                    }
                    let taker = earlier.iter().find(|first| {
                        first.takes(priority, is_addressed)
                            && (first.sender_type.is_none()
                                || first.sender_type == self.sender_type)
                            && first.covers(subtype)
                    })?;
                    takers.insert(format!("`{}`", taker.name));
                }
            }
        }
        Some(match takers.is_empty() {
            true => "no message can have that subtype".to_owned(),
            false => format!("its messages all go by {}", Vec::from_iter(takers).join(" or ")),
        })
    }

    fn takes(&self, priority: Priority, is_addressed: bool) -> bool {
        self.priority.is_none_or(|it| it == priority)
            && self.addressed.is_none_or(|it| it == is_addressed)
    }

    fn covers(&self, subtype: Option<&Pattern>) -> bool {
        let covers = |own: &Pattern| subtype.map_or(own.stem().is_empty(), |it| own.covers(it));
        self.subtype.as_ref().is_none_or(|all| all.iter().any(covers))
    }
}

impl Target {
    fn read(field: &Field) -> Self {
        match field.value().and_then(|value| value.as_str()).unwrap_or_default() {
            "human" => Self::Human,
            "manager" => Self::Manager,
            "addressee" => Self::Addressee,
            "subject_manager" => Self::SubjectManager,
            "dependants" => Self::Dependants,
            other => other.strip_prefix("type:").filter(|kind| !kind.is_empty()).map_or_else(
                || {
                    field.refuse("must be one of: human, manager, addressee, subject_manager, dependants, type:NAME");
                    Self::Human
                },
                |kind| Self::Type(kind.to_owned()),
            ),
        }
    }
}
