//! The risk table: what policy reads out of an act, whatever its sender declares.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{MAX_RULES, Pattern, Policy, arguments::is_ambiguous, one_or_more};
use crate::{
    authority::RiskTier,
    gate::Act,
    input::{Field, members},
    money::Money,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActRule {
    #[serde(rename = "match")]
    names: Vec<Pattern>,
    risk: RiskTier,
    /// JSON pointers into the payload. With any, the act must have an amount.
    amount: Vec<String>,
    /// JSON pointers to the name, or the list of names, of what the act changes.
    modifies: Vec<String>,
    /// An act by an agent whose card has none of these is flagged.
    capabilities: Vec<Pattern>,
}

impl ActRule {
    pub(super) fn read_list(field: &Field) -> Vec<Self> {
        let (rules, is_sound) = field.sound(|field| field.list(0..=MAX_RULES, Self::read));
        for (index, rule) in rules.iter().enumerate().filter(|_| is_sound) {
            let earlier = || rules[..index].iter().flat_map(|rule| &rule.names);
            for name in &rule.names {
                if let Some(first) = earlier().find(|first| first.covers(name)) {
                    let why = format!("can never match `{name}`: an earlier rule takes `{first}`");
                    field.at(index).get("match").refuse(why);
                }
            }
        }
        rules
    }

    fn read(field: &Field) -> Self {
        let pointers = |field: &Field| one_or_more(field, super::pointer);
        let mut table = field.object();
        let rule = Self {
            names: table.required("match", Pattern::read_some),
            risk: table.required("risk", RiskTier::read),
            amount: table.optional("amount", pointers).unwrap_or_default(),
            modifies: table.optional("modifies", pointers).unwrap_or_default(),
            capabilities: table.optional("capabilities", Pattern::read_list).unwrap_or_default(),
        };
        table.deny_unknown();
        rule
    }

    fn tighten(&self, act: &mut Act, payload: &Value) {
        let found = |pointers: &'_ [String]| -> Vec<(String, &Value)> {
            pointers.iter().filter_map(|it| Some((it.clone(), payload.pointer(it)?))).collect()
        };
        let is_short = |name: &&str| name.len() <= 1000;
        act.risk = act.risk.max(self.risk);
        let read = self.amount.iter().chain(&self.modifies);
        for pointer in read.filter(|it| is_ambiguous(payload, it)) {
            act.unreadable.push(format!("one spelling of `{pointer}`"));
        }
        for (pointer, value) in found(&self.amount) {
            match Money::of(value) {
                Some(amount) => act.amount_usd = act.amount_usd.max(Some(amount)),
                None => act.unreadable.push(format!("the amount at `{pointer}`")),
            }
        }
        if let (Some(first), None, []) = (self.amount.first(), act.amount_usd, &*act.unreadable) {
            act.unreadable.push(format!("an amount, in `amount_usd` or at `{first}`"));
        }
        for (pointer, value) in found(&self.modifies) {
            let names = members(value);
            let names: Option<Vec<_>> = names.iter().map(Value::as_str).collect();
            match names.filter(|all| all.len() <= Act::MAX_RESOURCES && all.iter().all(is_short)) {
                Some(names) => act.modifies.extend(names.into_iter().map(str::to_owned)),
                None => act.unreadable.push(format!("the resources at `{pointer}`")),
            }
        }
    }
}

impl Policy {
    /// The stricter of what a sender `declared` and what the table reads in `payload`.
    pub fn classify(&self, declared: &Act, payload: &Value) -> Act {
        let mut act = declared.clone();
        self.rules_for(declared).for_each(|rule| rule.tighten(&mut act, payload));
        act.risk_declared = Some(declared.risk).filter(|it| *it < act.risk);
        act.modifies.sort_unstable();
        act.modifies.dedup();
        act
    }

    /// The risk that the table gives `act`, if it has a rule for it.
    pub(crate) fn risk_of(&self, act: &Act) -> Option<RiskTier> {
        self.rules_for(act).map(|rule| rule.risk).max()
    }

    /// What the table reads in the payload of `act`, and where.
    pub(crate) fn pointers_of(&self, act: &Act) -> impl Iterator<Item = (&'static str, &String)> {
        self.rules_for(act).flat_map(|rule| {
            let amounts = rule.amount.iter().map(|it| ("the amount", it));
            amounts.chain(rule.modifies.iter().map(|it| ("what it modifies", it)))
        })
    }

    /// Whether both look at the same parts of the payload of `act`, in the same way.
    pub(crate) fn reads_like(&self, other: &Self, act: &Act) -> bool {
        let tool = act.uses.as_ref().and(act.names.first());
        self.pointers_of(act).eq(other.pointers_of(act))
            && tool.is_none_or(|name| self.argument_rules(name).eq(other.argument_rules(name)))
    }

    /// For each pattern in the table, a name that it matches.
    pub(crate) fn act_patterns(&self) -> impl Iterator<Item = String> {
        self.acts().flat_map(|rule| &rule.names).map(Pattern::to_string)
    }

    /// Whether classifying `declared` needs its payload, which may be costly to parse.
    pub fn reads_payload(&self, declared: &Act) -> bool {
        self.pointers_of(declared).next().is_some()
    }

    /// Says how `act` falls outside the `declared` capabilities, if it does.
    pub(crate) fn oddity(&self, act: &Act, declared: &[String]) -> Option<String> {
        let has = |needed: &Pattern| declared.iter().any(|name| needed.matches(name));
        let mut needs = self.rules_for(act).map(|rule| &rule.capabilities);
        let unmet = needs.find(|any| !any.is_empty() && !any.iter().any(has))?;
        let names: Vec<_> = unmet.iter().map(|name| format!("`{name}`")).collect();
        Some(format!("the card does not declare the capability {}", names.join(" or ")))
    }

    /// For each of the act's names, the first rule that matches it.
    fn rules_for(&self, act: &Act) -> impl Iterator<Item = &ActRule> {
        act.names.iter().filter_map(|name| {
            self.acts().find(|rule| rule.names.iter().any(|pattern| pattern.matches(name)))
        })
    }
}
