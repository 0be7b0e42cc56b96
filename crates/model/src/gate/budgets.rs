//! Who pays for an act, and whether they can.

use super::{Act, Check, Gate, Verdict};
use crate::{
    agent::Agent,
    budget::{Account, AccountScope, Budget, Spend},
    mission::{Assignment, Mission},
    money::Money,
    time::Timestamp,
};

impl<'a> Gate<'a> {
    /// The accounts of `agents` and of the grant's chain, each once. So no agent gets round its
    /// budget by delegating, spawning or starting an instance.
    pub fn accounts<'b>(self, agents: impl IntoIterator<Item = &'b Agent>) -> Vec<Account>
    where
        'a: 'b,
    {
        let chain = self.grant.into_iter().flat_map(|grant| &grant.chain);
        let mut accounts = Vec::with_capacity(8);
        for agent in agents.into_iter().chain(chain.filter_map(|id| self.chart.agent(id))) {
            // A name that Fleetbook gave will be given again, so it has no account.
            let payer = self.chart.owner(agent);
            let account = |scope, agent: &Agent| Account::of_agent(scope, &agent.id);
            accounts.push(account(AccountScope::Agent, payer));
            accounts.push(account(AccountScope::Subtree, payer));
            accounts
                .extend(self.chart.managers(payer).map(|it| account(AccountScope::Subtree, it)));
            accounts.extend(payer.team().map(|team| Account(AccountScope::Team, team.into())));
        }
        accounts.extend(self.assignment().map(|it| Mission::account(it.mission)));
        accounts.sort_unstable();
        accounts.dedup();
        accounts
    }

    /// The accounts that pay for `act` by `actor`.
    pub fn payers(self, act: &Act, actor: Option<&Agent>) -> Vec<Account> {
        let callee = act.calls.as_ref().and_then(|id| self.chart.agent(id));
        self.accounts(actor.into_iter().chain(callee))
    }

    pub fn budget(self, account @ Account(scope, name): &Account) -> Option<&'a Budget> {
        let own = || self.chart.agent(&account.agent()?)?.card()?.budget.as_deref();
        match scope {
            AccountScope::Agent => own(),
            AccountScope::Subtree => own()?.subtree.as_deref(),
            AccountScope::Team => self.teams.get(&**name),
            AccountScope::Mission => None,
        }
    }

    pub(super) fn check_budgets(
        self,
        act: &Act,
        actor: Option<&Agent>,
        now: Timestamp,
        verdict: &mut Verdict,
    ) {
        let Some(mut spend) = act.spend() else { return };
        // A call may cost more than its estimate, so even one of 0 needs something to be left.
        if act.reserves.is_some() {
            spend =
                Spend { usd: spend.usd.max(Money::from_micros(1)), tokens: spend.tokens.max(1) };
        }
        if let Some(&Assignment { mission, budget, .. }) = self.assignment() {
            let [spent, held] = self.ledger.totals(&Mission::account(mission));
            if !budget.covers(spent + held + spend) {
                let [Spend { usd, tokens }, left] = [spend, budget - spent - held];
                let detail = format!(
                    "the budget of {} cannot cover {usd} and {tokens} tokens with the {} and {} tokens that are left",
                    Mission::account(mission),
                    left.usd,
                    left.tokens
                );
                verdict.object_for_mission(detail);
            }
        }
        for account in self.payers(act, actor) {
            let Some(budget) = self.budget(&account) else { continue };
            let is_own = actor.is_some_and(|actor| *actor.id == *account.1);
            let field = (is_own && account.0 != AccountScope::Team).then(|| "/budget".to_owned());
            for detail in self.ledger.shortfalls(&account, budget, spend, now.day()) {
                verdict.object(Check::Budget, detail, field.clone());
            }
        }
    }
}
