//! Gives each of several files that want one id an id of its own.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::FilePlace;

pub struct Claim<'a> {
    pub wanted: &'a str,
    pub place: &'a FilePlace,
    pub is_of_tier_a: bool,
    /// The id that this file had, when it wanted what it wants now.
    pub held: Option<&'a str>,
}

/// An id for each claim, in their order. The result does not depend on that order.
///
/// A file keeps the id that it had. Otherwise the plain id goes to the fleet folder before a
/// scanned one, Tier A before any other, the roster before the library, and a file that is named
/// after it before another. The rest get a suffix made from their path.
pub fn assign(claims: &[Claim], is_reserved: impl Fn(&str) -> bool) -> Vec<String> {
    let mut order: Vec<usize> = (0..claims.len()).collect();
    order.sort_by_cached_key(|&index| {
        let Claim { wanted, place, is_of_tier_a, .. } = claims[index];
        let is_namesake = place.file_name().split('.').next() == Some(wanted);
        let rank = (place.is_scanned, !is_of_tier_a, place.is_in_library(), !is_namesake);
        (rank, place.relative(), &place.path)
    });
    let mut taken = HashSet::new();
    let mut take = |id: &str| (!is_reserved(id) && taken.insert(id.to_owned())).then(|| id.into());
    let mut ids: Vec<Option<String>> = vec![None; claims.len()];
    for round in [Round::Held, Round::Plain, Round::Suffixed] {
        for &index in &order {
            let (claim, id) = (&claims[index], &mut ids[index]);
            if id.is_none() {
                *id = match round {
                    Round::Held => claim.held.and_then(&mut take),
                    Round::Plain => take(claim.wanted),
                    Round::Suffixed => suffixed(claim).find_map(|id| take(&id)),
                };
            }
        }
    }
    ids.into_iter().flatten().collect()
}

enum Round {
    Held,
    Plain,
    Suffixed,
}

fn suffixed<'a>(claim: &Claim<'a>) -> impl Iterator<Item = String> + use<'a> {
    // This leaves room for the suffix within the longest id.
    let stem = &claim.wanted[..claim.wanted.floor_char_boundary(90)];
    let first = Sha256::digest(claim.place.relative());
    std::iter::successors(Some(first), |digest| Some(Sha256::digest(digest)))
        .map(move |digest| format!("{stem}-{}", hex::encode(&digest[..3])))
}
