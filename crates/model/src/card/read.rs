//! The rules for a card's fields.

use std::sync::LazyLock;

use serde_json::{Value, json};
use utoipa::PartialSchema;

use super::{AgentRole, Card, Delegate, Endpoints, Org, Original, Runtime, Sla, tools};
use crate::{
    Word,
    authority::{Authority, ToolPattern, names},
    budget::Budget,
    identity::AgentId,
    input::{Field, MAX_DEPTH, Object, RESERVED_KEY_PREFIX, depth, has_reserved_key},
    settings::TIMEOUT_MS,
};

const KINDS: &[&str] = &[
    "revenue-product",
    "shared-service",
    "content-product",
    "tooling",
    "executive",
    "council",
    "monitor",
];
const LEVELS: &[&str] = &["ic", "director", "sr-director", "vp", "c-suite", "ceo", "founder"];
/// Keys that have an effect only inside another object, and that object.
const NESTED_KEYS: &[(&str, &str)] = &[
    ("maxAutonomousDollars", "authority"),
    ("maxRiskTier", "authority"),
    ("canModify", "authority"),
    ("cannotModify", "authority"),
    ("requiresApprovalFor", "authority"),
    ("reportsTo", "org"),
    ("directReports", "org"),
    ("usdPerDay", "budget"),
    ("usdPerWeek", "budget"),
    ("usdPerMonth", "budget"),
    ("tokensPerDay", "budget"),
    ("tokensPerWeek", "budget"),
    ("tokensPerMonth", "budget"),
];

impl Card {
    pub const MAX_DESCRIPTION: usize = 100_000;
    /// The longest name, model, tag or the like.
    pub const MAX_LINE: usize = 200;
    /// The most capabilities, tags or the like.
    pub const MAX_NAMES: usize = 10_000;
    /// The longest path or URL.
    pub const MAX_LOCATION: usize = 2000;

    /// Whether a card has a field called `key`.
    pub fn knows(key: &str) -> bool {
        static SCHEMA: LazyLock<Value> = LazyLock::new(|| json!(Card::schema()));
        key == "$schema" || SCHEMA["properties"].get(key).is_some()
    }

    pub fn read(field: &Field) -> Self {
        Self::read_with(field, |object| object.required("id", AgentId::read))
    }

    pub(crate) fn read_with(field: &Field, id: impl FnOnce(&mut Object) -> AgentId) -> Self {
        // A file has its own parser, and a stored card that cannot be read back stops every start.
        if field.value().is_some_and(|value| depth(value) > MAX_DEPTH) {
            field.refuse(format!("is nested more than {MAX_DEPTH} levels deep"));
        }
        if field.value().is_some_and(has_reserved_key) {
            field
                .refuse(format!("has a key that starts with the reserved `{RESERVED_KEY_PREFIX}`"));
        }
        let mut object = field.object();
        let id = id(&mut object);
        // It is for the editor that the file is open in.
        object.optional("$schema", |_| ());
        let card = Self {
            name: object.nullable("name", line).unwrap_or_else(|| id.to_string()),
            id,
            description: object
                .nullable("description", |text| text.text(0..=Self::MAX_DESCRIPTION)),
            version: object.nullable("version", label),
            kind: object.nullable("type", |kind| usual_word(kind, KINDS)),
            role: object.nullable("role", |role| usual_word(role, AgentRole::WORDS)),
            team: object.nullable("team", line),
            model: object.nullable("model", line),
            org: object.nullable("org", Org::read).unwrap_or_default(),
            capabilities: object.nullable("capabilities", names).unwrap_or_default(),
            skills: object.nullable("skills", names).unwrap_or_default(),
            authority: object.nullable("authority", Authority::read).unwrap_or_default(),
            allowed_tools: object.nullable("allowedTools", ToolPattern::read_list),
            allowed_models: object.nullable("allowedModels", names).unwrap_or_default(),
            tool_calls_per_minute: object
                .nullable("toolCallsPerMinute", |it| it.integer(1..=1_000_000_000).unsigned_abs()),
            tool_search: object.nullable("toolSearch", |flag| flag.boolean()),
            may_spawn: object.nullable("maySpawn", |flag| flag.boolean()),
            heartbeat_timeout_ms: object
                .nullable("heartbeatTimeoutMs", |millis| millis.integer(TIMEOUT_MS).unsigned_abs()),
            sla: object.nullable("sla", |it| Sla::read(it).into()),
            endpoints: object.nullable("endpoints", |it| Endpoints::read(it).into()),
            runtime: object.nullable("runtime", |it| Runtime::read(it).into()),
            delegates: object.nullable("delegates", Delegate::read_list),
            autonomous: object.nullable("autonomous", |flag| flag.boolean()),
            budget: object.nullable("budget", |it| Budget::read_card(it).into()),
            owner: object.nullable("owner", line),
            tags: object.nullable("tags", names).unwrap_or_default(),
            domains: object.nullable("domains", names).unwrap_or_default(),
            tier: object.nullable("tier", label),
            emoji: object.nullable("emoji", line),
            avatar: object.nullable("avatar", location),
            tools: object.nullable("tools", |list| harness_tools(list).on),
            disallowed_tools: object
                .nullable("disallowedTools", |list| harness_tools(list).on)
                .unwrap_or_default(),
            original: object.nullable("original", |it| Original::read(it).into()),
            instructions: object.nullable("instructions", |text| text.text(0..=usize::MAX)),
            other: object.keep_unknown(),
        };
        for (key, home) in NESTED_KEYS.iter().filter(|(key, _)| card.other.contains_key(*key)) {
            field.get(key).refuse(format!("belongs inside `{home}`"));
        }
        card
    }
}

