//! The audit log's index: for each block of entries, its span of time and the names in it.
//!
//! It is made after the block is full, so writing an entry pays nothing for it.

use std::{collections::HashSet, ops::RangeInclusive};

use serde::{Deserialize, de::IgnoredAny};
use sha2::{Digest, Sha256};

use crate::{journal::Link, time::Timestamp};

const BLOCK: i64 = 512;

pub fn block_of(number: i64) -> i64 {
    number / BLOCK
}

pub fn numbers_in(block: i64) -> RangeInclusive<i64> {
    block * BLOCK..=(block + 1) * BLOCK - 1
}

/// The part of an entry that a name is in. Stored hashes depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Facet {
    /// The kind, and the part of it before its dot.
    Kind = 0,
    Actor = 1,
    Agent = 2,
    To = 3,
    Subject = 4,
    Chain = 5,
    Team = 6,
    Credential = 7,
    /// With no name: the verdict has a flag.
    Flag = 8,
}

#[derive(Debug, Clone)]
pub struct Term {
    hash: [u8; 4],
    /// Text that the stored form of an entry with this term holds.
    needle: String,
}

impl Term {
    pub fn new(facet: Facet, name: &str) -> Self {
        let needle = match facet {
            Facet::Kind => format!("\"kind\":\"{name}"),
            Facet::Flag => "\"flag\":".to_owned(),
            _ => serde_json::Value::from(name).to_string(),
        };
        Self { hash: hash(facet, name), needle }
    }
}

fn hash(facet: Facet, name: &str) -> [u8; 4] {
    let digest = Sha256::new().chain_update([facet as u8]).chain_update(name).finalize();
    *digest.first_chunk().expect("it has 32")
}

/// It may let through a block that has no match, and never holds back one that has.
#[derive(Debug, Clone)]
pub struct Sieve {
    pub earliest: Timestamp,
    pub latest: Timestamp,
    /// Sorted, four bytes each. A block with a damaged entry has none, and always passes.
    pub hashes: Vec<u8>,
}

#[derive(Deserialize)]
struct Gist {
    at: Timestamp,
    kind: String,
    actor: String,
    agent: Option<String>,
    to: Option<String>,
    subject: Option<String>,
    chain: Option<Vec<String>>,
    teams: Option<Vec<String>>,
    credentials: Option<Vec<String>>,
    verdict: Option<Flagged>,
}

#[derive(Deserialize)]
struct Flagged {
    flag: Option<IgnoredAny>,
}

impl Sieve {
    pub fn of(block: &[Link]) -> Self {
        let gists = block.iter().map(|link| serde_json::from_str::<Gist>(&link.text));
        let gists = gists.collect::<Result<Vec<_>, _>>().unwrap_or_default();
        let mut names = HashSet::new();
        for it in &gists {
            let family = it.kind.split('.').next().unwrap_or_default();
            names.extend([
                (Facet::Kind, &*it.kind),
                (Facet::Kind, family),
                (Facet::Actor, &it.actor),
            ]);
            for (facet, name) in
                [(Facet::Agent, &it.agent), (Facet::To, &it.to), (Facet::Subject, &it.subject)]
            {
                names.extend(name.as_deref().map(|name| (facet, name)));
            }
            for (facet, all) in [
                (Facet::Chain, &it.chain),
                (Facet::Team, &it.teams),
                (Facet::Credential, &it.credentials),
            ] {
                names.extend(all.iter().flatten().map(|name| (facet, &**name)));
            }
            names.extend(it.verdict.as_ref().and_then(|it| it.flag).map(|_| (Facet::Flag, "")));
        }
        let mut hashes: Vec<_> = names.into_iter().map(|(facet, name)| hash(facet, name)).collect();
        hashes.sort_unstable();
        let (times, never) = (gists.iter().map(|it| it.at), Timestamp::from_micros(0));
        Self {
            earliest: times.clone().min().unwrap_or(never),
            latest: times.max().unwrap_or(never),
            hashes: hashes.into_flattened(),
        }
    }
}

/// What a reader of the audit log looks for.
#[derive(Debug, Clone, Default)]
pub struct Sought {
    /// An entry has at least one term of each group.
    pub groups: Vec<Vec<Term>>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Sought {
    pub fn is_anything(&self) -> bool {
        self.groups.is_empty() && self.since.is_none() && self.until.is_none()
    }

    pub fn may_be_in(&self, sieve: &Sieve) -> bool {
        let (hashes, _) = sieve.hashes.as_chunks();
        hashes.is_empty()
            || self.since.is_none_or(|since| since <= sieve.latest)
                && self.until.is_none_or(|until| sieve.earliest < until)
                && self.has(|term| hashes.binary_search(&term.hash).is_ok())
    }

    /// So that most entries need no parsing.
    pub fn may_be(&self, link: &Link) -> bool {
        self.has(|term| link.text.contains(&term.needle))
    }

    fn has(&self, is_there: impl Fn(&Term) -> bool) -> bool {
        self.groups.iter().all(|group| group.iter().any(&is_there))
    }
}
