//! What a card binds its agent to in a mission. A fiche has these keys, and any other card may.

use serde_json::Value;

use crate::{
    authority::RiskTier,
    card::{Card, Format, tools::switches},
    discovery::{fold_case, is_same_name},
    identity::AgentId,
    input::{self, Field, members},
    library::{Skill, SkillSummary},
    mission::mentions,
};

/// The lists that an agent is told beside its instructions, with their headings.
const PROSE: [(&str, &str); 5] = [
    ("responsibilities", "Responsibilities"),
    ("limits", "Limits"),
    ("quality_criteria", "Quality criteria"),
    ("common_mistakes", "Common mistakes"),
    ("escalate_when", "Ask a person first when"),
];

/// Those of a card and of the cards that it extends. Lists add up, and of the rest the strictest or
/// the nearest applies.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Duties {
    pub permissions: Permissions,
    pub max_tokens: Option<u64>,
    pub required_skills: Vec<String>,
    pub risk_floor: RiskTier,
    pub memory_scope: Option<String>,
    pub escalate_when: Vec<String>,
    scope: Option<Scope>,
}

/// They only take away. What a card does not mention is left to its other fields.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Permissions {
    pub fs_write: bool,
    pub shell: bool,
    pub network: bool,
}

/// A skill is within it by either.
#[derive(Debug, Clone, PartialEq)]
struct Scope {
    domain: Option<String>,
    cluster: Option<String>,
}

impl Default for Permissions {
    fn default() -> Self {
        Self { fs_write: true, shell: true, network: true }
    }
}

pub(super) fn get<'a>(card: &'a Card, key: &str) -> &'a Value {
    let own = card.original.as_ref().filter(|it| it.format == Format::Fiche).map(|it| &it.fields);
    own.unwrap_or(&card.other).get(key).unwrap_or(&Value::Null)
}

fn is_from(card: &Card, format: Format) -> bool {
    card.original.as_ref().is_some_and(|it| it.format == format)
}

/// Whether `card` is that of a Claude Code agent whose tools let it change no file.
fn only_reads(card: &Card) -> bool {
    let has = |tool: &str| {
        let is_named = |it: &String| it == "*" || it.split('(').next() == Some(tool);
        card.tools.as_ref().is_none_or(|all| all.iter().any(is_named))
            && !card.disallowed_tools.iter().any(is_named)
    };
    is_from(card, Format::Claude) && !has("Write") && !has("Edit")
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    members(list).iter().filter_map(Value::as_str)
}

/// Refuses a binding that would otherwise be no binding.
pub(super) fn check(field: &Field) {
    let mut object = field.object();
    object.nullable("extends", AgentId::read);
    object.nullable("risk_floor", RiskTier::read);
    object.nullable("memory_scope", |it| it.text(1..=200));
    object
        .nullable("scope", |it| it.value().is_some_and(Value::is_object).then(|| Scope::read(it)));
}

impl Scope {
    fn read(field: &Field) -> Self {
        let mut object = field.object();
        let [domain, cluster] =
            ["domain", "clusterPrefix"].map(|key| object.nullable(key, |it| it.text(1..=200)));
        object.deny_unknown();
        Self { domain, cluster }
    }
}

impl Duties {
    /// The fiche that `card` extends.
    pub fn base(card: &Card) -> Option<AgentId> {
        get(card, "extends").as_str().map(AgentId::from)
    }

    /// `cards` are an agent's own, and then each that the one before extends.
    pub fn of<'a>(cards: impl IntoIterator<Item = &'a Card>) -> Self {
        let mut duties = Self::default();
        for card in cards {
            let may = |key: &str| match &get(card, "permissions")[key] {
                Value::String(word) => {
                    !["false", "no", "none", "deny"].contains(&&*fold_case(word))
                }
                other => *other != false,
            };
            let Permissions { fs_write, shell, network } = duties.permissions;
            duties.permissions = Permissions {
                fs_write: fs_write && may("fs_write") && !only_reads(card),
                shell: shell && may("shell"),
                network: network && may("network"),
            };
            let floor = Some(get(card, "risk_floor")).filter(|it| !it.is_null());
            // One that cannot be read is the highest.
            let floor =
                floor.map(|it| input::read(it, RiskTier::read).0.unwrap_or(RiskTier::Critical));
            duties.risk_floor = duties.risk_floor.max(floor.unwrap_or_default());
            duties.max_tokens =
                duties.max_tokens.or(get(card, "budget")["default_tokens"].as_u64());
            duties.memory_scope =
                duties.memory_scope.or(get(card, "memory_scope").as_str().map(str::to_owned));
            duties.scope = duties.scope.or_else(|| input::read(get(card, "scope"), Scope::read).0);
            duties.required_skills.extend(switches(get(card, "required_skills")).on);
            duties.escalate_when.extend(texts(get(card, "escalate_when")).map(str::to_owned));
        }
        duties
    }

    /// The keys whose items are sentences.
    pub fn prose_keys() -> [&'static str; 5] {
        PROSE.map(|(key, _)| key)
    }

    /// What a fiche says in its `role` and its lists, as Markdown.
    pub fn prose(card: &Card) -> String {
        let section = |(key, heading): (&str, &str)| {
            let items: String = texts(get(card, key)).map(|item| format!("\n- {item}")).collect();
            if items.is_empty() { items } else { format!("\n\n{heading}:{items}") }
        };
        // A fiche's `role` is kept as its description, unless it has both.
        let description = card.description.as_deref().filter(|_| is_from(card, Format::Fiche));
        let role = get(card, "role").as_str().or(description);
        role.map(|role| format!("\n\nRole: {role}")).unwrap_or_default()
            + &PROSE.map(section).concat()
    }

    /// What `card` says of the form of its answers. In a mission, the turn says that.
    pub fn output_format(card: &Card) -> Option<String> {
        get(card, "output_format").as_str().map(|format| format!("Output format: {format}"))
    }

    pub fn requires(&self, skill: &str) -> bool {
        self.required_skills.iter().flat_map(|it| Skill::meant_by(it)).any(|it| it == skill)
    }

    pub fn has_in_scope(&self, skill: &SkillSummary) -> bool {
        self.scope.as_ref().is_none_or(|Scope { domain, cluster }| {
            domain.iter().zip(&skill.domain).any(|(own, its)| is_same_name(own, its))
                || cluster
                    .iter()
                    .zip(&skill.cluster)
                    .any(|(own, its)| fold_case(its).starts_with(&fold_case(own)))
        })
    }

    pub(crate) fn is_scoped(&self) -> bool {
        self.scope.is_some()
    }

    /// The first phrase that `escalate_when` has in double quotes and `text` mentions. The rest of it
    /// is prose, which only the agent and its reviewers can judge.
    pub fn escalation(&self, text: &str) -> Option<&str> {
        let quoted =
            self.escalate_when.iter().flat_map(|it| it.split(['"', '“', '”']).skip(1).step_by(2));
        quoted.into_iter().find(|phrase| mentions(text, phrase))
    }
}
