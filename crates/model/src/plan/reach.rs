//! Who can reach one tool, model or resource, and by what path.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Cast, Power, PowerKind, World, network::Network};
use crate::{
    agent::Agent,
    gate::{Act, Ruling},
    identity::AgentId,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reacher {
    pub agent: AgentId,
    /// Whom it calls in turn, by the shortest way. The last has it on its card. Empty if the agent does.
    pub via: Vec<AgentId>,
    /// What the gate would say now of its plainest use by that way, and why.
    pub ruling: Ruling,
    pub cause: String,
}

impl World<'_> {
    /// The use of `power` by `agent`, without all that depends on a payload.
    pub(super) fn plain_use(self, agent: &Agent, power: Power) -> Act {
        let mut act = power.act();
        if power.0 == PowerKind::Tool {
            act.risk = self.gate.tool_risk(Some(agent), &act, self.stock.is_read_only(power.1));
        }
        Act { risk: act.risk.max(self.gate.policy.risk_of(&act).unwrap_or_default()), ..act }
    }
}

/// The nearest first.
pub fn reachers(cast: Cast, power: Power) -> Vec<Reacher> {
    let (network, world) = (Network::of(cast), cast.0);
    let paths = network.paths(power);
    let reacher = |&place: &usize| {
        let (agent, via) = (network.agent(place), network.via(&paths, place));
        let chain: Vec<_> = [agent].into_iter().chain(via.iter().copied()).collect();
        let verdicts = chain.iter().enumerate().map(|(step, actor)| {
            let act = chain.get(step + 1).map_or_else(
                || world.plain_use(actor, power),
                |callee| {
                    let act = Act {
                        names: vec![format!("call.{}", callee.id)],
                        calls: Some(callee.id.clone()),
                        ..Act::default()
                    };
                    Act { risk: world.gate.policy.risk_of(&act).unwrap_or_default(), ..act }
                },
            );
            let grant = world.grant_along(chain[..step].iter().copied());
            world.gate.under(Some(&grant)).judge(&act, Some(actor))
        });
        let worst = verdicts.max_by_key(|verdict| verdict.ruling).unwrap_or_default();
        let via = via.iter().map(|it| it.id.clone()).collect();
        Reacher { agent: agent.id.clone(), via, ruling: worst.ruling, cause: worst.cause() }
    };
    let mut all: Vec<_> = paths.keys().map(reacher).collect();
    all.sort_by_key(|it| it.via.len());
    all
}