impl Org {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        Self {
            title: object.nullable("title", |title| title.text(0..=200)),
            level: object.nullable("level", |level| usual_word(level, LEVELS)),
            reports_to: object.nullable("reportsTo", AgentId::read),
            direct_reports: agent_ids(&mut object, "directReports"),
            business_unit: object.nullable("businessUnit", |unit| unit.text(0..=200)),
            other: object.keep_unknown(),
        }
    }
}

impl Sla {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        let response_time =
            object.nullable("responseTimeMs", |millis| millis.integer(1..=86_400_000));
        Self {
            uptime_target: object
                .nullable("uptimeTarget", |share| share.number(0..=100))
                .unwrap_or(99.0),
            response_time_ms: response_time.map_or(5000, i64::unsigned_abs),
            critical_dependencies: agent_ids(&mut object, "criticalDependencies")
                .unwrap_or_default(),
            other: object.keep_unknown(),
        }
    }
}

impl Endpoints {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        Self {
            chat: object.nullable("chat", location),
            a2a: object.nullable("a2a", location),
            health: object.nullable("health", location),
            other: object.keep_unknown(),
        }
    }
}

impl Original {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        let original = Self {
            format: object.required("format", |format| format.word()),
            fields: object
                .nullable("fields", |all| all.object().keep_unknown())
                .unwrap_or_default(),
        };
        object.deny_unknown();
        original
    }
}

fn line(field: &Field) -> String {
    field.text(1..=Card::MAX_LINE)
}

/// A line, which people also write as a bare number.
fn label(field: &Field) -> String {
    field.value().and_then(Value::as_number).map_or_else(|| line(field), ToString::to_string)
}

fn location(field: &Field) -> String {
    field.text(0..=Card::MAX_LOCATION)
}

fn harness_tools(field: &Field) -> tools::Switches {
    tools::switches(field.value().unwrap_or(&Value::Null))
}

fn agent_ids(object: &mut Object, key: &'static str) -> Option<Vec<AgentId>> {
    object.nullable(key, |list| list.list(0..=100_000, AgentId::read))
}

