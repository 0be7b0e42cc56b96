//! What has been spent: reports from agents, budgets and sums.

use std::{collections::HashMap, sync::Arc};

use fleetbook_model::{
    access::Ability,
    budget::{Account, AccountScope, BudgetLine, Spend},
    call::{
        Call, Outcome, Usage,
        usage::{Grouping, SpendReport, Spender, Tally, UsageFilter, UsageRow},
    },
    identity::AgentId,
    journal::Facts,
    refusal::Refusal,
    time::Day,
};
use serde_json::Value;

use super::Live;
use crate::{Caller, Error, Fleet, Page, Window};

/// What a transaction's commands have done to calls and accounts. Many calls share a few rows, which
/// are written once for them all.
#[derive(Default)]
pub(crate) struct Takings {
    pub accounts: Vec<Account>,
    pub tallies: Vec<(Spender, Tally)>,
    pub ended: Vec<(Arc<Call>, Outcome)>,
    /// The calls whose tasks are to be woken.
    pub changed: Vec<Arc<Live>>,
}

impl Takings {
    pub fn append(&mut self, other: &mut Self) {
        self.accounts.append(&mut other.accounts);
        self.tallies.append(&mut other.tallies);
        self.ended.append(&mut other.ended);
        self.changed.append(&mut other.changed);
    }

    pub fn has_sums(&self) -> bool {
        !self.accounts.is_empty() || !self.tallies.is_empty()
    }
}

impl Fleet {
    /// It has been spent already, so no budget refuses it.
    pub async fn spend_report(&self, caller: &Caller, body: &Value) -> Result<Tally, Error> {
        caller.actor().require(Ability::Mail)?;
        let report = SpendReport::read(body)?;
        let record = self.write(caller, Ability::Mail, move |draft| {
            draft.touch_own()?;
            let (state, under) = (draft.state().clone(), draft.under());
            let agent = state.sender(draft.actor(), report.agent.as_ref())?;
            let agent = agent.ok_or_else(|| Refusal::invalid("agent", "is required"))?;
            let tally = report.tally(&state.settings().prices);
            let spend = Spend {
                usd: tally.cost_usd.unwrap_or_default(),
                tokens: tally.usage.map_or(0, Usage::total),
            };
            let cost = tally.cost_usd.map_or("an unknown amount".to_owned(), |it| it.to_string());
            draft.journal(
                "spend.reported",
                Facts {
                    agent: Some(agent.id.clone()),
                    call: under.as_ref().map(|call| call.id),
                    detail: Some(format!("{cost} and {} tokens", spend.tokens)),
                    excerpt: report.note.clone(),
                    cost_usd: tally.cost_usd,
                    ..Facts::default()
                },
            );
            let accounts = state.gate().under(under.as_ref().map(|it| &it.grant)).accounts([agent]);
            draft.accounts_settle(&accounts, Spend::default(), spend);
            draft.tally(agent.id.clone(), agent.team().map(str::to_owned), tally);
            Ok(tally)
        });
        record.await
    }

    /// Each limit in the fleet, or with an `agent` those that bind it. An agent's key sees its own.
    pub async fn budget_list(
        &self,
        caller: &Caller,
        agent: Option<&AgentId>,
        window: &Window,
    ) -> Result<Page<BudgetLine>, Error> {
        self.read(caller, Ability::MailRead)?;
        self.calls_flush().await?;
        let (state, today) = (self.state(), self.now().day());
        let gate = state.gate();
        let accounts = match state.sender(caller.actor(), agent)? {
            Some(agent) => gate.accounts([agent]),
            None => {
                let budgeted = state.roster.iter().map(|it| &it.agent);
                let own = budgeted
                    .filter(|it| it.declared_card().is_some_and(|held| held.card.budget.is_some()));
                let own = own.flat_map(|it| {
                    [AccountScope::Agent, AccountScope::Subtree]
                        .map(|scope| Account(scope, (*it.id).into()))
                });
                gate.teams
                    .keys()
                    .map(|team| Account(AccountScope::Team, (**team).into()))
                    .chain(own)
                    .collect()
            }
        };
        let is_shown = |Account(scope, name): &&Account| {
            let team = if *scope == AccountScope::Team {
                Some(&**name)
            } else {
                state.team_of(&(**name).into())
            };
            caller.actor().covers(team)
        };
        let lines = accounts
            .iter()
            .filter(is_shown)
            .filter_map(|it| Some(gate.ledger.lines(it, gate.budget(it)?, today)));
        Ok(window.page_by_place(lines.flatten(), |_| true, |line| line)?)
    }

    /// In the order of their names. By agent, it includes those of whom nothing is known.
    pub async fn usage_list(
        &self,
        caller: &Caller,
        filter: &UsageFilter,
        window: &Window,
    ) -> Result<Page<UsageRow>, Error> {
        let (sums, state) = (self.usage_sums(caller, filter).await?, self.state());
        let roster = (filter.by == Grouping::Agent).then(|| state.roster.iter());
        let agents = roster.into_iter().flatten().map(|it| &it.agent).filter(|it| {
            it.archived_at.is_none() && is_wanted(caller, filter, &it.id, || it.team())
        });
        let names = agents.map(|it| &*it.id).chain(sums.keys().map(String::as_str));
        Ok(window.page_named(names, |name| {
            let tally = sums.get(name).copied().unwrap_or_default();
            UsageRow { name: name.to_owned(), is_metered: tally.is_metered(), tally }
        })?)
    }

    /// By name, for those of whom anything is known.
    pub async fn usage_sums(
        &self,
        caller: &Caller,
        filter: &UsageFilter,
    ) -> Result<HashMap<String, Tally>, Error> {
        self.read(caller, Ability::Oversee)?;
        self.calls_flush().await?;
        let mut sums: HashMap<String, Tally> = HashMap::new();
        let mut through = filter.through.unwrap_or(self.now().day());
        let from = filter.from.unwrap_or(Day(through.0 - 29));
        let mut add = |day: Day, Spender { agent, team }: &Spender, tally: Tally| {
            if is_wanted(caller, filter, agent, || team.as_deref()) {
                let name = match filter.by {
                    Grouping::Agent => agent.to_string(),
                    Grouping::Team => team.clone().unwrap_or_default(),
                    Grouping::Day => day.to_string(),
                };
                *sums.entry(name).or_default() += tally;
            }
        };
        // The latest day is whole only in memory.
        let calls = self.state().calls.clone();
        if (from..=through).contains(&calls.day) {
            let tallies = calls.tallies.select(|spender, tally| Some((spender.clone(), *tally)));
            tallies.iter().for_each(|(spender, tally)| add(calls.day, spender, *tally));
        }
        through = through.min(Day(calls.day.0 - 1));
        // A day at a time, so that a long span holds up no other read.
        while let Some(day) =
            self.0.reader.read(move |tx| tx.tally_day(through)).await?.filter(|day| *day >= from)
        {
            let tallies = self.0.reader.read(move |tx| tx.tallies(day)).await?;
            tallies.iter().for_each(|(spender, tally)| add(day, spender, *tally));
            through = Day(day.0 - 1);
        }
        Ok(sums)
    }
}

/// `team` is asked for only if it matters, since it is slow to fetch for a whole roster.
fn is_wanted<'a>(
    caller: &Caller,
    filter: &UsageFilter,
    agent: &AgentId,
    team: impl Fn() -> Option<&'a str>,
) -> bool {
    let actor = caller.actor();
    (actor.teams().is_none() || actor.covers(team()))
        && filter.agent.as_ref().is_none_or(|it| it == agent)
        && filter.team.as_deref().is_none_or(|it| Some(it) == team())
}
