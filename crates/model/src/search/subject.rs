//! What is searched. Of an agent or a skill that is its description, never a prompt or a setting.

use serde_json::Value;

use crate::{agent::Agent, card::Format, library::SkillSummary, notes::Note, text::prefix};

/// In characters, for each field. What comes later says little about what an agent is for.
const MAX_FIELD: usize = 2000;
/// In characters: what the smallest embedding models take in.
const MAX_GIST: usize = 1000;

/// Names, labels, the description, and details. Each field counts for less than the one before.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Passage(pub(super) [String; 4]);

impl Passage {
    pub fn of_agent(agent: &Agent) -> Self {
        let (card, profile) = (agent.card(), agent.profile.as_ref());
        let names = [agent.name()].into_iter().chain(card.and_then(|it| it.org.title.as_deref()));
        // Most ids only spell the name another way, and must not make it count twice.
        let id = Some(&*agent.id).filter(|id| slug::slugify(id) != slug::slugify(agent.name()));
        let listed = card.into_iter().flat_map(|card| [&card.skills, &card.tags, &card.domains]);
        let labels = agent.capabilities().chain(listed.flatten().map(String::as_str));
        // Claude Code's descriptions go on into sample dialogues.
        let description = card.and_then(|card| card.description.as_deref()).unwrap_or_default();
        let (description, examples) =
            description.split_once("<example>").unwrap_or((description, ""));

        let said = profile.into_iter().flat_map(|profile| profile.capabilities.iter());
        let mut details: Vec<&str> = said.filter_map(|it| it.description.as_deref()).collect();
        if let Some(original) = card.and_then(|card| card.original.as_ref()) {
            let items =
                |key| original.fields.get(key).and_then(Value::as_array).into_iter().flatten();
            let skills = items("skills").filter(|_| original.format == Format::A2a);
            let texts = skills.flat_map(|skill| [&skill["name"], &skill["description"]]);
            details.extend(texts.chain(items("responsibilities")).filter_map(Value::as_str));
        }
        Self([
            joined(names.chain(id)),
            joined(labels.chain(agent.role()).chain(agent.team())),
            joined([description]),
            joined(details.into_iter().chain([examples])),
        ])
    }

    pub fn of_skill(skill: &SkillSummary) -> Self {
        let labels = skill.tags.iter().chain(&skill.domain).chain(&skill.cluster);
        let labels = joined(labels.map(String::as_str));
        Self([skill.name.clone(), labels, joined([&*skill.summary]), String::new()])
    }

    /// All of a note's text counts.
    pub fn of_note(note: &Note) -> Self {
        let tags = joined(note.tags.iter().map(String::as_str));
        Self([note.title.clone(), tags, note.content.clone(), String::new()])
    }

    /// The text whose meaning stands for the whole.
    pub fn gist(&self) -> String {
        let [names, labels, description, details] = &self.0;
        let parts = [names, description, labels, details].map(String::as_str);
        let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        prefix(&parts.join(". "), MAX_GIST).to_owned()
    }
}

fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    prefix(&parts.join(", "), MAX_FIELD).to_owned()
}
