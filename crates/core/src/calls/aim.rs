//! What an order's `to` leads to: an agent, or one of the fleet's models.

use fleetbook_model::{
    access::{Ability, Actor},
    agent::Agent,
    call::{CallRefusal, Grant, Terms},
    card::Card,
    flow::{FlowRefusal, RunSource},
    gate::Act,
    models::{ModelSpec, ModelUse},
    refusal::Refusal,
    text::abridged,
};

use super::Order;
use crate::{draft::Draft, state::State};

pub(super) struct Aim<'a> {
    /// For a model, the agent that asks it.
    pub agent: &'a Agent,
    pub card: &'a Card,
    pub terms: Terms,
    pub declared: Act,
    pub model: Option<Box<ModelUse>>,
    /// Without what the call itself decides.
    pub run: Option<RunSource>,
}

impl State {
    fn callee(
        &self,
        actor: Actor,
        to: &str,
        asker: Option<&Agent>,
        grant: Option<&Grant>,
    ) -> Result<&Agent, Refusal> {
        let Some(capability) = to.strip_prefix("capability:") else {
            let id = || abridged(to, 200).as_str().into();
            return self.seen_by_name(actor, to).ok_or_else(|| Refusal::AgentNotFound(id()));
        };
        self.gate().least_busy(capability, |agent| {
            let gate = self.gate().under(grant);
            // An agent that is only a prompt is live when its own harness is, which is not called.
            agent.is_callable()
                && self.shows_agent(actor, agent)
                && agent.declared_card().is_some_and(|it| it.flow.is_some() || !it.is_built_in())
                && asker.is_none_or(|asker| {
                    gate.may_call(asker, agent) && !gate.is_in_chain(asker, agent)
                })
        })
    }
}

impl Draft<'_, '_> {
    /// A name means a model only if it is no agent's that has a card, or says `model:` first.
    pub(super) fn aim<'a>(
        &self,
        state: &'a State,
        order: &Order,
        asker: Option<&'a Agent>,
        grant: Option<&Grant>,
    ) -> Result<Aim<'a>, Refusal> {
        let (models, to) = (self.shared.models(state), &*order.to);
        let is_agent = order.step.is_none() && state.named(to).is_some_and(|it| it.card.is_some());
        let model = to.strip_prefix("model:").or_else(|| models.find(to).map(|_| to));
        if let Some(name) = model.filter(|_| !is_agent) {
            return model_aim(state, order, asker, models.usable(name)?);
        }
        let agent = match &order.assignment {
            // Not whoever has been handed that name, since it is this agent that has been judged.
            Some(assignment) => &*state.roster.require(&assignment.agent)?.agent,
            None => state.callee(self.actor(), to, asker, grant)?,
        };
        let held = agent.card.as_deref().filter(|it| it.flow.is_some() || agent.is_callable());
        let held = held.ok_or_else(|| CallRefusal::NoEndpoint(agent.id.clone()))?;
        let (text, version) = match &held.flow {
            Some(link) if order.is_draft => {
                self.actor().require(Ability::Administer)?;
                (Some(link.draft.id), None)
            }
            Some(link) => {
                let unpublished = || FlowRefusal::NotPublished(agent.id.clone());
                (Some(link.published.ok_or_else(unpublished)?), link.version)
            }
            None => (held.instructions, None),
        };
        let is_flow = held.flow.is_some();
        let run = text.filter(|_| held.is_built_in()).map(|text| RunSource {
            text,
            is_flow,
            version,
            is_draft: is_flow && order.is_draft,
            conversation: Default::default(),
            resumes: None,
            key: None,
            above: None,
        });
        let declared = order.terms.declared(agent, &held.card, &state.settings().calls);
        Ok(Aim { agent, card: &held.card, terms: order.terms.clone(), declared, model: None, run })
    }
}

fn model_aim<'a>(
    state: &State,
    order: &Order,
    asker: Option<&'a Agent>,
    spec: &ModelSpec,
) -> Result<Aim<'a>, Refusal> {
    let agent = asker.ok_or(FlowRefusal::ModelNeedsAgent)?;
    let card = agent.card().ok_or_else(|| Refusal::CardNotFound(agent.id.clone()))?;
    let (settings, name) = (state.settings(), spec.name.clone());
    let is_priced = settings.prices.knows(&spec.model);
    let act = spec.declared(card, &settings.calls, is_priced);
    let asks = order.step.is_none().then(|| name.clone());
    let own = spec.timeout.map(|it| it.as_millis() as u64);
    let timeout_ms = own.into_iter().chain(order.terms.timeout_ms).min();
    Ok(Aim {
        agent,
        card,
        terms: Terms { timeout_ms, ..order.terms.clone() },
        declared: order.terms.added_to(Act { asks, ..act }),
        model: Some(
            ModelUse {
                name,
                model: spec.model.clone(),
                is_free: spec.is_free && !is_priced,
                step: order.step.clone(),
            }
            .into(),
        ),
        run: None,
    })
}
