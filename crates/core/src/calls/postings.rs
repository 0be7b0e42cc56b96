//! Stores what has been spent.
//!
//! An act debits several accounts, whose rows are each on a page of their own. So a transaction only
//! appends one row with all that it changed. Now and then the older half of those rows is folded into
//! the tables, which leaves out the busy accounts, since a newer row has them too.

use std::mem;

use fleetbook_model::{budget::Account, call::usage::Spender, time::Day};
use fleetbook_store::{StoreError, Tx, tables::Posting};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Calls, Takings};

/// How many figures are posted from one fold to the next. A start reads about twice as many at most.
const FIGURES_PER_FOLD: usize = if cfg!(test) { 60 } else { 100_000 };
/// How many folded rows a transaction deletes, oldest first. To delete all would hold up every write.
/// One that is read again does no harm, since what it says is overridden or is in the tables.
const DELETED_AT_ONCE: i64 = 8;

/// A row, as the other replicas are told of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Posted {
    number: i64,
    /// The last row that was folded in its transaction, if any was.
    folded: Option<i64>,
    posting: Posting,
}

/// What has been posted and not folded.
#[derive(Default)]
pub(crate) struct Postings {
    /// Each with the last row that has it.
    accounts: HashMap<Account, i64>,
    spenders: HashMap<Spender, i64>,
    /// Since the last fold.
    figures: usize,
    /// The last row of all, of the older half, of those that are folded, and of those that are deleted.
    last: i64,
    older: i64,
    folded: i64,
    deleted: i64,
}

impl Postings {
    /// Brings the balances and tallies of `calls`, as the tables have them, up to date.
    pub fn load(tx: &mut Tx, calls: &mut Calls) -> Result<Self, StoreError> {
        let rows = tx.postings()?;
        let gone = rows.first().map_or(0, |(first, _)| first - 1);
        let mut postings = Self { folded: gone, deleted: gone, ..Self::default() };
        for (number, posting) in rows {
            postings.take(Posted { number, folded: None, posting }, calls);
        }
        // Or a server that is often restarted would never get to fold them.
        Ok(Self { older: postings.last, ..postings })
    }

    /// Takes in a row that is stored already.
    pub fn take(&mut self, posted: Posted, calls: &mut Calls) {
        self.note(&posted);
        let (day, balances, tallies) = posted.posting;
        if day > calls.day {
            (calls.day, calls.tallies) = (day, Default::default());
        }
        balances.into_iter().for_each(|(account, balance)| calls.ledger.restore(account, balance));
        tallies.into_iter().for_each(|(spender, tally)| calls.tallies.set(&spender, Some(tally)));
    }

    pub fn post(
        &mut self,
        tx: &mut Tx,
        takings: &mut Takings,
        calls: &mut Calls,
        today: Day,
    ) -> Posted {
        let is_new_day = today > calls.day;
        let folded = match is_new_day {
            true => Some(self.last),
            false => (self.figures >= FIGURES_PER_FOLD).then_some(self.older),
        };
        folded.into_iter().for_each(|through| self.fold(tx, calls, through));
        if is_new_day {
            (calls.day, calls.tallies) = (today, Default::default());
        }
        let mut tallies = HashMap::default();
        for (spender, tally) in mem::take(&mut takings.tallies) {
            let sum = tallies.entry(spender);
            *sum.or_insert_with_key(|it| calls.tallies.get(it).unwrap_or_default()) += tally;
        }
        tallies.iter().for_each(|(spender, tally)| calls.tallies.set(spender, Some(*tally)));
        let accounts = HashSet::from_iter(mem::take(&mut takings.accounts));
        let balances =
            accounts.into_iter().filter_map(|it| calls.ledger.0.get(&it).map(|own| (it, own)));
        let posting = (calls.day, balances.collect(), Vec::from_iter(tallies));
        let (posted, deleted) = (Posted { number: self.last + 1, folded, posting }, self.deleted);
        self.note(&posted);
        if is_new_day {
            // The last day's tallies must not be read as today's.
            self.deleted = self.folded;
        }
        if self.deleted > deleted {
            tx.postings_delete(self.deleted);
        }
        tx.posting_append(posted.number, &posted.posting);
        posted
    }

