//! A plan: the tasks that an objective comes to.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ProjectPath, answer::prose};
use crate::{
    authority::RiskTier,
    identity::AgentId,
    input::{Field, Object},
};

/// What a task is to do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Brief {
    pub title: String,
    pub description: String,
    /// Such as `docs` or `trading`. Policy knows the task as the act `task.KIND`.
    pub kind: String,
    /// The planner's rating, until the gate has raised it.
    pub risk: RiskTier,
    /// The folder or file that its file tools are confined to. Empty for the whole project.
    pub sandbox: ProjectPath,
    /// The agent and the skills that the planner suggests.
    pub agent_hint: Option<AgentId>,
    pub skill_hints: Vec<String>,
}

/// Each task with its key and the places of those that it depends on, which come before it.
#[derive(Debug, Clone, Default)]
pub struct Plan(pub Vec<(String, Brief, Vec<usize>)>);

impl Brief {
    pub(super) fn read(object: &mut Object) -> Self {
        let text = |object: &mut Object, key, most| {
            object.nullable(key, |it| it.trimmed(0..=most)).filter(|it| !it.is_empty())
        };
        let kind = text(object, "kind", 50).unwrap_or_default();
        Self {
            title: object.required("title", |it| prose(it, 200)),
            description: text(object, "description", 20_000).unwrap_or_default(),
            kind: Some(slug::slugify(kind)).filter(|it| !it.is_empty()).unwrap_or("general".into()),
            risk: object.required("risk", RiskTier::read),
            sandbox: object.nullable("sandbox", ProjectPath::read).unwrap_or_default(),
            agent_hint: text(object, "agent", AgentId::MAX_LENGTH).map(|it| it.as_str().into()),
            skill_hints: object
                .nullable("skills", |it| it.list(0..=20, |it| it.text(1..=200)))
                .unwrap_or_default(),
        }
    }

    /// All that is said of it, for matching words against.
    pub fn text(&self) -> String {
        format!("{}\n{}\n{}\n{}", self.title, self.description, self.kind, self.sandbox)
    }
}

impl Plan {
    pub const MAX_TASKS: usize = 1500;

    pub(super) fn read(field: &Field) -> Self {
        let (tasks, is_sound) = field.sound(|field| {
            field.list(1..=Self::MAX_TASKS, |task| {
                let mut object = task.object();
                let key = object.required("id", key);
                let after =
                    object.nullable("depends_on", |it| it.list(0..=Self::MAX_TASKS, self::key));
                let brief = Brief::read(&mut object);
                // With `depends_on` or `sandbox` misspelt, it would run too early or too widely.
                object.deny_unknown();
                (key, brief, after.unwrap_or_default())
            })
        });
        let mut places = HashMap::new();
        for (place, (key, ..)) in tasks.iter().enumerate().filter(|_| is_sound) {
            if places.insert(&**key, place).is_some() {
                field.at(place).get("id").refuse(format!("is `{key}`, as another task's is"));
            }
        }
        let each = tasks.iter().enumerate().filter(|_| is_sound).map(|(place, (_, _, after))| {
            let find = |key: &String| {
                let unknown = || {
                    field
                        .at(place)
                        .get("depends_on")
                        .refuse(format!("names `{key}`, which is no task"))
                };
                places.get(&**key).copied().ok_or_else(unknown).ok()
            };
            after.iter().filter_map(find).collect()
        });
        let needs: Vec<BTreeSet<usize>> = each.collect();
        let order = in_order(&needs);
        let mut rank = vec![None; needs.len()];
        order.iter().enumerate().for_each(|(at, place)| rank[*place] = Some(at));
        if let Some(stuck) = rank.iter().position(Option::is_none) {
            field.at(stuck).get("depends_on").refuse("leads to tasks that depend on each other");
        }
        let ranked = order.into_iter().map(|place| {
            let (key, brief, _) = tasks[place].clone();
            (key, brief, needs[place].iter().filter_map(|it| rank[*it]).collect())
        });
        Self(ranked.collect())
    }
}

/// Models often number their tasks.
fn key(field: &Field) -> String {
    let number = field.value().filter(|it| it.is_u64()).map(ToString::to_string);
    let key = number.unwrap_or_else(|| field.trimmed(1..=60));
    if key.contains(['@', '/']) {
        field.refuse("may hold neither `@` nor `/`");
    }
    key
}

/// As listed, but each after those that it `needs`. Any in a cycle, or behind one, are left out.
fn in_order(needs: &[BTreeSet<usize>]) -> Vec<usize> {
    let (mut lacking, mut followers) =
        (Vec::from_iter(needs.iter().map(BTreeSet::len)), vec![Vec::new(); needs.len()]);
    for (place, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|it| followers[*it].push(place));
    }
    let (mut ready, mut order) =
        (BTreeSet::from_iter((0..needs.len()).filter(|it| lacking[*it] == 0)), Vec::new());
    while let Some(place) = ready.pop_first() {
        order.push(place);
        for follower in &followers[place] {
            lacking[*follower] -= 1;
            ready.extend((lacking[*follower] == 0).then_some(*follower));
        }
    }
    order
}
