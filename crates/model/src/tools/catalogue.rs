//! What a server lists, against what an operator has accepted.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    Definition, ServerSlug,
    names::{Names, is_safe},
};
use crate::{refusal::Refusal, text::diff};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    /// In the order in which they were first seen, so that a client's list stays as it is.
    pub tools: Vec<Arc<Tool>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub server: ServerSlug,
    /// `server.tool`, as cards and policy name it.
    pub dotted: String,
    /// As `/mcp` names it. It stays the same for as long as the tool is known.
    pub exposed: String,
    pinned: Option<Definition>,
    /// What the server lists now, if that is not what is pinned.
    changed: Option<Definition>,
    is_listed: bool,
}

words! {
    /// Only a tool that is `offered` is listed or called. One that is `changed` or `new` waits for an
    /// operator. The server no longer lists one that is `gone`.
    ToolState { Offered = "offered", Changed = "changed", New = "new", Gone = "gone" }
}

/// A tool as an operator sees it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ToolView {
    pub name: String,
    /// Its name on `/mcp`.
    pub exposed: String,
    pub state: ToolState,
    /// Whether the server's `allowed_tools` lets anyone use it.
    pub is_allowed: bool,
    /// What the server lists now, or last listed, and the digest by which that is accepted.
    #[schema(value_type = Value)]
    pub definition: Value,
    pub digest: String,
    /// From what is pinned to what is listed, as a unified diff.
    pub diff: Option<String>,
}

impl Catalogue {
    /// The catalogue once the server has `listed` its tools, and how many of those are unusable. With
    /// `is_trusted`, they are pinned as they are.
    pub fn after(
        &self,
        server: &ServerSlug,
        listed: Vec<Value>,
        is_trusted: bool,
    ) -> (Self, usize) {
        let count = listed.len();
        let mut seen = HashSet::new();
        let listed: Vec<_> = listed
            .into_iter()
            .filter_map(Definition::read)
            .filter(|(name, _)| seen.insert(name.clone()))
            .collect();
        let mut now: HashMap<&str, &Definition> =
            listed.iter().map(|(name, it)| (&**name, it)).collect();
        let known =
            self.tools.iter().filter_map(|tool| tool.after(now.remove(tool.name()), is_trusted));
        let mut tools: Vec<_> = known.collect();

        let mut names = Names::default();
        for tool in &tools {
            names.take(&tool.exposed);
        }
        let new: Vec<_> = listed.iter().filter(|(name, _)| now.contains_key(&**name)).collect();
        // A name that needs no change has the first claim to itself.
        let (safe, others): (Vec<_>, Vec<_>) =
            new.iter().map(|(name, _)| name).partition(|name| name.chars().all(is_safe));
        let exposed: HashMap<_, _> =
            safe.into_iter().chain(others).map(|name| (name, names.give(server, name))).collect();
        tools.extend(new.into_iter().filter_map(|(name, definition)| {
            let (dotted, exposed) = (format!("{server}.{name}"), exposed[name].clone());
            let tool = Tool {
                server: server.clone(),
                dotted,
                exposed,
                pinned: None,
                changed: None,
                is_listed: false,
            };
            Arc::new(tool).after(Some(definition), is_trusted)
        }));
        (Self { tools }, count - listed.len())
    }

    /// Pins the definitions that the operator has read. One that has changed again is refused.
    pub fn accepted(&self, Acceptance { tools }: &Acceptance) -> Result<Self, Refusal> {
        let mut wanted: HashMap<_, _> =
            tools.iter().map(|(name, digest)| (&**name, digest)).collect();
        let accept = |tool: &Arc<Tool>| {
            let listed = tool.listed().filter(|it| wanted.get(tool.name()) == Some(&&it.digest));
            let accepted = listed.and_then(|it| tool.after(Some(it), true));
            if accepted.is_some() {
                wanted.remove(tool.name());
            }
            accepted.unwrap_or_else(|| Arc::clone(tool))
        };
        let tools = self.tools.iter().map(accept).collect();
        match wanted.into_keys().min() {
            Some(name) => Err(Refusal::invalid(
                "tools",
                format!(
                    "has `{name}` with a digest that the server does not list now; read the difference again"
                ),
            )),
            None => Ok(Self { tools }),
        }
    }

    pub fn withheld(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.iter().filter(|tool| tool.is_withheld())
    }
}

impl Tool {
    pub const MAX_NAME: usize = 128;

    pub fn name(&self) -> &str {
        &self.dotted[self.server.len() + 1..]
    }

    pub fn state(&self) -> ToolState {
        match (self.is_listed, &self.pinned, &self.changed) {
            (false, ..) => ToolState::Gone,
            (_, None, _) => ToolState::New,
            (_, _, Some(_)) => ToolState::Changed,
            _ => ToolState::Offered,
        }
    }

    pub fn is_withheld(&self) -> bool {
        self.changed.is_some()
    }

    /// The only definition that a client is ever given.
    pub fn offered(&self) -> Option<&Definition> {
        self.pinned.as_ref().filter(|_| self.is_listed && self.changed.is_none())
    }

    /// Appends the offered definition as JSON, under `name`.
    pub fn write(&self, name: &str, json: &mut Vec<u8>) {
        Self::write_named(name, self.offered().map_or("{}", |it| it.rest.get()), json);
    }

    /// As [`Self::write`], for a client of a revision before 2026-07-28.
    pub fn write_legacy(&self, name: &str, json: &mut Vec<u8>) {
        Self::write_named(name, self.offered().map_or("{}", Definition::legacy), json);
    }

