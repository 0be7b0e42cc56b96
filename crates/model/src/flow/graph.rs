//! Which steps lead to which.

use super::{Action, Step, StepKind};

#[derive(Debug)]
pub(super) struct Graph {
    pub entry: Option<usize>,
    /// Whether one step leads to another with no loop, and with loops.
    pub leads: Vec<Vec<bool>>,
    pub comes_round: Vec<Vec<bool>>,
    /// The `each` in whose body a step is.
    pub within: Vec<Option<usize>>,
    /// The steps that are reached both from inside a body and from outside it.
    pub straddlers: Vec<usize>,
    pub is_join: Vec<bool>,
}

impl Graph {
    pub fn new(steps: &[Step]) -> Self {
        let mut edges: Vec<_> = steps.iter().map(Step::outlets).collect();
        let mut ways_in = vec![0; steps.len()];
        for outlets in &mut edges {
            outlets.sort_unstable();
            outlets.dedup();
            outlets.iter().for_each(|to| ways_in[*to] += 1);
        }
        let runs = (0..steps.len()).filter(|it| steps[*it].kind != StepKind::Comment);
        let entry = runs.min_by_key(|it| (steps[*it].kind != StepKind::Start, ways_in[*it] > 0));
        let leads = closure(&edges);
        for (outlets, step) in edges.iter_mut().zip(steps) {
            if let Action::Loop { to, .. } = step.action {
                outlets.extend(to);
            }
        }
        let (within, straddlers) = bodies(steps, entry);
        let is_join = ways_in.into_iter().map(|count| count > 1).collect();
        Self { entry, leads, comes_round: closure(&edges), within, straddlers, is_join }
    }

    pub fn is_reached(&self, step: usize) -> bool {
        self.entry.is_some_and(|entry| entry == step || self.leads[entry][step])
    }

    /// Whether the join `later` waits for `earlier`. Inside a loop only this round counts, or each
    /// of two steps would wait for the other.
    pub fn is_before(&self, earlier: usize, later: usize) -> bool {
        self.within[earlier] == self.within[later]
            && (self.leads[earlier][later]
                || (self.comes_round[earlier][later] && !self.comes_round[later][earlier]))
    }
}

fn closure(edges: &[Vec<usize>]) -> Vec<Vec<bool>> {
    let from = |outlets: &Vec<usize>| {
        let (mut seen, mut waiting) = (vec![false; edges.len()], outlets.clone());
        while let Some(step) = waiting.pop() {
            if !std::mem::replace(&mut seen[step], true) {
                waiting.extend(&edges[step]);
            }
        }
        seen
    };
    edges.iter().map(from).collect()
}

fn bodies(steps: &[Step], entry: Option<usize>) -> (Vec<Option<usize>>, Vec<usize>) {
    let (mut found, mut straddlers) = (vec![None; steps.len()], Vec::new());
    let mut waiting = Vec::from_iter(entry.map(|entry| (entry, None)));
    while let Some((place, each)) = waiting.pop() {
        if let Some(known) = found[place] {
            straddlers.extend((known != each).then_some(place));
            continue;
        }
        found[place] = Some(each);
        let step = &steps[place];
        let beside = match &step.action {
            Action::Each { body, .. } => {
                waiting.extend(body.iter().map(|first| (*first, Some(place))));
                step.next.clone()
            }
            _ => step.outlets(),
        };
        waiting.extend(beside.into_iter().map(|next| (next, each)));
    }
    (found.into_iter().map(Option::flatten).collect(), straddlers)
}
