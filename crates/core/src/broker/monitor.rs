//! The SLA monitor, and the alert for a fleet that falls silent all at once.

use std::{collections::BTreeSet, time::Duration};

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    identity::AgentNumber,
    journal::Facts,
    mail::{Notice, Posted, Routing},
    presence::{self, Silence},
    refusal::Refusal,
    sla::{Health, SlaReport},
};
use serde_json::json;

use crate::{Caller, Error, Fleet, Page, Window, draft::Draft, roster::Few, state::State};

const AT_ONCE: usize = 500;

impl Fleet {
    /// How each agent whose card has an `sla` is doing.
    pub fn sla_list(&self, caller: &Caller, window: &Window) -> Result<Page<SlaReport>, Refusal> {
        let (state, now) = (self.read(caller, Ability::Oversee)?, self.0.shared.watched_time());
        let agents = state.roster.range(window.start()?.map(AgentNumber), None);
        let agents = agents.filter(|it| state.shows_agent(caller.actor(), &it.agent));
        let reports = agents.filter(|it| it.agent.declared_card().is_some()).filter_map(|it| {
            let span = state.policy().limits.sla_window;
            Some((it.agent.number.0, state.health(&it.agent).report(&it.agent, now, span)?))
        });
        Ok(window.page(reports, |report| report))
    }

    /// Tells managers and dependants what has changed since they were last told.
    pub(crate) async fn health_sweep(&self) -> Result<(), Error> {
        let (state, now) = (self.state(), self.0.shared.watched_time());
        let known = state.post.health.keys().filter_map(|uuid| state.roster.with_uuid(uuid));
        let agents = known.chain(state.roster.few(Few::Lapsed)).map(|entry| &entry.agent);
        let due = agents.filter(|it| state.review(it, now).is_some()).map(|it| it.number);
        let due = Vec::from_iter(BTreeSet::from_iter(due));
        let review = self.maintain_each(due, AT_ONCE, |draft, number| {
            let (state, now) = (draft.state().clone(), draft.shared.watched_time());
            let Some(agent) = state.roster.at(*number).map(|entry| &entry.agent) else {
                return Ok(());
            };
            let Some((health, notices)) = state.review(agent, now) else { return Ok(()) };
            draft.health_put(agent.uuid, health);
            let routing = state.gate().watchers(agent);
            for notice in notices {
                draft.notify(
                    notice,
                    &routing,
                    Facts { agent: Some(agent.id.clone()), ..Facts::default() },
                );
            }
            Ok(())
        });
        review.await
    }

    /// Tells the human when a mass silence begins, and when it ends.
    pub(crate) async fn silence_sweep(&self) -> Result<(), Error> {
        let (state, now) = (self.state(), self.0.shared.clocks.running());
        let lapsed = state.roster.few(Few::Lapsed);
        let silent = lapsed.filter(|it| it.pulse.steadiness().fell_lately(now)).count();
        let leased = state.roster.leases();
        let of = silent + leased;
        let silence = presence::is_mass_silence(silent, of).then_some(Silence { silent, of });
        if silence == state.cluster.silence {
            return Ok(());
        }
        let (subtype, text) = match silence {
            Some(_) => (
                "health.mass_silence",
                format!("{silent} of {of} agents have fallen silent at once."),
            ),
            None => (
                "health.mass_silence_ended",
                format!("The alert has ended, with {leased} agents reporting."),
            ),
        };
        let tell = self.maintain(move |draft| {
            if std::mem::replace(&mut draft.cluster_mut().silence, silence).is_some()
                != silence.is_some()
            {
                tracing::warn!("{text}");
                let notice = Notice::new(subtype, json!({ "text": text }));
                draft.notify(notice, &Routing::one(None), Facts::default());
            }
            Ok(())
        });
        tell.await
    }
}

impl State {
    fn health(&self, agent: &Agent) -> Health {
        self.post.health.get(&agent.uuid).map(|health| Health::clone(health)).unwrap_or_default()
    }

    /// The agent's record and its news, if the record has changed.
    fn review(&self, agent: &Agent, now: u64) -> Option<(Health, Vec<Notice>)> {
        agent.declared_card()?;
        let known = self.post.health.get(&agent.uuid);
        if known.is_none() && !Health::is_down(agent) {
            return None;
        }
        let mut health = self.health(agent);
        let notices = health.review(agent, now, self.policy().limits.sla_window);
        (known.map(|it| &**it) != Some(&health)).then_some((health, notices))
    }
}

impl Draft<'_, '_> {
    /// Times the addressee's first reply. A request from before the cluster last started is left out, since our own
    /// downtime would count against it.
    pub(super) fn reply_count(&mut self, request: Posted, by: &Agent) {
        let asked_at = request.message.sent_at;
        let is_timed = !request.is_answered
            && request.message.to.as_ref() == Some(&by.id)
            && Some(asked_at) >= self.state().cluster.since;
        if is_timed && self.response_count(by, self.now.since(asked_at)) {
            self.tx.message_update(&Posted { is_answered: true, ..request });
        }
    }

    /// Counts how long `by` took over a reply or a call, and says whether it has an SLA to count it in.
    pub fn response_count(&mut self, by: &Agent, took: Duration) -> bool {
        let Some(sla) = by.declared_card().and_then(|held| held.card.sla.as_ref()) else {
            return false;
        };
        let (mut health, window) =
            (self.state().health(by), self.state().policy().limits.sla_window);
        health.count_reply(took, sla, self.shared.watched_time(), window);
        self.health_put(by.uuid, health);
        true
    }
}
