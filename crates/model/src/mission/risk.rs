//! `[missions]` in `policy.toml`: what makes a task risky, and who must review it.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::RegexSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    authority::{RiskTier, names},
    fiche::Permissions,
    identity::AgentId,
    input::Field,
    policy::Pattern,
};

/// The built-in words and tools apply as well.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct MissionPolicy {
    high: Vec<String>,
    blocking: Vec<String>,
    /// By a kind of task, or a word in one.
    reviewers: BTreeMap<String, AgentId>,
    /// The acts that a fiche's `shell: false` and `network: false` rule out.
    shell: Vec<Pattern>,
    network: Vec<Pattern>,
}

const BUILT_IN: [(RiskTier, &str); 9] = [
    (RiskTier::Critical, r"\b(rm|sudo|eval|keystores?|secrets?)\b"),
    (RiskTier::Critical, r"\bhard[ -]reset\b|\breset\s+--hard\b"),
    (RiskTier::Critical, r"\bforce[ -]?push|\bpush\b.*\s(--force|-f)\b"),
    (RiskTier::Critical, r"\bbranch\s+(-d|--delete|deletion)\b|\bdelet\w+\s+(\S+\s+){0,2}branch"),
    (RiskTier::Critical, r"(^|\W)\.env\b"),
    (RiskTier::Critical, r"\b(curl|wget)\b.*\|\s*(ba|z)?sh\b"),
    (RiskTier::High, r"\b(trading|payments?)\b"),
    (RiskTier::High, r"\bdeploy(s|ed|ing|ments?)?\b"),
    (RiskTier::High, r"\bsend\w*\s+(\S+\s+)?e-?mails?\b"),
];
const SHELL: [&str; 4] = ["shell.*", "bash.*", "terminal.*", "exec.*"];
const NETWORK: [&str; 5] = ["http.*", "web.*", "fetch.*", "browser.*", "search.*"];

impl MissionPolicy {
    pub(crate) fn read(field: &Field) -> Self {
        let mut table = field.object();
        let reviewers = |all: &Field| all.members(|kind, id| (kind.to_owned(), AgentId::read(id)));
        let policy = Self {
            high: table.optional("high", names).unwrap_or_default(),
            blocking: table.optional("blocking", names).unwrap_or_default(),
            reviewers: table.optional("reviewers", reviewers).into_iter().flatten().collect(),
            shell: table.optional("shell", Pattern::read_list).unwrap_or_default(),
            network: table.optional("network", Pattern::read_list).unwrap_or_default(),
        };
        table.deny_unknown();
        policy
    }

    /// What the words of `text` make it.
    pub fn risk_of(&self, text: &str) -> RiskTier {
        static SET: LazyLock<RegexSet> = LazyLock::new(|| {
            RegexSet::new(BUILT_IN.map(|(_, it)| format!("(?i){it}"))).expect("they are sound")
        });
        let built_in = SET.matches(text).into_iter().map(|place| BUILT_IN[place].0);
        let own = [(RiskTier::High, &self.high), (RiskTier::Critical, &self.blocking)];
        let own = own.into_iter().filter(|(_, words)| words.iter().any(|it| mentions(text, it)));
        built_in.chain(own.map(|(risk, _)| risk)).max().unwrap_or_default()
    }

    /// A word counts as well as the kind, so that a planner cannot spare a task its reviewer.
    pub fn reviewers_of(&self, text: String) -> impl Iterator<Item = &AgentId> {
        self.reviewers.iter().filter(move |(word, _)| mentions(&text, word)).map(|(_, id)| id)
    }

    pub fn barred(&self, permissions: Permissions) -> Vec<Pattern> {
        let each = [
            (permissions.shell, &SHELL[..], &self.shell),
            (permissions.network, &NETWORK[..], &self.network),
        ];
        let barred = each.into_iter().filter(|(may, ..)| !may);
        barred
            .flat_map(|(_, usual, own)| {
                usual.iter().map(|it| Pattern::of(it)).chain(own.iter().cloned())
            })
            .collect()
    }
}

/// Whether the words of `phrase` are in `text`, in any case and however they are set apart.
pub fn mentions(text: &str, phrase: &str) -> bool {
    let spaced = |text: &str| {
        let words = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        words.fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
    };
    let phrase = spaced(phrase);
    phrase.len() > 1 && spaced(text).contains(&phrase)
}
