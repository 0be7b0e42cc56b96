//! Tells what a file is, by its keys and by the folders that it is in.
//!
//! Agents share their syntax with commands, rules, blog posts and plugin manifests, and share a
//! `name` and a `description` with most of those. So plain evidence in the keys decides anywhere,
//! and where there is none, the nearest folder that says something does.

use fleetbook_model::{
    card::{Card, Format},
    declaration::FilePlace,
    fiche::{self, Tier},
};
use serde_json::Value;

use super::a2a;
use crate::chronos;

const AGENT_FOLDERS: &str = "agents agent subagents sub-agents fiches library chatmodes droids";
/// What a harness keeps beside its agents, in files that may have the same keys.
const HARNESS_FOLDERS: &str =
    "commands command prompts rules instructions workflows skills hooks output-styles";
const DOCUMENT_FOLDERS: &str = "docs doc documentation references context content blog posts \
    _posts pages notes memory issue_template";
const DOCUMENT_NAMES: &str = "readme changelog contributing license agents claude gemini index";
const HARNESSES: [(&str, Format); 5] = [
    ("claude", Format::Claude),
    ("github", Format::Copilot),
    ("gemini", Format::Gemini),
    ("opencode", Format::OpenCode),
    ("codex", Format::Codex),
];
/// Keys that only a card of ours has beside an id.
const CARD_KEYS: &str = "authority org allowedTools maySpawn heartbeatTimeoutMs sla original";
/// Keys that give away an agent in a file that cannot be parsed.
const TELLTALE_KEYS: &str = "authority reportsTo allowedTools defaultInputModes \
    supportedInterfaces developer_instructions";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Yaml,
    Toml,
    Markdown,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Card,
    Flow,
    Overlay,
    Foreign(Format),
    Skill,
    Settings,
    Policy,
}

pub const SETTINGS: &str = "fleetbook.toml";
pub const POLICY: &str = "policy.toml";

/// What is known of a file before it is read.
pub struct Setting<'a> {
    pub place: &'a FilePlace,
    pub syntax: Syntax,
    /// The names of the folder that was given and of the one above it, as in `agents`, `.claude`.
    pub outer: &'a [String],
}

#[derive(PartialEq)]
enum Neighbourhood {
    Agents,
    Harness,
    Documents,
    Unknown,
}

impl Syntax {
    pub fn of(file_name: &str) -> Option<Self> {
        match &*file_name.rsplit_once('.')?.1.to_ascii_lowercase() {
            "json" | "jsonc" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            "md" | "markdown" => Some(Self::Markdown),
            _ => None,
        }
    }
}

pub fn is_agents_folder(name: &str) -> bool {
    is_among(name, AGENT_FOLDERS)
}

fn is_among(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| word.eq_ignore_ascii_case(name))
}

