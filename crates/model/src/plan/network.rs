//! Who may call whom, and so who reaches what another holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Cast, Change, ChangeKind, Direction, Plan, World};
use crate::{
    agent::Agent,
    card::Card,
    gate::{Act, Check, Circle},
    identity::AgentId,
};

words! {
    PowerKind { Tool = "tool", Model = "model", Resource = "resource" }
}

/// Something that a card gives, and that the agent's callers can have it use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Power<'a>(pub PowerKind, pub &'a str);

impl<'a> Power<'a> {
    pub(super) fn all_on(card: &'a Card) -> impl Iterator<Item = Self> {
        let tools = card.allowed_tools().iter().map(|it| Self(PowerKind::Tool, it.text()));
        let models = card.allowed_models.iter().map(|it| Self(PowerKind::Model, it));
        let resources = card.authority.can_modify.iter().map(|it| Self(PowerKind::Resource, it));
        tools.chain(models).chain(resources)
    }

    /// The name under which a card gives this together with its like.
    pub(super) fn wildcard(self) -> Option<String> {
        match self.0 {
            PowerKind::Tool => Some(format!("{}.*", self.1.split_once('.')?.0)),
            PowerKind::Model => Some("*".to_owned()),
            PowerKind::Resource => None,
        }
    }

    /// Its plainest use.
    pub(super) fn act(self) -> Act {
        let (name, act) = (self.1.to_owned(), Act::default());
        match self.0 {
            PowerKind::Tool => Act { names: vec![name.clone()], uses: Some(name), ..act },
            PowerKind::Model => {
                Act { names: vec![format!("model.{name}")], asks: Some(name), ..act }
            }
            PowerKind::Resource => Act { modifies: vec![name], ..act },
        }
    }

    pub(super) fn kind(self) -> ChangeKind {
        match self.0 {
            PowerKind::Tool => ChangeKind::Tool,
            PowerKind::Model => ChangeKind::Model,
            PowerKind::Resource => ChangeKind::Resource,
        }
    }

    fn deed(self) -> String {
        match self.0 {
            PowerKind::Tool => format!("use `{}`", self.1),
            PowerKind::Model => format!("ask the model `{}`", self.1),
            PowerKind::Resource => format!("modify `{}`", self.1),
        }
    }
}

/// An agent has the same place in both networks of a pair. Calls go through circles, so that a
/// fleet in which everyone may call everyone has no more edges than agents.
pub(super) struct Network<'a> {
    pub world: World<'a>,
    pub agents: Vec<Option<&'a Agent>>,
    /// The circles that each agent can be called through.
    around: Vec<Vec<usize>>,
    /// Who may call each circle.
    callers: Vec<Vec<usize>>,
    holders: HashMap<Power<'a>, Vec<usize>>,
}

/// For each agent that reaches a power: through how many calls, and whom it calls first.
pub(super) type Paths = BTreeMap<usize, (usize, Option<usize>)>;

pub(super) fn pair<'a>(before: Cast<'a>, after: Cast<'a>) -> [Network<'a>; 2] {
    let ids: BTreeSet<_> = before.1.iter().chain(after.1).map(|agent| &agent.id).collect();
    let places: HashMap<_, _> = ids.into_iter().zip(0..).collect();
    let mut circles = HashMap::new();
    let mut both = [before, after].map(|cast| Network::new(cast, &places, &mut circles));
    both.iter_mut().for_each(|it| it.callers.resize_with(circles.len(), Vec::new));
    both
}

impl<'a> Network<'a> {
    pub fn of(cast: Cast<'a>) -> Self {
        let [network, _] = pair(cast, (cast.0, &[]));
        network
    }

