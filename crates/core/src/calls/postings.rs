//! Stores what has been spent.
//!
//! An act debits several accounts, whose rows are each on a page of their own. So a transaction only
//! appends one row with all that it changed, and those rows are folded into the tables now and then.

use std::mem;

use fleetbook_model::{budget::Account, call::usage::Spender, time::Day};
use fleetbook_store::{StoreError, Tx, tables::Posting};
use foldhash::{HashMap, HashSet};

use super::{Calls, Takings};

/// How many figures may wait to be folded. It bounds what a start reads.
const MAX_FIGURES: usize = 200_000;

/// A row and its number, which is 1 after a fold.
pub(crate) type Posted = (usize, Posting);

/// What has been posted and not folded.
#[derive(Default)]
pub(crate) struct Postings {
    accounts: HashSet<Account>,
    spenders: HashSet<Spender>,
    rows: usize,
    figures: usize,
}

impl Postings {
    /// Brings the balances and tallies of `calls`, as the tables have them, up to date.
    pub fn load(tx: &mut Tx, calls: &mut Calls) -> Result<Self, StoreError> {
        let mut postings = Self::default();
        for (row, posting) in (1..).zip(tx.postings()?) {
            postings.take((row, posting), calls);
        }
        Ok(postings)
    }

    /// Takes in a row that is stored already.
    pub fn take(&mut self, (row, (day, balances, tallies)): Posted, calls: &mut Calls) {
        if row == 1 {
            *self = Self::default();
        }
        if day > calls.day {
            (calls.day, calls.tallies) = (day, Default::default());
        }
        self.note(balances.iter().map(|it| &it.0), tallies.iter().map(|it| &it.0));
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
        if is_new_day || self.figures >= MAX_FIGURES {
            self.fold(tx, calls);
        }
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
        self.note(&accounts, tallies.keys());
        let balances =
            accounts.into_iter().filter_map(|it| calls.ledger.0.get(&it).map(|own| (it, own)));
        let posting = (calls.day, balances.collect(), Vec::from_iter(tallies));
        tx.posting_append(self.rows, &posting);
        (self.rows, posting)
    }

    fn note<'a>(
        &mut self,
        accounts: impl IntoIterator<Item = &'a Account>,
        spenders: impl IntoIterator<Item = &'a Spender>,
    ) {
        self.accounts.extend(accounts.into_iter().cloned().inspect(|_| self.figures += 1));
        self.spenders.extend(spenders.into_iter().cloned().inspect(|_| self.figures += 1));
        self.rows += 1;
    }

    fn fold(&mut self, tx: &mut Tx, calls: &Calls) {
        let Self { accounts, spenders, .. } = mem::take(self);
        for account in accounts {
            calls.ledger.0.get(&account).iter().for_each(|it| tx.balance_set(&account, it));
        }
        for spender in spenders {
            calls.tallies.get(&spender).iter().for_each(|it| tx.tally_set(calls.day, &spender, it));
        }
        tx.postings_clear();
    }
}
