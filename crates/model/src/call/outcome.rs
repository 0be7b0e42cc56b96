//! How a call ended, and what it is charged.

use serde::{Deserialize, Serialize};

use super::{Call, CallRefusal, CallState, Fault, Prices, Reading, Usage};
use crate::{budget::Spend, money::Money, text::prefix, time::Timestamp};

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Answered,
    Paused,
    Fault(Fault),
    TimedOut,
    Cancelled(String),
    /// Its approval was not given.
    Refused(String),
    /// The server went down while it ran.
    Unknown,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub state: CallState,
    pub at: Timestamp,
    /// When the first piece of a stream came.
    pub first_piece_at: Option<Timestamp>,
    pub usage: Option<Usage>,
    pub model: Option<String>,
    pub cost_usd: Option<Money>,
    /// What the budgets were debited. `None` if the agent certainly did nothing.
    pub charged: Option<Spend>,
    pub error: Option<String>,
    /// The status and the code that the agent refused it with, and when it said to try again.
    pub status: Option<u16>,
    pub code: Option<String>,
    pub retry_after: Option<String>,
    pub remote_task: Option<String>,
}

impl Outcome {
    /// `reading` is `None` if nothing was sent. What may have been spent and is not known is charged
    /// at the estimate, so that a budget stops an agent that reports nothing.
    pub fn new(
        call: &Call,
        ending: &Ending,
        reading: Option<Reading>,
        prices: &Prices,
        at: Timestamp,
    ) -> Self {
        let (agent, mut status, mut code, mut retry_after) = (|| call.callee(), None, None, None);
        let (state, error) = match ending {
            Ending::Answered => (CallState::Finished, None),
            Ending::Paused => (CallState::Paused, None),
            Ending::Fault(fault) => {
                if let Fault::Status { status: given, code: name, retry_after: wait, .. } = fault {
                    (status, code, retry_after) = (Some(*given), name.clone(), wait.clone());
                }
                (CallState::Failed, Some(format!("{} {fault}", agent())))
            }
            Ending::TimedOut => {
                let began = call.start.as_ref().map_or(call.at, |start| start.at);
                let span = humantime::format_duration(call.time_left(began));
                (CallState::TimedOut, Some(format!("{} did not finish within {span}", agent())))
            }
            Ending::Cancelled(why) => {
                (CallState::Cancelled, Some(format!("cancelled, since {why}")))
            }
            Ending::Refused(why) => (CallState::Refused, Some(why.clone())),
            Ending::Unknown => (
                CallState::Unknown,
                Some("outcome unknown: the server stopped while it ran".into()),
            ),
        };
        let is_undone = matches!(ending, Ending::Fault(fault) if fault.is_unsent())
            || status.is_some_and(|status| status < 500);
        let may_have_run = reading.is_some() && !is_undone;
        let Reading { usage, model, cost_usd, remote_task } = reading.unwrap_or_default();
        let usage = usage.map(Usage::bounded);
        let priced =
            model.as_deref().zip(usage).and_then(|(model, usage)| prices.cost(model, usage));
        let is_free = call.model.as_ref().is_some_and(|model| model.is_free);
        let cost_usd = priced.or(cost_usd).or(is_free.then(Money::default));
        let cost = match call.run {
            // Its steps have been charged one by one.
            Some(_) => Spend::default(),
            None => Spend {
                usd: cost_usd.unwrap_or(call.estimate().usd),
                tokens: usage.map_or(call.estimate().tokens, Usage::total),
            },
        };
        let amount = Spend { usd: call.act.amount_usd.unwrap_or_default(), tokens: 0 };
        let charged = may_have_run.then(|| amount + cost);
        let short = |text: String| prefix(&text, 1000).to_owned();
        Self {
            state,
            at,
            first_piece_at: None,
            usage,
            model: model.map(short),
            cost_usd,
            charged,
            error: error.map(short),
            status,
            code,
            retry_after,
            remote_task: remote_task.map(short).or_else(|| call.remote_task.clone()),
        }
    }

    /// What a caller that waited is told, unless it got its answer.
    pub fn check(&self, call: &Call) -> Result<(), CallRefusal> {
        match self.state {
            state if state.is_answered() => Ok(()),
            _ => Err(CallRefusal::Unanswered(call.id, self.clone().into())),
        }
    }
}
