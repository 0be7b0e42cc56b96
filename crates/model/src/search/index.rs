//! BM25F over passages that come and go one at a time.
//!
//! It is ours because the index must be exact for the state that a request sees, at thousands of
//! changes a second. Search engines commit in segments, and the small BM25 crates have one field
//! and a fixed average length.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound,
};

use super::{Passage, words};

const FIELDS: usize = 4;
const FIELD_WEIGHTS: [f32; FIELDS] = [3.0, 1.5, 1.0, 0.4];
/// BM25's usual constants: how soon repeats stop counting, and how much length counts against.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What a word counts for when it only starts as the query's does, or differs by a slip.
const NEAR_WEIGHT: f32 = 0.5;
const MAX_NEAR_TERMS: usize = 20;
const MAX_STEMS_REMEMBERED: usize = 50_000;

/// Passages are known by their slot, a small number that the caller chooses.
#[derive(Default)]
pub struct Index {
    /// For each stem, its postings in order of slot.
    terms: BTreeMap<Box<str>, Vec<Posting>>,
    lengths: Vec<[u16; FIELDS]>,
    /// For each field, its words in all passages, and the passages that have any.
    totals: [(i64, i64); FIELDS],
    count: usize,
    stems: HashMap<Box<str>, Box<str>>,
}

#[derive(Clone, Copy)]
struct Posting {
    slot: u32,
    counts: [u8; FIELDS],
}

impl Index {
    pub fn insert(&mut self, slot: usize, passage: &Passage) {
        let mut lengths = [0; FIELDS];
        let (terms, number) = (&mut self.terms, slot as u32);
        each_stem(&mut self.stems, passage, |field, stem| {
            lengths[field] = u16::saturating_add(lengths[field], 1);
            let postings = match terms.get_mut(stem) {
                Some(postings) => postings,
                None => terms.entry(stem.into()).or_default(),
            };
            let place = match postings.last() {
                Some(last) if last.slot < number => Err(postings.len()),
                _ => postings.binary_search_by_key(&number, |posting| posting.slot),
            };
            let place = place.unwrap_or_else(|place| {
                postings.insert(place, Posting { slot: number, counts: [0; FIELDS] });
                place
            });
            let count = &mut postings[place].counts[field];
            *count = count.saturating_add(1);
        });
        self.lengths.resize(self.lengths.len().max(slot + 1), [0; FIELDS]);
        self.lengths[slot] = lengths;
        self.tally(slot, 1);
        self.count += 1;
    }

    /// `passage` must be the one that was inserted.
    pub fn remove(&mut self, slot: usize, passage: &Passage) {
        let terms = &mut self.terms;
        each_stem(&mut self.stems, passage, |_, stem| {
            let Some(postings) = terms.get_mut(stem) else { return };
            if let Ok(place) = postings.binary_search_by_key(&(slot as u32), |it| it.slot) {
                postings.remove(place);
            }
            if postings.is_empty() {
                terms.remove(stem);
            }
        });
        self.tally(slot, -1);
        self.count -= 1;
    }

    fn tally(&mut self, slot: usize, sign: i64) {
        for ((words, passages), length) in self.totals.iter_mut().zip(self.lengths[slot]) {
            *words += sign * i64::from(length);
            *passages += sign * i64::from(length > 0);
        }
    }

    /// The score of each slot, which is 0 if it has none of the query's words.
    pub fn scores(&self, query: &str) -> Vec<f32> {
        let slopes = self.totals.map(|(words, passages)| B * passages as f32 / words.max(1) as f32);
        let mut scores = vec![0.0; self.lengths.len()];
        // A word may stand for several terms, and only the best of them counts for a passage.
        let mut best = vec![(usize::MAX, 0.0); self.lengths.len()];
        let words = words::of_query(query);
        for (number, word) in words.iter().enumerate() {
            let terms = self.terms_for(word, number + 1 == words.len());
            // A rare near word must not outweigh the common one that was typed.
            let commonest = terms.iter().map(|(postings, _)| postings.len()).max().unwrap_or(0);
            for (postings, weight) in terms {
                let passages = if weight < 1.0 { commonest } else { postings.len() } as f32;
                let rarity = (1.0 + (self.count as f32 - passages + 0.5) / (passages + 0.5)).ln();
                for Posting { slot, counts } in postings {
                    let slot = *slot as usize;
                    let share = |field: usize| {
                        let length = f32::from(self.lengths[slot][field]);
                        FIELD_WEIGHTS[field] * f32::from(counts[field])
                            / (1.0 - B + slopes[field] * length)
                    };
                    let frequency: f32 = (0..FIELDS).map(share).sum();
                    let score = weight * rarity * frequency / (K1 + frequency);
                    let earlier = if best[slot].0 == number { best[slot].1 } else { 0.0 };
                    if score > earlier {
                        scores[slot] += score - earlier;
                        best[slot] = (number, score);
                    }
                }
            }
        }
        scores
    }

