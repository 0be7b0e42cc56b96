//! Teams: the part of the fleet that a key may be confined to.

use std::collections::BTreeSet;

use crate::{
    access::Actor,
    card::Card,
    gate::Circle,
    input::Field,
    refusal::Refusal,
    tools::ServerSpec,
    vault::{Auth, Holder},
};

/// The names under `[teams]` in `fleetbook.toml`.
pub type TeamNames = BTreeSet<String>;

const MAX_PER_KEY: usize = 100;

pub fn read_name(field: &Field) -> String {
    field.text(1..=200)
}

/// The teams of one key, sorted and without repeats.
pub fn read_names(field: &Field, name: impl Fn(&Field) -> String) -> Vec<String> {
    field.list(1..=MAX_PER_KEY, name).into_iter().collect::<TeamNames>().into_iter().collect()
}

/// A team that `fleetbook.toml` refers to, and so must declare.
pub fn read_declared(field: &Field, declared: &TeamNames) -> String {
    let (name, is_sound) = field.sound(read_name);
    if is_sound && !declared.contains(&name) {
        field.refuse(format!("names the unknown team `{name}`; declare it as `[teams.{name}]`"));
    }
    name
}

pub fn unknown(field: &str, team: &str) -> Refusal {
    let why = format!("names the unknown team `{team}`; a team is declared, or is on a card");
    Refusal::invalid(field, why)
}

/// Something that a card or a server can name.
#[derive(Clone, Copy)]
pub enum Named<'a> {
    Agent(&'a str),
    Server(&'a str),
    Credential(&'a str),
}

/// What the operator of a team may write: it hands out only what its teams have. What the fleet's
/// operator put there may stay.
pub struct Bounds<'a> {
    pub actor: Actor<'a>,
    /// What is missing has no team, so it is refused in the same words as what is hidden.
    pub team_of: &'a dyn Fn(Named) -> Option<String>,
}

impl Bounds<'_> {
    pub fn check_card(&self, old: Option<&Card>, new: &Card) -> Result<(), Refusal> {
        if self.actor.teams().is_none() {
            return Ok(());
        }
        let blank = Card::default();
        let old = old.unwrap_or(&blank);
        // Routes go by type, and a tier has delegates all over the fleet.
        for (field, is_same) in [("type", old.kind == new.kind), ("tier", old.tier == new.tier)] {
            if !is_same {
                return Err(Refusal::invalid(field, "is for the whole fleet's operator to set"));
            }
        }
        for tool in new.allowed_tools().iter().filter(|it| !old.allowed_tools().contains(it)) {
            self.check("allowedTools", Named::Server(tool.server()))?;
        }
        if old.delegates.is_some() && new.delegates.is_none() {
            return Err(Refusal::invalid(
                "delegates",
                "may be empty, but the default could reach past your teams",
            ));
        }
        let [watchers, added] =
            [old, new].map(|it| it.sla.as_ref().map_or(&[][..], |it| &it.critical_dependencies));
        for id in added.iter().filter(|it| !watchers.contains(it)) {
            self.check("sla.criticalDependencies", Named::Agent(id))?;
        }
        let known = old.delegates.as_deref().unwrap_or_default();
        for delegate in new.delegates.iter().flatten().filter(|it| !known.contains(it)) {
            match delegate.circle() {
                Circle::Team(team) if self.actor.covers(Some(team)) => {}
                Circle::Named(id) => self.check("delegates", Named::Agent(id))?,
                _ => {
                    return Err(Refusal::invalid(
                        "delegates",
                        format!("names `{delegate}`, which reaches past your teams"),
                    ));
                }
            }
        }
        if let Some(id) =
            new.org.reports_to.as_ref().filter(|it| Some(*it) != old.org.reports_to.as_ref())
        {
            self.check("org.reportsTo", Named::Agent(id))?;
        }
        if old.endpoints != new.endpoints || old.auth().ne(new.auth()) {
            self.check_auth("runtime.auth", new.auth())?;
        }
        Ok(())
    }

    pub fn check_server(&self, old: Option<&ServerSpec>, new: &ServerSpec) -> Result<(), Refusal> {
        let is_same = old.is_some_and(|old| (&old.url, &old.auth) == (&new.url, &new.auth));
        if is_same { Ok(()) } else { self.check_auth("auth", new.auth.iter()) }
    }

    pub fn check_auth<'a>(
        &self,
        field: &str,
        all: impl Iterator<Item = &'a Auth>,
    ) -> Result<(), Refusal> {
        let mut names = all.filter_map(|auth| auth.credential.as_deref());
        names.try_for_each(|name| self.check(field, Named::Credential(name)))
    }

    fn check(&self, field: &str, named: Named) -> Result<(), Refusal> {
        if self.actor.covers((self.team_of)(named).as_deref()) {
            return Ok(());
        }
        let (what, name) = match named {
            Named::Agent(name) => ("agent", name),
            Named::Server(name) => ("server", name),
            Named::Credential(name) => ("credential", name),
        };
        Err(Refusal::invalid(field, format!("names `{name}`, and your teams have no such {what}")))
    }
}
