//! Claims: who is working on which aspect of a task, and who no longer may.
//!
//! A claim that ends without its holder's word stays on record. That is what lets the board refuse
//! a late write from an agent that still believes the task to be its own.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    BoardRefusal, Entry, TaskStatus,
    request::{ClaimRelease, ClaimTerms, TaskUpdate},
};
use crate::{identity::AgentId, refusal::Refusal, time::Timestamp};

const DEFAULT_ASPECT: &str = "work";
const MAX_ASPECT_BYTES: usize = 1000;
const MAX_HELD: usize = 100;
/// Past this many on one task, the oldest that has ended is forgotten.
const MAX_ON_RECORD: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub agent: AgentId,
    pub aspect: String,
    pub claimed_at: Timestamp,
    pub expires_at: Timestamp,
    /// Higher for each later claim. An outside system can refuse a write with a lower one than it has seen.
    pub fence: i64,
}

words! {
    /// An `expired` claim ran out, and nobody has taken its place. A `lost` one passed to another
    /// agent, or ended with its holder's lease.
    ClaimState { Held = "held", Expired = "expired", Lost = "lost" }
}

/// A claim on record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub claim: Claim,
    pub state: ClaimState,
}

impl Hold {
    /// The sweep may not have marked it as expired yet.
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.state == ClaimState::Held && now < self.claim.expires_at
    }

    fn is_lost_by(&self, agent: &AgentId) -> bool {
        self.state == ClaimState::Lost && self.claim.agent == *agent
    }

    fn is(&self, agent: &AgentId, aspect: &str) -> bool {
        self.claim.agent == *agent && self.claim.aspect == aspect
    }
}

impl ClaimTerms {
    pub fn check(&self) -> Result<(), Refusal> {
        if self.aspect().len() > MAX_ASPECT_BYTES {
            let message = format!("must have at most {MAX_ASPECT_BYTES} bytes");
            return Err(Refusal::invalid("aspect", message));
        }
        Ok(())
    }

    fn aspect(&self) -> &str {
        self.aspect.as_deref().unwrap_or(DEFAULT_ASPECT)
    }

    fn end(&self, now: Timestamp) -> Timestamp {
        now + Duration::from_secs(60 * self.ttl_minutes.unwrap_or(60).clamp(1, 480).unsigned_abs())
    }
}

impl Entry {
    pub fn live_claims(&self, now: Timestamp) -> impl Iterator<Item = &Claim> {
        self.holds.iter().filter(move |hold| hold.is_live(now)).map(|hold| &hold.claim)
    }

    /// The holder may claim again, which keeps its fence and starts its time anew.
    pub fn claimed(
        &self,
        agent: &AgentId,
        terms: &ClaimTerms,
        fence: i64,
        now: Timestamp,
    ) -> Result<(Self, Claim), Refusal> {
        self.task.check_open()?;
        terms.check()?;
        let aspect = terms.aspect();
        match self.live_claims(now).find(|claim| claim.aspect == aspect) {
            Some(own) if own.agent == *agent => return self.renewed(agent, terms, now),
            Some(Claim { agent, aspect, expires_at, .. }) => {
                let (holder, aspect, expires_at) = (agent.clone(), aspect.clone(), *expires_at);
                return Err(BoardRefusal::ClaimTaken { aspect, holder, expires_at }.into());
            }
            None => {
                Refusal::check_limit("claims on one task", self.live_claims(now).count(), MAX_HELD)?
            }
        }
        let mut holds = self.holds.to_vec();
        // An agent that claims anew knows of what it has lost.
        holds.retain(|hold| !hold.is(agent, aspect) && !hold.is_lost_by(agent));
        holds
            .iter_mut()
            .filter(|hold| hold.claim.aspect == aspect)
            .for_each(|hold| hold.state = ClaimState::Lost);
        if let Some(oldest) =
            holds.iter().position(|hold| holds.len() >= MAX_ON_RECORD && !hold.is_live(now))
        {
            holds.remove(oldest);
        }
        let claim = Claim {
            agent: agent.clone(),
            aspect: aspect.to_owned(),
            claimed_at: now,
            expires_at: terms.end(now),
            fence,
        };
        holds.push(Hold { claim: claim.clone(), state: ClaimState::Held });
        Ok((self.with_holds(holds), claim))
    }

