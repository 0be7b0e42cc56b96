//! What the gate answers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

words! {
    /// From the mildest to the strictest. After `escalate` a manager may approve, and after
    /// `ask_human` only a person.
    #[derive(Default)]
    Ruling { #[default] Allow = "allow", Escalate = "escalate", AskHuman = "ask_human", Deny = "deny" }
}

words! {
    /// The gate's checks, in the order in which they are made.
    Check {
        Stop = "stop_switches",
        HardBlock = "hard_blocks",
        Prohibition = "prohibitions",
        Human = "needs_human",
        Ceiling = "ceilings",
        Budget = "budgets",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub ruling: Ruling,
    /// With the ruling `allow`, these are what an approval lifted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<Objection>,
    /// How the act falls outside the agent's declared capabilities. It stops nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Objection {
    pub check: Check,
    pub detail: String,
    /// A JSON pointer to the part of the agent's card that is responsible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card_field: Option<String>,
    /// Whether the budget of the act's mission raises it.
    #[serde(skip)]
    is_of_mission: bool,
}

/// What one check found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = CheckResult)]
pub struct Finding {
    pub check: Check,
    /// What this check alone rules.
    pub ruling: Ruling,
    pub details: Vec<String>,
}

impl Check {
    fn ruling(self) -> Ruling {
        match self {
            Self::Stop | Self::HardBlock | Self::Prohibition | Self::Budget => Ruling::Deny,
            Self::Human => Ruling::AskHuman,
            Self::Ceiling => Ruling::Escalate,
        }
    }
}

impl Verdict {
    pub(crate) fn object(&mut self, check: Check, detail: String, card_field: Option<String>) {
        self.ruling = self.ruling.max(check.ruling());
        self.objections.push(Objection { check, detail, card_field, is_of_mission: false });
    }

    pub(super) fn object_for_mission(&mut self, detail: String) {
        self.object(Check::Budget, detail, None);
        self.objections.last_mut().into_iter().for_each(|it| it.is_of_mission = true);
    }

    /// Whether nothing but its mission's budget stands in the act's way.
    pub fn is_mission_short(&self) -> bool {
        matches!(&*self.objections, [only] if only.is_of_mission)
    }

    /// Puts down to the grant each objection that the card `alone` does not raise.
    pub(super) fn blame_grant(&mut self, alone: &Self) {
        for objection in self.objections.iter_mut().filter(|it| !alone.objections.contains(it)) {
            objection.detail.push_str(" under this call's grant");
            objection.card_field = None;
        }
    }

    pub fn has(&self, check: Check) -> bool {
        self.objections.iter().any(|objection| objection.check == check)
    }

    pub fn findings(&self) -> Vec<Finding> {
        let finding = |&check: &Check| {
            let own = self.objections.iter().filter(|objection| objection.check == check);
            let details: Vec<_> = own.map(|objection| objection.detail.clone()).collect();
            let ruling = if details.is_empty() { Ruling::Allow } else { check.ruling() };
            Finding { check, ruling, details }
        };
        <Check as crate::Word>::ALL.iter().map(finding).collect()
    }

    /// The objections that stand in the way, in a sentence.
    pub fn cause(&self) -> String {
        let is_denied = self.ruling == Ruling::Deny;
        let weighty = |it: &&Objection| !is_denied || it.check.ruling() == Ruling::Deny;
        let details: Vec<_> =
            self.objections.iter().filter(weighty).map(|it| &*it.detail).collect();
        details.join("; ")
    }
}
