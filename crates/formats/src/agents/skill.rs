//! The front matter of a `SKILL.md`.

use fleetbook_model::{
    declaration::FilePlace,
    library::{Skill, SkillSummary},
    text::abridged,
};
use serde_json::Value;

use super::fields::Fields;

/// The Agent Skills format puts its own additions under `metadata`, and people also put them on top.
pub fn summary(mut value: Value, place: &FilePlace) -> SkillSummary {
    let mut nested = Fields::new(value["metadata"].take());
    let mut fields = Fields::new(value);
    let folder = place.path.rsplit('/').nth(1).unwrap_or("skill");
    let name = fields.line("name").unwrap_or_else(|| folder.to_owned());
    let summary =
        fields.text("summary", usize::MAX).or_else(|| fields.text("description", usize::MAX));
    SkillSummary {
        id: name.clone(),
        name,
        summary: abridged(&summary.unwrap_or_default(), Skill::MAX_SUMMARY),
        domain: fields.line("domain").or_else(|| nested.line("domain")),
        cluster: fields.line("cluster").or_else(|| nested.line("cluster")),
        tags: [fields.names("tags"), nested.names("tags")].concat(),
    }
}
