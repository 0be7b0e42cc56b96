//! Which skills suit a task.

use std::cmp::Reverse;

use super::{Brief, mentions};
use crate::library::SkillSummary;

const KEPT: usize = 5;

/// The best of `skills`, by MultiAgentOS's points: 10 for a hint, 3 for each tag that the task
/// mentions, and 1 for its cluster. One with no point is left out.
pub fn choose_skills<'a>(
    skills: impl Iterator<Item = &'a SkillSummary>,
    brief: &Brief,
) -> Vec<String> {
    let text = brief.text();
    let points = |skill: &SkillSummary| {
        10 * usize::from(brief.skill_hints.contains(&skill.id))
            + 3 * skill.tags.iter().filter(|tag| mentions(&text, tag)).count()
            + skill
                .cluster
                .iter()
                .filter(|it| it.split(':').any(|part| mentions(&text, part)))
                .count()
    };
    let mut scored: Vec<_> =
        skills.map(|it| (Reverse(points(it)), &it.id)).filter(|it| it.0.0 > 0).collect();
    scored.sort_unstable();
    scored.into_iter().take(KEPT).map(|(_, id)| id.clone()).collect()
}
