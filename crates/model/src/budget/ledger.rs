//! What each account has spent and reserved.

use serde::{Deserialize, Serialize};

use super::{Account, AccountScope, Budget, BudgetLine, Period, Spend, Unit};
use crate::{Word, staged::Staged, time::Day};

const WARN_AT_PERCENT: u64 = 80;

/// An account is kept whether or not it has a budget, so that a new budget counts its whole period.
#[derive(Debug, Clone, Default)]
pub struct Ledger(pub Staged<Account, Balance>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    /// The day of the last debit, and what had been spent in its day, its week and its month.
    day: Day,
    spent: [Spend; 3],
    /// The open calls are stored, so this is not.
    #[serde(skip)]
    held: Spend,
}

impl Balance {
    /// A clock that is set back gives nothing back.
    fn spent(&self, period: Period, today: Day) -> Spend {
        let is_current = today == self.day || period.start(today) <= period.start(self.day);
        if is_current { self.spent[period as usize] } else { Spend::default() }
    }
}

impl Budget {
    fn is_near(&self, spent: u64, limit: u64) -> bool {
        let percent = self.warn_at_percent.unwrap_or(WARN_AT_PERCENT);
        spent > 0 && u128::from(spent) * 100 >= u128::from(limit) * u128::from(percent)
    }
}

impl Ledger {
    /// Takes a stored balance, which knows nothing of what is held.
    pub fn restore(&mut self, account: Account, stored: Balance) {
        let held = self.balance(&account).held;
        self.0.set(&account, Some(Balance { held, ..stored }));
    }

    pub fn hold(&mut self, accounts: &[Account], spend: Spend) {
        for account in accounts {
            let balance = self.balance(account);
            self.0.set(account, Some(Balance { held: balance.held + spend, ..balance }));
        }
    }

    /// Gives back what was held, for a call that has been settled elsewhere.
    pub fn release(&mut self, accounts: &[Account], spend: Spend) {
        for account in accounts {
            let released = self.0.get(account).map(|it| Balance { held: it.held - spend, ..it });
            self.0.set(account, released);
        }
    }

    /// Gives back what was `held`, and debits `spend`. Returns a warning for each limit of `budget`
    /// that this brings near.
    pub fn settle(
        &mut self,
        account: &Account,
        budget: Option<&Budget>,
        [held, spend]: [Spend; 2],
        today: Day,
    ) -> Vec<String> {
        // A mission's budget is for its whole life, so its day never turns.
        let today = if account.0 == AccountScope::Mission { Day::default() } else { today };
        let balance = self.balance(account);
        let before = [0, 1, 2].map(|place| balance.spent(Period::ALL[place], today));
        let spent = before.map(|before| before + spend);
        let (day, held) = (today.max(balance.day), balance.held - held);
        self.0.set(account, Some(Balance { day, spent, held }));
        let Some(budget) = budget else { return Vec::new() };
        let warnings = budget.limits().filter_map(|(unit, period, limit)| {
            let [before, after] = [before, spent].map(|all| all[period as usize].of(unit));
            (budget.is_near(after, limit) && !budget.is_near(before, limit)).then(|| {
                let [after, limit] = [after, limit].map(|figure| unit.show(figure));
                format!(
                    "The {} `{}` has spent {after} of its {limit} a {period}.",
                    account.0, account.1
                )
            })
        });
        warnings.collect()
    }

    /// What a mission's account has spent, and what it holds.
    pub fn totals(&self, account: &Account) -> [Spend; 2] {
        self.0.get(account).map(|it| [it.spent[0], it.held]).unwrap_or_default()
    }

    /// Takes back a debit for something that turned out not to happen.
    pub fn credit(&mut self, account: &Account, spend: Spend) {
        let credited = |it: Balance| Balance { spent: it.spent.map(|spent| spent - spend), ..it };
        self.0.set(account, self.0.get(account).map(credited));
    }

    /// Says how `budget` cannot cover `spend`, for each limit that cannot.
    pub fn shortfalls(
        &self,
        account: &Account,
        budget: &Budget,
        spend: Spend,
        today: Day,
    ) -> impl Iterator<Item = String> {
        self.figures(account, budget, today).filter_map(move |(unit, period, [limit, spent, held])| {
            let (wanted, used) = (spend.of(unit), spent.saturating_add(held));
            (wanted > limit.saturating_sub(used)).then(|| {
                let [wanted, limit, spent, held] = [wanted, limit, spent, held].map(|it| unit.show(it));
                format!(
                    "the budget of {account}, {limit} a {period}, cannot cover {wanted} with {spent} spent and {held} reserved"
                )
            })
        })
    }

    pub fn lines(&self, account: &Account, budget: &Budget, today: Day) -> Vec<BudgetLine> {
        let lines = self.figures(account, budget, today).map(|(unit, period, figures)| {
            let is_near = budget.is_near(figures[1], figures[0]);
            let [limit, spent, held] = figures.map(|figure| unit.number(figure));
            let Account(scope, name) = account.clone();
            BudgetLine { scope, name, period, unit, limit, spent, held, is_near }
        });
        lines.collect()
    }

    fn balance(&self, account: &Account) -> Balance {
        self.0.get(account).unwrap_or_default()
    }

    /// Each limit, with what has been spent and what is held.
    fn figures(
        &self,
        account: &Account,
        budget: &Budget,
        today: Day,
    ) -> impl Iterator<Item = (Unit, Period, [u64; 3])> + use<> {
        let balance = self.balance(account);
        budget.limits().map(move |(unit, period, limit)| {
            (unit, period, [limit, balance.spent(period, today).of(unit), balance.held.of(unit)])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_period_starts_anew_in_its_own_time_and_never_by_a_clock_set_back() {
        let (account, mut ledger) = (Account(AccountScope::Team, "a".into()), Ledger::default());
        let limit = Some(10);
        let budget = Budget {
            tokens_per_day: limit,
            tokens_per_week: limit,
            tokens_per_month: limit,
            ..Budget::default()
        };
        let mut spend = |day: &str, tokens| {
            let (day, spend) = (day.parse().unwrap(), Spend { tokens, ..Spend::default() });
            let warnings = ledger.settle(&account, Some(&budget), [Spend::default(), spend], day);
            let spent = ledger.lines(&account, &budget, day).into_iter().map(|it| it.spent as u64);
            (spent.collect::<Vec<_>>(), warnings.len())
        };
        assert_eq!(spend("2027-01-30", 7), (vec![7, 7, 7], 0));
        assert_eq!(spend("2027-01-31", 1), (vec![1, 8, 8], 2), "a Sunday");
        assert_eq!(spend("2027-01-29", 1), (vec![2, 9, 9], 0));
        assert_eq!(spend("2027-02-01", 3), (vec![3, 3, 3], 0));
        assert_eq!(spend("2027-02-08", 1), (vec![1, 1, 4], 0));
    }
}