    fn note(&mut self, Posted { number, folded, posting: (_, balances, tallies) }: &Posted) {
        if let Some(through) = *folded {
            self.accounts.retain(|_, row| *row > through);
            self.spenders.retain(|_, row| *row > through);
            (self.figures, self.older, self.folded) = (0, self.last, through);
        }
        self.accounts.extend(balances.iter().map(|(account, _)| (account.clone(), *number)));
        self.spenders.extend(tallies.iter().map(|(spender, _)| (spender.clone(), *number)));
        self.figures += balances.len() + tallies.len();
        (self.last, self.deleted) = (*number, self.folded.min(self.deleted + DELETED_AT_ONCE));
    }

    /// Writes what no row after `through` has.
    fn fold(&self, tx: &mut Tx, calls: &Calls, through: i64) {
        for (account, _) in self.accounts.iter().filter(|(_, row)| **row <= through) {
            calls.ledger.0.get(account).iter().for_each(|it| tx.balance_set(account, it));
        }
        for (spender, _) in self.spenders.iter().filter(|(_, row)| **row <= through) {
            calls.tallies.get(spender).iter().for_each(|it| tx.tally_set(calls.day, spender, it));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fleetbook_model::{
        budget::{AccountScope, Spend},
        call::usage::Tally,
        money::Money,
    };
    use fleetbook_store::testing::TestDatabase;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    const AGENTS: i64 = 40;

    fn start(tx: &mut Tx) -> Result<(Postings, Calls), StoreError> {
        let mut calls = Calls::load(tx, &Calls::default())?;
        Ok((Postings::load(tx, &mut calls)?, calls))
    }

    fn account(agent: i64) -> Account {
        Account(AccountScope::Mission, agent.to_string().as_str().into())
    }

    fn spender(agent: i64) -> Spender {
        Spender { agent: agent.to_string().as_str().into(), team: None }
    }

    #[test]
    fn whichever_replica_posts_or_restarts_the_rows_stay_few_and_hold_every_sum() {
        let (database, mut draw) = (TestDatabase::default(), StdRng::seed_from_u64(1));
        let mut replicas = [(); 3].map(|()| database.transact(start));
        let (mut totals, mut by_day) = (BTreeMap::new(), BTreeMap::new());
        let usd = Money::from_micros(1);
        for step in 0..400 {
            let (today, place) = (Day(1 + step / 150), draw.random_range(0..replicas.len()));
            // Some are in nearly every row, and others in few.
            let agent = draw.random_range(0..AGENTS).pow(2) / AGENTS;
            *totals.entry(agent).or_insert(0) += 1;
            *by_day.entry((today, agent)).or_insert(0) += 1;
            let (postings, calls) = &mut replicas[place];
            let spends = [Spend::default(), Spend { usd, tokens: 1 }];
            calls.ledger.settle(&account(agent), None, spends, today);
            let mut takings = Takings {
                accounts: vec![account(agent)],
                tallies: vec![(
                    spender(agent),
                    Tally { amount_usd: Some(usd), ..Tally::default() },
                )],
                ..Takings::default()
            };
            let posted = database.transact(|tx| Ok(postings.post(tx, &mut takings, calls, today)));
            let told = serde_json::to_string(&posted).unwrap();
            for (_, (postings, calls)) in (0..).zip(&mut replicas).filter(|(it, _)| *it != place) {
                postings.take(serde_json::from_str(&told).unwrap(), calls);
            }
            if !draw.random_bool(0.1) {
                continue;
            }
            let (fresh, rows, earlier) = database.transact(|tx| {
                Ok((start(tx)?, tx.postings()?.len(), tx.tallies(Day(today.0 - 1))?))
            });
            assert!(rows <= FIGURES_PER_FOLD + 2, "{rows} rows at step {step}");
            for agent in 0..AGENTS {
                let [spent, _] = fresh.1.ledger.totals(&account(agent));
                assert_eq!(spent.tokens, totals.get(&agent).copied().unwrap_or(0));
                let before = earlier.iter().find(|it| it.0 == spender(agent)).map(|it| it.1);
                let days = [today, Day(today.0 - 1)];
                assert_eq!(
                    [fresh.1.tallies.get(&spender(agent)), before].map(|it| it?.amount_usd),
                    days.map(|day| by_day.get(&(day, agent)).copied().map(Money::from_micros)),
                );
            }
            if draw.random_bool(0.3) {
                replicas[place] = fresh;
            }
        }
    }
}