    /// The word's own term. Then those that it starts, if it may be unfinished. Or else, if no
    /// passage has it, those a slip away.
    fn terms_for(&self, word: &str, is_last: bool) -> Vec<(&[Posting], f32)> {
        let stem = words::stem(word);
        let own = self.terms.get(&*stem);
        let starting = |start| {
            let from = self.terms.range::<str, _>((Bound::Included(start), Bound::Unbounded));
            from.take_while(move |(term, _)| term.starts_with(start))
        };
        let mut near = Vec::new();
        if word.len() >= 2 && (is_last || own.is_none()) {
            near.extend(starting(word).filter(|(term, _)| ***term != *stem));
        }
        if word.len() >= 4 && own.is_none() && near.is_empty() {
            // A word that is cut short past the end of its stem, such as `securi`, is near too.
            near.extend(starting(&word[..1]).filter(|(term, _)| {
                term.len() >= 4
                    && term.len().abs_diff(stem.len()) <= 2
                    && (word.starts_with(&***term) || is_within_a_slip(&stem, term))
            }));
        }
        near.sort_by_key(|(_, postings)| std::cmp::Reverse(postings.len()));
        let near = near.into_iter().take(MAX_NEAR_TERMS).map(|(_, it)| (&**it, NEAR_WEIGHT));
        own.map(|postings| (&**postings, 1.0)).into_iter().chain(near).collect()
    }
}

/// Whether one letter added, dropped, changed or swapped with the next makes the two equal. A
/// general edit distance would take most of the time of a query with many unknown words.
fn is_within_a_slip(left: &str, right: &str) -> bool {
    let same = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count();
    match (&left.as_bytes()[same..], &right.as_bytes()[same..]) {
        ([a, b, left @ ..], [c, d, right @ ..]) if (a, b) == (d, c) && left == right => true,
        (left @ [_, left_rest @ ..], right @ [_, right_rest @ ..]) => {
            left_rest == right_rest || left_rest == right || left == right_rest
        }
        (left, right) => left.len() + right.len() <= 1,
    }
}

/// Stemming costs far more than a look-up, and most words recur.
fn each_stem(
    stems: &mut HashMap<Box<str>, Box<str>>,
    passage: &Passage,
    mut each: impl FnMut(usize, &str),
) {
    if stems.len() > MAX_STEMS_REMEMBERED {
        stems.clear();
    }
    for (field, text) in passage.0.iter().enumerate() {
        words::split(text, |word| match stems.get(word) {
            Some(stem) => each(field, stem),
            None => each(field, stems.entry(word.into()).or_insert(words::stem(word).into())),
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn passage(name: &str, description: &str) -> Passage {
        Passage([name.to_owned(), String::new(), description.to_owned(), String::new()])
    }

    #[test]
    fn names_count_most_and_near_words_are_found() {
        let agents = [
            ("auditor", "Finds security holes, and reviews what the tester wrote"),
            ("tester", "Writes unit tests"),
            ("java-expert", "Tunes the JVM"),
            ("javascript-expert", "Builds pages and deploys them to Kubernetes"),
        ];
        let mut index = Index::default();
        for (slot, (name, description)) in agents.iter().enumerate() {
            index.insert(slot, &passage(name, description));
        }
        for (query, expected) in [
            ("tester", "tester auditor"),
            ("who is reviewing?", "auditor"),
            ("java", "java-expert javascript-expert"),
            ("java tuning", "java-expert"),
            ("securi", "auditor"),
            ("kuberntes", "javascript-expert"),
            ("payroll", ""),
        ] {
            let mut found: Vec<_> = index.scores(query).into_iter().zip(agents).collect();
            found.retain(|(score, _)| *score > 0.0);
            found.sort_by(|left, right| right.0.total_cmp(&left.0));
            let names: Vec<_> = found.iter().map(|(_, (name, _))| *name).collect();
            assert_eq!(names.join(" "), expected, "{query}");
        }
    }

    #[test]
    fn a_slip_is_an_edit_distance_of_one() {
        let spelt = |number: u32| format!("{number:b}")[1..].to_owned();
        for (left, right) in (1..64).flat_map(|a| (1..64).map(move |b| (spelt(a), spelt(b)))) {
            let expected = strsim::osa_distance(&left, &right) <= 1;
            assert_eq!(is_within_a_slip(&left, &right), expected, "{left} {right}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_edited_index_scores_as_a_fresh_one(
            edits in prop::collection::vec((0..5_usize, "[ab]{1,2}", "([ab]{1,2} ){0,6}"), 1..20),
        ) {
            let (mut edited, mut fresh) = (Index::default(), Index::default());
            let mut held = BTreeMap::new();
            for (slot, name, description) in &edits {
                if let Some(old) = held.insert(*slot, passage(name, description)) {
                    edited.remove(*slot, &old);
                }
                edited.insert(*slot, &held[slot]);
            }
            held.iter().for_each(|(slot, passage)| fresh.insert(*slot, passage));
            prop_assert_eq!(edited.scores("ab b ba"), fresh.scores("ab b ba"));
        }
    }
}
