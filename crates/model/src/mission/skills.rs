//! Which skills suit a task.

use std::{cmp::Reverse, collections::HashSet};

use super::{Brief, mentions};
use crate::{discovery::fold_case, fiche::Duties, library::SkillSummary};

const KEPT: usize = 5;
/// Shorter words, such as "the" and "for", say little of a task.
const SHORTEST_WORD: usize = 4;

/// The best of `skills`, by MultiAgentOS's points: 10 for a hint, 3 for each tag that the task
/// mentions, and 1 for its cluster. Of equals, the one whose summary shares more words with the task
/// leads. One with no point is left out, unless the agent has a scope, which `skills` are within.
pub fn choose_skills<'a>(
    skills: impl Iterator<Item = &'a SkillSummary>,
    brief: &Brief,
    duties: &Duties,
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
    let wanted = words(&text);
    let scored = skills.map(|it| (points(it), it)).filter(|it| it.0 > 0 || duties.is_scoped());
    let mut ranked: Vec<_> = scored
        .map(|(points, it)| {
            (Reverse((points, words(&it.summary).intersection(&wanted).count())), &it.id)
        })
        .collect();
    ranked.sort_unstable();
    ranked.into_iter().take(KEPT).map(|(_, id)| id.clone()).collect()
}

fn words(text: &str) -> HashSet<String> {
    let all = text.split(|it: char| !it.is_alphanumeric());
    all.filter(|it| it.chars().count() >= SHORTEST_WORD).map(fold_case).collect()
}
