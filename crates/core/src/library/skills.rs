//! Skills: summaries for anyone, and a body on request.

use fleetbook_model::{
    access::Ability,
    library::{Skill, SkillDetail, SkillFilter, SkillSummary},
    refusal::Refusal,
};

use super::page;
use crate::{Caller, Error, Fleet, Page};

impl Fleet {
    pub fn skill_list(
        &self,
        caller: &Caller,
        filter: &SkillFilter,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<SkillSummary>, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        let show = |skill: &Skill| filter.matches(&skill.about).then(|| skill.about.clone());
        Ok(page(&state.library.skills, after, limit, show))
    }

    pub async fn skill_get(&self, caller: &Caller, id: &str) -> Result<SkillDetail, Error> {
        let state = self.read(caller, Ability::RosterRead)?;
        let skill =
            state.library.skills.get(id).ok_or_else(|| Refusal::SkillNotFound(id.to_owned()))?;
        let asker = caller.actor().agent().and_then(|agent| state.roster.get(agent));
        match state.mission_lets_load(caller, id) {
            Some(true) => {}
            Some(false) => return Err(Refusal::SkillNotDeclared(id.to_owned()).into()),
            None => caller.actor().load_skill(id, asker.and_then(|entry| entry.agent.card()))?,
        }
        Ok(SkillDetail { summary: skill.about.clone(), body: self.text(skill.body).await? })
    }
}