/// Free text that is normally one of `usual`; anything else is probably a slip.
fn usual_word(field: &Field, usual: &[&str]) -> String {
    let (word, sound) = field.sound(line);
    if sound && !usual.contains(&word.as_str()) {
        field.warn(format!("is {word:?}, which is none of: {}", usual.join(", ")));
    }
    word
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use serde_json::json;

    use super::*;
    use crate::input::read;

    fn check(document: Value, expected: Expect) {
        let (card, issues) = read(&document, Card::read);
        let mut lines: Vec<_> =
            issues.iter().map(|issue| format!("{}: {issue}", issue.severity)).collect();
        lines.push(if card.is_some() { "loads" } else { "does not load" }.to_owned());
        expected.assert_eq(&lines.join("\n"));
    }

    #[test]
    fn a_bare_card_has_the_least_authority() {
        let card = read(&json!({"id": "a"}), Card::read).0.unwrap();
        assert_eq!(
            json!(card.authority),
            json!({"maxAutonomousDollars": 0, "maxRiskTier": "low", "canModify": [],
                   "cannotModify": [], "requiresApprovalFor": []})
        );
        assert!(card.allowed_tools().is_empty() && !card.may_spawn());
    }

    #[test]
    fn a_card_keeps_unknown_fields_and_survives_storage() {
        let document = json!({
            "id": "a", "notes": {"assets": ["x"]}, "endpoints": {"health": "/up"},
            "org": {"reportsTo": null, "desk": 4}, "sla": {"window": "1d"},
            "authority": {"maxAutonomousDollars": 0.07, "maxRiskTier": "blocking"}
        });
        let card = read(&document, Card::read).0.unwrap();
        let stored = json!(card);
        assert_eq!(
            (&stored["notes"], &stored["endpoints"]),
            (&document["notes"], &document["endpoints"])
        );
        assert_eq!((&stored["org"]["desk"], &stored["sla"]["window"]), (&json!(4), &json!("1d")));
        assert_eq!(stored["authority"]["maxAutonomousDollars"], 0.07);
        assert_eq!(stored["authority"]["maxRiskTier"], "critical");
        assert_eq!(read(&stored, Card::read).0.as_ref(), Some(&card));
        assert_eq!(serde_json::from_value::<Card>(stored).unwrap(), card);
    }

    #[test]
    fn every_problem_is_reported_at_once() {
        check(
            json!({"name": 7, "org": [], "allowedTools": ["git", "*.*", "git.*"], "cannotModify": [],
                   "authority": {"maxAutonomousDollars": -2, "maxRiskTier": "hgh", "cannotModfy": []}}),
            expect![[r#"
                error: `id` is required
                error: `name` must be text, not a number
                error: `org` must be an object, not a list
                error: `authority.maxAutonomousDollars` must be -1 (no financial authority) or an amount of 0 or more
                error: `authority.maxRiskTier` must be one of: low, medium, high, critical
                error: `authority` has an unknown key: `cannotModfy` (did you mean `cannotModify`?)
                error: `allowedTools[0]` must be `server.tool` or `server.*`
                error: `allowedTools[1]` must be `server.tool` or `server.*`
                error: `cannotModify` belongs inside `authority`
                does not load"#]],
        );
    }

    #[test]
    fn a_card_that_could_not_be_read_back_is_refused() {
        let deep = (0..64).fold(json!(0), |inner, _| json!([inner]));
        check(
            json!({"id": "a", "deep": deep, "odd": [{"$serde_json::private::RawValue": 5}]}),
            expect![[r#"
                error: the document is nested more than 64 levels deep
                error: the document has a key that starts with the reserved `$serde_json::private::`
                does not load"#]],
        );
    }

    #[test]
    fn likely_slips_are_warnings() {
        check(
            json!({"id": "a", "type": "toolin", "allowed_tools": [], "org": {"reports_to": "b"}}),
            expect![[r#"
                warning: `type` is "toolin", which is none of: revenue-product, shared-service, content-product, tooling, executive, council, monitor
                warning: `org.reports_to` has no effect; did you mean `reportsTo`?
                warning: `allowed_tools` has no effect; did you mean `allowedTools`?
                loads"#]],
        );
    }
}