    fn new(
        (world, all): Cast<'a>,
        places: &HashMap<&AgentId, usize>,
        circles: &mut HashMap<Circle<'a>, usize>,
    ) -> Self {
        let (mut agents, mut around) = (vec![None; places.len()], vec![Vec::new(); places.len()]);
        let (mut callers, mut holders) = (Vec::<Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let mut number = |circle| {
            let next = circles.len();
            *circles.entry(circle).or_insert(next)
        };
        for &agent in all {
            let place = places[&agent.id];
            agents[place] = Some(agent);
            let call = Act { names: vec![format!("call.{}", agent.id)], ..Act::default() };
            if agent.is_callable() && !world.gate.judge(&call, None).has(Check::HardBlock) {
                around[place] = world.gate.circles_around(agent).map(&mut number).collect();
            }
            for circle in world.gate.circles_called(agent).map(&mut number) {
                callers.resize_with(callers.len().max(circle + 1), Vec::new);
                callers[circle].push(place);
            }
            let powers = agent.card().into_iter().flat_map(Power::all_on);
            powers.for_each(|power| holders.entry(power).or_default().push(place));
        }
        callers.iter_mut().for_each(|all| all.sort_unstable());
        Self { world, agents, around, callers, holders }
    }

    pub fn agent(&self, place: usize) -> &'a Agent {
        self.agents[place].expect("only a place that is filled is in a path")
    }

    /// Everyone who may call the agent at `place`, some of them more than once.
    fn callers_of(&self, place: usize) -> impl Iterator<Item = usize> {
        let all = self.around[place].iter().flat_map(|circle| &self.callers[*circle]);
        all.copied().filter(move |caller| *caller != place)
    }

    /// For each agent, the most of `measure` among those that it may call.
    pub fn most_below<T: Ord + Copy>(
        &self,
        measure: impl Fn(&Agent) -> T,
    ) -> Vec<Option<(T, usize)>> {
        // An agent may be the best of its own circle, so the second best is kept too.
        let mut best = vec![[None; 2]; self.callers.len()];
        for (place, circles) in self.around.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let own = Some((measure(self.agent(place)), place));
            for &circle in circles {
                let [first, second] = best[circle];
                if first != own {
                    best[circle] = [first.max(own), second.max(first.min(own))];
                }
            }
        }
        let mut most = vec![None; self.agents.len()];
        for (callers, best) in self.callers.iter().zip(best) {
            for &caller in callers {
                most[caller] =
                    most[caller].max(best.into_iter().flatten().find(|it| it.1 != caller));
            }
        }
        most
    }

    /// The shortest ways to `power`, within the depth that a chain of calls may have.
    pub fn paths(&self, power: Power) -> Paths {
        let (gate, act, mut paths) = (self.world.gate, power.act(), Paths::new());
        if gate.judge(&act, None).has(Check::HardBlock)
            || (power.0 == PowerKind::Tool
                && !power.1.ends_with('*')
                && !self.world.server_allows(power.1))
        {
            return paths;
        }
        // Of a caller's prohibitions, only those on resources pass down with its grant.
        let is_barred = |place| {
            power.0 == PowerKind::Resource
                && gate.judge(&act, self.agents[place]).has(Check::Prohibition)
        };
        let wildcard = power.wildcard();
        let names = [power.1].into_iter().chain(wildcard.as_deref());
        let holders = names.filter_map(|name| self.holders.get(&Power(power.0, name))).flatten();
        let mut front: Vec<_> = holders.copied().filter(|it| !is_barred(*it)).collect();
        paths.extend(front.iter().map(|place| (*place, (0, None))));
        let (mut opened, max_depth) = (BTreeSet::new(), self.world.settings.calls.max_depth);
        for depth in 1..=max_depth {
            for callee in std::mem::take(&mut front) {
                let circles = self.around[callee].iter().filter(|it| opened.insert(**it));
                for &caller in circles.flat_map(|circle| &self.callers[*circle]) {
                    // One that acts only while it is called has used up a level by then.
                    let is_too_deep = || {
                        depth == max_depth
                            && self.agent(caller).card().is_some_and(Card::needs_grant)
                    };
                    if !paths.contains_key(&caller) && !is_too_deep() && !is_barred(caller) {
                        paths.insert(caller, (depth, Some(callee)));
                        front.push(caller);
                    }
                }
            }
        }
        paths
    }

    /// Those whom the agent at `place` calls in turn, the holder last.
    pub fn via(&self, paths: &Paths, place: usize) -> Vec<&'a Agent> {
        let next = |place: &usize| paths.get(place)?.1;
        std::iter::successors(next(&place), next).map(|place| self.agent(place)).collect()
    }
}