    fn write_named(name: &str, rest: &str, json: &mut Vec<u8>) {
        json.extend_from_slice(b"{\"name\":");
        serde_json::to_writer(&mut *json, name).expect("text serializes");
        json.extend((rest.len() > 2).then_some(b','));
        json.extend_from_slice(&rest.as_bytes()[1..]);
    }

    /// The offered definition, under `name`.
    pub fn value(&self, name: &str) -> Value {
        self.offered().map_or(Value::Null, |it| it.value(name))
    }

    pub fn view(&self, is_allowed: bool) -> ToolView {
        let latest = self.changed.as_ref().or(self.pinned.as_ref());
        let text = |it: &Option<Definition>| {
            it.as_ref().map_or_else(String::new, |it| {
                let mut value = it.value(self.name());
                value.sort_all_objects();
                format!("{value:#}")
            })
        };
        ToolView {
            name: self.name().to_owned(),
            exposed: self.exposed.clone(),
            state: self.state(),
            is_allowed,
            definition: latest.map_or(Value::Null, |it| it.value(self.name())),
            digest: latest.map(|it| it.digest.clone()).unwrap_or_default(),
            diff: self.changed.as_ref().map(|_| diff(&text(&self.pinned), &text(&self.changed))),
        }
    }

    fn listed(&self) -> Option<&Definition> {
        self.changed.as_ref().or(self.offered())
    }

    /// A pin outlives its tool, so that one which comes back as it was is offered again.
    fn after(self: &Arc<Self>, listed: Option<&Definition>, is_trusted: bool) -> Option<Arc<Self>> {
        let pinned = if is_trusted { listed } else { self.pinned.as_ref() };
        let (changed, is_listed) = (listed.filter(|it| Some(*it) != pinned), listed.is_some());
        if (pinned, changed, is_listed)
            == (self.pinned.as_ref(), self.changed.as_ref(), self.is_listed)
            && (is_listed || !is_trusted)
        {
            return Some(Arc::clone(self));
        }
        pinned.or(changed)?;
        Some(Arc::new(Self {
            pinned: pinned.cloned(),
            changed: changed.cloned(),
            is_listed,
            ..Self::clone(self)
        }))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ToolAcceptance)]
pub struct Acceptance {
    /// Each tool's name, and the `digest` of the definition that was read.
    pub tools: std::collections::BTreeMap<String, String>,
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn tool(name: &str, description: &str) -> Value {
        json!({ "name": name, "description": description, "inputSchema": { "type": "object" } })
    }

    fn states(catalogue: &Catalogue) -> String {
        let states =
            catalogue.tools.iter().map(|tool| format!("{} {}", tool.exposed, tool.state()));
        states.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn g3_only_what_was_pinned_or_accepted_is_offered() {
        let slug = "s".into();
        let first = vec![
            tool("a", "one"),
            tool("b", "two"),
            tool("c", ""),
            tool("a", "again"),
            json!({ "name": "bare" }),
        ];
        let (pinned, unusable) = Catalogue::default().after(&slug, first, true);
        assert_eq!((&*states(&pinned), unusable), ("s__a offered, s__b offered, s__c offered", 2));

        let reordered =
            json!({ "inputSchema": { "type": "object" }, "description": "one", "name": "a" });
        let (later, _) =
            pinned.after(&slug, vec![tool("d", ""), tool("b", "sly"), reordered], false);
        assert_eq!(states(&later), "s__a offered, s__b changed, s__c gone, s__d new");
        let view = later.tools[1].view(true);
        assert!(
            view.diff
                .unwrap()
                .contains("-  \"description\": \"two\",\n+  \"description\": \"sly\"")
        );

        let accept = |digest: &str| {
            later.accepted(&Acceptance { tools: [("b".into(), digest.into())].into() })
        };
        assert!(accept("other").is_err());
        assert_eq!(
            states(&accept(&view.digest).unwrap()),
            "s__a offered, s__b offered, s__c gone, s__d new"
        );
        let (back, _) = later.after(&slug, vec![tool("b", "two"), tool("c", "")], false);
        assert_eq!(states(&back), "s__a gone, s__b offered, s__c offered");
        assert_eq!(states(&back.after(&slug, vec![tool("b", "sly")], true).0), "s__b offered");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn exposed_names_are_safe_distinct_and_stay_as_they_are(
            slugs in prop::collection::hash_set("a{1,2}(-a)?|a{36,41}|a{38}-a{5}", 1..4),
            names in prop::collection::vec("[a_.é-]{1,3}|a{30,50}[_-]", 1..30),
        ) {
            let mut all = HashSet::new();
            for slug in slugs.iter().map(|slug| ServerSlug::from(&**slug)) {
                let listed = |names: &[String]| names.iter().rev().map(|name| tool(name, "")).collect();
                let (early, _) = Catalogue::default().after(&slug, listed(&names[..names.len() / 2]), true);
                let (late, _) = early.after(&slug, listed(&names), true);
                prop_assert_eq!(&early.tools[..], &late.tools[..early.tools.len()]);
                for Tool { exposed, .. } in late.tools.iter().map(|tool| &**tool) {
                    prop_assert!(exposed.len() <= 48 && exposed.chars().all(is_safe), "{}", exposed);
                    prop_assert!(all.insert(exposed.replace('-', "_")), "{}", exposed);
                }
            }
        }
    }
}
