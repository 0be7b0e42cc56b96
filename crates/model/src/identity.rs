//! The names of things. Each kind has its own type.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    input::{self, Field},
    refusal::Refusal,
};

text_id! {
    /// An agent's id: free text, case-sensitive, and fixed for the agent's life.
    AgentId
}

impl AgentId {
    /// The longest id that an agent may take, in UTF-16 code units.
    pub const MAX_LENGTH: usize = 100;

    pub fn read(field: &Field) -> Self {
        field.text(1..=Self::MAX_LENGTH).as_str().into()
    }

    /// Checks an id that did not come in a body, before a new agent takes it.
    pub fn check_length(&self) -> Result<(), Refusal> {
        let body = serde_json::json!({ "id": self });
        input::read_request(&body, |body| drop(Self::read(&body.get("id"))))
    }

    /// The id of the `number`th instance that runs beside this agent. `~` needs no escape in a URL.
    pub fn instance(&self, number: usize) -> Self {
        format!("{self}~{number}").as_str().into()
    }
}

/// An agent's place in the order of first appearance, and its row in the database.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct AgentNumber(pub i64);

/// A stable, URL-safe name that no other agent has.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String)]
pub struct Slug(Arc<str>);

impl Slug {
    const MAX_STEM: usize = 48;
    const MAX_CHOSEN: usize = 60;
    const ROUTE_WORDS: &[&str] = &["capabilities", "health", "register", "stats"];

    /// The readable form of `id` if that is free, and otherwise that form with a short hash of `id`.
    pub fn choose(id: &AgentId, is_taken: impl Fn(&Self) -> bool) -> Self {
        let mut stem = slug::slugify(&**id);
        stem.truncate(Self::MAX_STEM);
        let stem = Some(stem.trim_end_matches('-')).filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or("agent");
        let mut slug = Self(stem.into());
        let mut digest = Sha256::digest(id.as_bytes());
        while is_taken(&slug) || slug.is_route_word() {
            slug = Self(format!("{stem}-{}", hex::encode(&digest[..3])).into());
            digest = Sha256::digest(digest);
        }
        slug
    }

    /// The slug that an operator means by `text`, or `None` if it has no letter or digit.
    pub fn of_text(text: &str) -> Option<Self> {
        let mut slug = slug::slugify(text);
        slug.truncate(Self::MAX_CHOSEN);
        Some(slug.trim_end_matches('-')).filter(|it| !it.is_empty()).map(|it| Self(it.into()))
    }

    /// The first that is free of the slug of `name`, and that slug with `-1`, `-2` and so on.
    pub fn numbered(name: &str, is_taken: impl Fn(&Self) -> bool) -> Self {
        let stem = Self::of_text(name).unwrap_or_else(|| Self("agent".into()));
        let (mut slug, mut number) = (stem.clone(), 0);
        while is_taken(&slug) || slug.is_route_word() {
            number += 1;
            slug = Self(format!("{stem}-{number}").into());
        }
        slug
    }

    pub fn is_route_word(&self) -> bool {
        Self::ROUTE_WORDS.contains(&&*self.0)
    }
}

impl std::ops::Deref for Slug {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for Slug {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

macro_rules! uuid_kind {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, ToSchema)]
        pub struct $name(pub Uuid);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

uuid_kind! {
    /// Tells an agent from an earlier one that had the same id.
    AgentUuid
}
uuid_kind! {
    /// One run of an agent's program.
    InstanceId
}
uuid_kind! {
    /// The public name of a key.
    KeyId
}

uuid_kind! {
    /// Stays the same when a credential is renamed.
    CredentialId
}

uuid_kind! {
    /// Tells an MCP server from an earlier one that had the same slug.
    ServerUuid
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_are_readable_distinct_and_never_a_route_word() {
        let mut taken: Vec<Slug> = Vec::new();
        for id in ["Johnny 5", "hermes:ops", "C#", "C++", "stats", " ", "Zoë", "zoe"] {
            taken.push(Slug::choose(&id.into(), |slug| taken.contains(slug)));
        }
        let slugs: Vec<String> = taken.iter().map(Slug::to_string).collect();
        expect_test::expect!["johnny-5 hermes-ops c c-f1deb7 stats-4b5af4 agent zoe zoe-9d017e"]
            .assert_eq(&slugs.join(" "));
    }
}
