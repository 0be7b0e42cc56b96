//! Settles the skills, and the cards' references to them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{
    Declared, InForce,
    naming::{self, Claim},
};
use crate::{
    card::HeldCard,
    input::{Issue, Severity},
    library::Skill,
};

pub fn resolve(
    declared: &Declared,
    in_force: &InForce,
    issues: &mut Vec<(String, Issue)>,
) -> BTreeMap<String, Arc<Skill>> {
    let before: HashMap<_, _> = (in_force.skills.iter())
        .map(|skill| ((&skill.place.path, &skill.about.name), skill.about.id.as_str()))
        .collect();
    let kept = (in_force.skills.iter())
        .filter(|skill| declared.broken.covers(&skill.place.path, skill.place.is_scanned));
    let offered: Vec<_> = kept.chain(&declared.skills).collect();
    let claims = offered.iter().map(|skill| Claim {
        wanted: &skill.about.name,
        place: &skill.place,
        is_of_tier_a: false,
        held: before.get(&(&skill.place.path, &skill.about.name)).copied(),
    });
    let ids = naming::assign(&claims.collect::<Vec<_>>(), |_| false);
    let named = ids.into_iter().zip(offered).map(|(id, skill)| {
        let mut skill = Arc::clone(skill);
        if skill.about.id != id {
            Arc::make_mut(&mut skill).about.id.clone_from(&id);
        }
        (id, skill)
    });
    let skills: BTreeMap<_, _> = named.collect();
    for (id, skill) in skills.iter().filter(|(id, skill)| **id != skill.about.name) {
        if let Some(holder) = skills.get(&skill.about.name) {
            let message =
                format!("is also that of {}, so this skill's id is `{id}`", holder.place.path);
            issues
                .push((skill.place.path.clone(), Issue::at(&["name"], Severity::Warning, message)));
        }
    }
    skills
}

/// One warning for all the skills that a card names and the fleet lacks.
pub fn missing(held: &HeldCard, skills: &BTreeMap<String, Arc<Skill>>) -> Option<(String, Issue)> {
    let is_missing = |name: &&String| !Skill::meant_by(name).any(|id| skills.contains_key(id));
    let missing: Vec<&str> =
        held.card.skills.iter().filter(is_missing).map(|name| &**name).collect();
    missing.first()?;
    let message = format!("names `{}`, for which the fleet has no SKILL.md", missing.join("`, `"));
    Some((held.path_of("skills")?, Issue::at(&["skills"], Severity::Warning, message)))
}
