//! From scores to the order of the results.

/// A live agent goes first if its score is at least this share of the best. Below that it only
/// shares a stray word with the query, and would push out what was asked for.
const LIVE_FIRST_SHARE: f32 = 0.25;
/// Everything is somewhat like everything else, so meaning counts only for the nearest.
const NEAREST: usize = 50;

/// The candidates that passed the filters.
#[derive(Default)]
pub struct Ranking(Vec<Candidate>);

struct Candidate {
    slot: usize,
    score: f32,
    likeness: Option<f32>,
    is_live: bool,
}

impl Ranking {
    /// `score` is by words, and `likeness` by meaning.
    pub fn add(&mut self, slot: usize, score: f32, likeness: Option<f32>, is_live: bool) {
        self.0.push(Candidate { slot, score, likeness, is_live });
    }

    /// The first `limit` slots with their scores, from 0 to 1. `tie` orders equal ones.
    pub fn first<K: Ord>(mut self, limit: usize, tie: impl Fn(usize) -> K) -> Vec<(usize, f32)> {
        self.scale();
        self.add_meaning();
        self.scale();
        let order = |left: &Candidate, right: &Candidate| {
            let goes_first = |it: &Candidate| it.is_live && it.score >= LIVE_FIRST_SHARE;
            (goes_first(right).cmp(&goes_first(left)))
                .then(right.score.total_cmp(&left.score))
                .then(right.is_live.cmp(&left.is_live))
                .then_with(|| tie(left.slot).cmp(&tie(right.slot)))
        };
        let mut found = self.0;
        found.retain(|candidate| candidate.score > 0.0);
        if limit < found.len() {
            found.select_nth_unstable_by(limit, order);
            found.truncate(limit);
        }
        found.sort_unstable_by(order);
        found.into_iter().map(|candidate| (candidate.slot, candidate.score)).collect()
    }

    fn scale(&mut self) {
        let best = self.0.iter().fold(f32::MIN_POSITIVE, |best, it| best.max(it.score));
        self.0.iter_mut().for_each(|candidate| candidate.score /= best);
    }

    /// Meaning counts as much as words: 1 for the nearest, down to 0 for the last that counts.
    fn add_meaning(&mut self) {
        let mut all: Vec<f32> = self.0.iter().filter_map(|it| it.likeness).collect();
        let Some(last) = all.len().checked_sub(1) else { return };
        let best = all.iter().copied().fold(f32::MIN, f32::max);
        let floor = *all.select_nth_unstable_by(last.min(NEAREST), |a, b| b.total_cmp(a)).1;
        for candidate in &mut self.0 {
            if let Some(likeness) = candidate.likeness.filter(|likeness| *likeness > floor) {
                candidate.score += (likeness - floor) / (best - floor);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Ranking;

    fn order(candidates: &[(f32, Option<f32>, bool)], limit: usize) -> Vec<usize> {
        let mut ranking = Ranking::default();
        for (slot, &(score, likeness, is_live)) in candidates.iter().enumerate() {
            ranking.add(slot, score, likeness, is_live);
        }
        ranking.first(limit, |slot| slot).into_iter().map(|(slot, _)| slot).collect()
    }

    #[test]
    fn live_agents_go_first_unless_they_barely_match() {
        let candidates =
            [(8.0, None, false), (1.0, None, true), (2.0, None, true), (0.0, None, true)];
        assert_eq!(order(&candidates, 10), [2, 0, 1]);
        assert_eq!(order(&candidates, 1), [2]);
    }

    #[test]
    fn meaning_finds_what_shares_no_word_and_breaks_ties() {
        let candidates = [(3.0, 0.2), (3.0, 0.4), (0.0, 0.5), (0.0, 0.1)];
        assert_eq!(
            order(&candidates.map(|(words, like)| (words, Some(like), false)), 10),
            [1, 0, 2]
        );
    }
}