impl Setting<'_> {
    /// The error says why the file is skipped.
    pub fn kind(&self, value: &Value) -> Result<Kind, &'static str> {
        let is_card = || {
            let is_ours = self.own_kind(value).or(self.codex_kind(value)).is_some();
            !chronos::is_flow(value) && (is_ours || a2a::is_card(value))
        };
        let kind = match self.syntax {
            _ if self.place.relative() == POLICY => Kind::Policy,
            _ if self.is_settings() => Kind::Settings,
            _ if self.is_in_flows() && (value.get("steps").is_some() || !is_card()) => Kind::Flow,
            _ if !value.is_object() => return Err("no agent: it holds no map of keys"),
            Syntax::Markdown => self.markdown_kind(value)?,
            Syntax::Toml => {
                self.codex_kind(value).ok_or("no agent: it has no `developer_instructions`")?
            }
            _ if a2a::is_card(value) => Kind::Foreign(Format::A2a),
            _ => self
                .own_kind(value)
                .ok_or("no agent: it has the keys of neither a card nor an A2A card")?,
        };
        match kind {
            Kind::Settings | Kind::Policy if self.place.is_scanned => {
                Err("settings have no effect from a scanned folder")
            }
            Kind::Flow if self.place.is_scanned => {
                Err("a flow has no effect from a scanned folder")
            }
            Kind::Overlay if self.place.is_scanned => {
                Err("an overlay has no effect from a scanned folder")
            }
            kind => Ok(kind),
        }
    }

    /// Whether a fault in the syntax of `text` is an error, rather than none of our business.
    pub fn must_parse(&self, text: &str) -> bool {
        (self.syntax == Syntax::Json && !self.place.is_scanned) || self.is_meant(text)
    }

    /// Whether a file that starts with `text`, and cannot be parsed, seems meant for us.
    pub fn is_meant(&self, text: &str) -> bool {
        let has = |key: &str| {
            text.match_indices(key).any(|(at, _)| {
                let (before, after) = (&text[..at], &text[at + key.len()..]);
                let is_key = after.trim_start_matches(['"', ' ']).starts_with([':', '=']);
                is_key && (before.is_empty() || before.ends_with(['"', '\n']))
            })
        };
        let (neighbourhood, is_fleets) = (self.neighbourhood(), !self.place.is_scanned);
        match self.syntax {
            _ if self.is_settings() || self.is_in_flows() => is_fleets,
            Syntax::Markdown => {
                let is_named =
                    neighbourhood == Neighbourhood::Unknown && (has("name") || has("id"));
                text.trim_start().starts_with("---")
                    && !self.is_document_name()
                    && (self.is_skill() || neighbourhood == Neighbourhood::Agents || is_named)
            }
            _ => {
                TELLTALE_KEYS.split(' ').any(has)
                    || (is_fleets && (has("id") || has("extends")))
                    || (neighbourhood == Neighbourhood::Agents && has("name"))
            }
        }
    }

    fn own_kind(&self, value: &Value) -> Option<Kind> {
        let keys = || value.as_object().into_iter().flat_map(|members| members.keys());
        let is_plain = keys().any(|key| CARD_KEYS.split(' ').any(|own| own == key));
        let known = keys().filter(|key| Card::knows(key)).count();
        if value["extends"].is_string() {
            // Compilers' and linters' settings extend others too.
            return (is_plain || (known > 0 && (known + 1) * 2 > keys().count()))
                .then_some(Kind::Overlay);
        }
        let Some(id) = value.get("id") else {
            let is_nameless =
                value["authority"].is_object() || value["org"].get("reportsTo").is_some();
            return is_nameless.then_some(Kind::Card);
        };
        let is_expected = !self.place.is_scanned
            || self.neighbourhood() == Neighbourhood::Agents
            || self.place.file_name().split('.').next() == id.as_str();
        (is_plain || (is_expected && known * 2 >= keys().count())).then_some(Kind::Card)
    }

    fn codex_kind(&self, value: &Value) -> Option<Kind> {
        let is_named = value.get("name").or(value.get("description")).is_some();
        let is_placed = self.harness() == Some(Format::Codex);
        let has_prompt = value.get("developer_instructions").is_some();
        let is_agent = if is_named { has_prompt || is_placed } else { has_prompt && is_placed };
        is_agent.then_some(Kind::Foreign(Format::Codex))
    }

    fn markdown_kind(&self, value: &Value) -> Result<Kind, &'static str> {
        let has = |key: &str| value.get(key).is_some();
        let has_any = |keys: &str| keys.split(' ').any(has);
        let (neighbourhood, harness) = (self.neighbourhood(), self.harness());
        if self.is_skill() {
            return Ok(Kind::Skill);
        }
        if self.is_document_name() && !has("tools") {
            return Err("a document, by its name");
        }
        let is_for_harness = has_any("applyTo on globs alwaysApply")
            || neighbourhood == Neighbourhood::Harness
            || [".prompt.md", ".instructions.md"].iter().any(|end| self.place.path.ends_with(end));
        if is_for_harness && harness.is_none() {
            return Err("a command, prompt, rule, workflow or part of a skill");
        }
        let is_named = has_any("name description role");
        let is_fiche = match fiche::tier(value) {
            _ if has_any("authority org") => false,
            Some(Tier::A) => has_any("id role") || fiche::marks(value) > 0,
            Some(Tier::B) => fiche::marks(value) > 0,
            None => fiche::marks(value) >= 4,
        };
        if is_fiche {
            return Ok(Kind::Foreign(Format::Fiche));
        }
        // Other tools' agents have an `id` too, so one key that no card has is enough against it.
        let is_all_known =
            value.as_object().is_some_and(|all| all.keys().all(|it| Card::knows(it)));
        let is_own = has_any("authority org maySpawn original")
            || (has("allowedTools") && has_any("id extends"))
            || (is_all_known && neighbourhood != Neighbourhood::Documents);
        if let Some(kind) = self.own_kind(value).filter(|_| is_own && harness.is_none()) {
            return Ok(kind);
        }
        let is_mode = matches!(value["mode"].as_str(), Some("subagent" | "primary" | "all"));
        let is_plain =
            is_mode || has_any("tools disallowedTools") || (has("name") && has_any("model color"));
        let is_agent = match neighbourhood {
            _ if harness.is_some() => is_named || is_plain,
            _ if has("title") && !has("name") => false,
            Neighbourhood::Agents => is_named,
            Neighbourhood::Unknown if has("name") && has_any("description role") => true,
            _ => is_named && is_plain,
        };
        if !is_agent {
            return Err("a document: its front matter describes no agent");
        }
        Ok(Kind::Foreign(match harness {
            Some(format) if format != Format::Codex => format,
            _ if has_any("mcp-servers handoffs target user-invocable") => Format::Copilot,
            _ if is_mode || has("permission") || value["tools"].is_object() => Format::OpenCode,
            _ if has_any("max_turns timeout_mins agent_card_url") => Format::Gemini,
            _ => Format::Claude,
        }))
    }

    fn is_settings(&self) -> bool {
        [SETTINGS, POLICY].contains(&self.place.relative())
    }

    fn is_in_flows(&self) -> bool {
        self.syntax != Syntax::Markdown && self.place.relative().starts_with("flows/")
    }

    pub(super) fn is_skill(&self) -> bool {
        self.place.file_name().eq_ignore_ascii_case("SKILL.md")
    }

    fn is_document_name(&self) -> bool {
        let stem = self.place.file_name().split(['.', '_']).next().unwrap_or_default();
        // `claude.md` and `license.md` may be agents, but people write the documents in capitals.
        is_among(stem, DOCUMENT_NAMES) && (stem == "index" || !stem.contains(char::is_lowercase))
    }

    /// The tool whose agent this is, if its name or its place says so.
    fn harness(&self) -> Option<Format> {
        if [".agent.md", ".chatmode.md"].iter().any(|end| self.place.path.ends_with(end)) {
            return Some(Format::Copilot);
        }
        let folders = self.place.folders().chain(self.outer.iter().map(String::as_str));
        folders.clone().zip(folders.skip(1)).find_map(|(folder, above)| {
            // Tools that manage dotfiles spell the dot out.
            let name = [".", "dot-", "dot_"].iter().find_map(|dot| above.strip_prefix(dot))?;
            let (_, format) = HARNESSES.iter().find(|(own, _)| *own == name)?;
            is_agents_folder(folder).then_some(*format)
        })
    }

    fn neighbourhood(&self) -> Neighbourhood {
        let named = self.place.folders().find_map(|folder| match folder {
            _ if is_agents_folder(folder) => Some(Neighbourhood::Agents),
            _ if is_among(folder, HARNESS_FOLDERS) => Some(Neighbourhood::Harness),
            _ => is_among(folder, DOCUMENT_FOLDERS).then_some(Neighbourhood::Documents),
        });
        match named {
            _ if self.harness().is_some() => Neighbourhood::Agents,
            Some(named) => named,
            None if self.outer.iter().take(1).any(|it| is_agents_folder(it)) => {
                Neighbourhood::Agents
            }
            None => Neighbourhood::Unknown,
        }
    }
}