pub(super) fn compare(both: &[Network; 2], plan: &mut Plan) {
    compare_calls(both, plan);
    let mut families: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for power in both.iter().flat_map(|it| it.holders.keys()) {
        families.entry((power.0, power.wildcard())).or_default().insert(*power);
    }
    for ((kind, wildcard), powers) in &families {
        let whole =
            wildcard.as_deref().map(|name| both.each_ref().map(|it| it.paths(Power(*kind, name))));
        for &power in powers {
            // Whoever gains or loses a whole server is not told of each of its tools.
            let told = whole.as_ref().filter(|_| wildcard.as_deref() != Some(power.1));
            compare_power(both, power, told, plan);
        }
    }
}

fn compare_power(both: &[Network; 2], power: Power, told: Option<&[Paths; 2]>, plan: &mut Plan) {
    let paths = both.each_ref().map(|it| it.paths(power));
    // Holding it is more than reaching it, and that is more than nothing.
    let levels =
        |paths: &[Paths; 2], place| paths.each_ref().map(|it| it.get(&place).map(|it| it.0 == 0));
    let newcomers = paths[1].keys().filter(|place| !paths[0].contains_key(place));
    for &place in paths[0].keys().chain(newcomers) {
        let [before, after] = levels(&paths, place);
        let Some(direction) = Direction::of(before, after) else { continue };
        if told.is_some_and(|whole| levels(whole, place) == [before, after]) {
            continue;
        }
        plan.add(direction, || {
            let side = usize::from(after.is_some());
            let via: Vec<_> =
                both[side].via(&paths[side], place).iter().map(|it| it.id.clone()).collect();
            let names: Vec<_> = via.iter().map(|id| format!("`{id}`")).collect();
            let (deed, way) = (power.deed(), names.join(" → "));
            let text = match (before, after) {
                (None, Some(true)) => format!("may {deed}"),
                (_, Some(true)) => format!("may {deed} itself, and not only through others"),
                (None, _) => format!("may {deed} through {way}"),
                (_, Some(false)) => format!("may {deed} only through {way}"),
                (Some(true), None) => format!("may no longer {deed}"),
                (Some(false), None) => format!("may no longer {deed} through {way}"),
            };
            let (agent, name) = (Some(both[side].agent(place).id.clone()), power.1.to_owned());
            Change { direction, agent, kind: power.kind(), name, via, text }
        });
    }
}

fn compare_calls(both @ [before, after]: &[Network; 2], plan: &mut Plan) {
    let is_same: Vec<_> =
        before.callers.iter().zip(&after.callers).map(|(old, new)| old == new).collect();
    // For each caller, the last callee that it was found to have, on either side.
    let mut found = [(); 2].map(|()| vec![usize::MAX; before.agents.len()]);
    for callee in 0..before.agents.len() {
        let circles = &before.around[callee];
        if *circles == after.around[callee] && circles.iter().all(|it| is_same[*it]) {
            continue;
        }
        let mut callers = [Vec::new(), Vec::new()];
        for side in 0..2 {
            let is_new = |it: &usize| std::mem::replace(&mut found[side][*it], callee) != callee;
            callers[side].extend(both[side].callers_of(callee).filter(is_new));
        }
        for (side, direction, words) in
            [(0, Direction::Loss, "may no longer call"), (1, Direction::Gain, "may call")]
        {
            for &caller in callers[side].iter().filter(|it| found[1 - side][**it] != callee) {
                plan.add(direction, || {
                    let (agent, name) =
                        (&both[side].agent(caller).id, both[side].agent(callee).id.to_string());
                    let (agent, text) = (Some(agent.clone()), format!("{words} `{name}`"));
                    Change { direction, agent, kind: ChangeKind::Call, name, via: Vec::new(), text }
                });
            }
        }
    }
}