    /// Claims a task that is handed out whole, so it passes from all whose claims have run out,
    /// whatever their aspects.
    pub fn handed_to(
        &self,
        agent: &AgentId,
        terms: &ClaimTerms,
        fence: i64,
        now: Timestamp,
    ) -> Result<(Self, Claim), Refusal> {
        let mut holds = self.holds.to_vec();
        let ended = holds.iter_mut().filter(|hold| !hold.is_live(now));
        ended.for_each(|hold| hold.state = ClaimState::Lost);
        self.with_holds(holds).claimed(agent, terms, fence, now)
    }

    /// The time counts from now, so this can also shorten a claim.
    pub fn renewed(
        &self,
        agent: &AgentId,
        terms: &ClaimTerms,
        now: Timestamp,
    ) -> Result<(Self, Claim), Refusal> {
        let place = self.own_hold(agent, terms.aspect(), now, |hold| hold.is_live(now))?;
        let mut holds = self.holds.to_vec();
        holds[place].claim.expires_at = terms.end(now);
        let claim = holds[place].claim.clone();
        Ok((self.with_holds(holds), claim))
    }

    /// A claim that has run out can still be released, unless it is lost.
    pub fn released(
        &self,
        agent: &AgentId,
        release: &ClaimRelease,
        now: Timestamp,
    ) -> Result<(Self, Claim), Refusal> {
        let aspect = release.aspect.as_deref().unwrap_or(DEFAULT_ASPECT);
        let mut holds = self.holds.to_vec();
        let hold = holds.remove(self.own_hold(agent, aspect, now, |_| true)?);
        Ok((self.with_holds(holds), hold.claim))
    }

    /// Ends the first held claim that `is_due`. `None` if there is none.
    pub fn ended(
        &self,
        state: ClaimState,
        is_due: impl Fn(&Claim) -> bool,
    ) -> Option<(Self, Claim)> {
        let place = self
            .holds
            .iter()
            .position(|hold| hold.state == ClaimState::Held && is_due(&hold.claim))?;
        let mut holds = self.holds.to_vec();
        holds[place].state = state;
        Some((self.with_holds(holds), self.holds[place].claim.clone()))
    }

    pub fn updated(
        &self,
        agent: &AgentId,
        update: &TaskUpdate,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        self.check_not_ousted(agent, now)?;
        Ok(Self { task: Arc::new(self.task.updated(update, now)?), ..self.clone() })
    }

    /// Anyone may close a task who has not lost a claim on it. All its claims go.
    pub fn closed(
        &self,
        agent: &AgentId,
        status: TaskStatus,
        words: Option<String>,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let task = Arc::new(self.task.closed(status, words, now)?);
        self.check_not_ousted(agent, now)?;
        // Who lost a claim is still remembered, or a late update could overwrite the result.
        let lost = self.holds.iter().filter(|hold| hold.state == ClaimState::Lost);
        Ok(Self { task, ..self.with_holds(lost.cloned().collect()) })
    }

    fn own_hold(
        &self,
        agent: &AgentId,
        aspect: &str,
        now: Timestamp,
        is_fit: impl Fn(&Hold) -> bool,
    ) -> Result<usize, Refusal> {
        match self.holds.iter().enumerate().find(|(_, hold)| hold.is(agent, aspect)) {
            Some((_, hold)) if hold.state == ClaimState::Lost => Err(self.loss(hold, now)),
            Some((place, hold)) if is_fit(hold) => Ok(place),
            _ => {
                Err(BoardRefusal::ClaimNotFound { aspect: aspect.to_owned(), agent: agent.clone() }
                    .into())
            }
        }
    }

    fn check_not_ousted(&self, agent: &AgentId, now: Timestamp) -> Result<(), Refusal> {
        let lost = self.holds.iter().find(|hold| hold.is_lost_by(agent));
        lost.map_or(Ok(()), |lost| Err(self.loss(lost, now)))
    }

    fn loss(&self, lost: &Hold, now: Timestamp) -> Refusal {
        let Claim { agent, aspect, .. } = lost.claim.clone();
        let holder = self
            .live_claims(now)
            .find(|claim| claim.aspect == aspect)
            .map(|claim| claim.agent.clone());
        BoardRefusal::ClaimLost { aspect, agent, holder }.into()
    }

    pub(super) fn with_holds(&self, holds: Vec<Hold>) -> Self {
        Self { holds: holds.into(), ..self.clone() }
    }
}
