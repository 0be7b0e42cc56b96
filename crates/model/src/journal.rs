//! The audit log: every verdict and administrative change, each entry chained to the one before.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::{
    access::Actor,
    authority::RiskTier,
    call::CallId,
    event::Event,
    gate::{Act, Ruling, Verdict},
    identity::{AgentId, CredentialId},
    mail::{Approval, Priority},
    money::Money,
    scrub,
    sieve::{Facet, Sought, Term},
    time::Timestamp,
};

/// The entry that retention writes. Its `subject` is the number of the last entry that it drops.
pub const PRUNED: &str = "audit.pruned";

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditEntry)]
pub struct Entry {
    pub number: i64,
    pub at: Timestamp,
    /// Such as `message.delivered`, `approval.refused`, `switch.set` or `key.revoked`.
    pub kind: String,
    /// The name of the key behind it, or `fleetbook` for the server's own work.
    pub actor: String,
    #[serde(flatten)]
    pub facts: Facts,
    /// The SHA-256 of the entry before, as that is stored and exported.
    pub previous: String,
}

/// Each kind of entry fills in the fields that apply to it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditFacts)]
pub struct Facts {
    /// The agent that acted, or that the entry is about.
    pub agent: Option<AgentId>,
    /// A message's id, a key's name, or what a switch stops.
    pub subject: Option<String>,
    pub detail: Option<String>,
    /// The fleet's revision when the verdict was given.
    pub revision: Option<i64>,
    pub to: Option<AgentId>,
    pub priority: Option<Priority>,
    pub act: Option<Act>,
    pub verdict: Option<Verdict>,
    pub route: Option<String>,
    pub recipients: Option<Vec<AgentId>>,
    pub human: Option<bool>,
    pub approval: Option<i64>,
    /// The call that the entry is about, or under whose grant the agent acted.
    pub call: Option<CallId>,
    /// For a call: the one under whose grant it was made.
    pub parent: Option<CallId>,
    /// Those whom the agent acted for: whose instance or sub-agent it is, and whose calls led here.
    pub chain: Option<Vec<AgentId>>,
    /// Who answers for the agent, if that is an instance or a sub-agent.
    pub owner: Option<AgentId>,
    /// For `spend.reported`, if it is known.
    pub cost_usd: Option<Money>,
    /// The credentials that were taken from the vault for it.
    pub credentials: Option<Vec<CredentialId>>,
    /// The teams whose keys may read the entry: those of what it is about, at the time.
    pub teams: Option<Vec<String>>,
    /// The start of the payload or of a refused request, with secrets taken out.
    pub excerpt: Option<String>,
}

/// The end of the chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub number: i64,
    #[serde(with = "hex")]
    pub digest: [u8; 32],
}

/// An entry as it is stored.
#[derive(Debug, Clone)]
pub struct Link {
    pub head: Head,
    pub text: String,
}

impl Link {
    pub fn at(&self) -> Option<Timestamp> {
        #[derive(Deserialize)]
        struct Stamped {
            at: Timestamp,
        }
        serde_json::from_str::<Stamped>(&self.text).ok().map(|it| it.at)
    }
}

impl Entry {
    /// Whether an entry of `kind` is of an act that was carried out.
    pub fn is_of_deed(kind: &str) -> bool {
        matches!(kind, "message.delivered" | "call.started" | "tool.called" | "http.sent")
    }

    pub fn after(head: Head, at: Timestamp, kind: String, actor: &str, facts: Facts) -> Self {
        let previous = hex::encode(head.digest);
        Self { number: head.number + 1, at, kind, actor: actor.to_owned(), facts, previous }
    }

    /// A key may have been put in any field, so all of its text is scrubbed.
    pub fn link(&self) -> Link {
        let text = scrub::json(self);
        Link { head: Head { number: self.number, digest: Sha256::digest(&text).into() }, text }
    }
}

impl Facts {
    pub fn of_event(event: &Event) -> Self {
        let (key, switch) = (event.key.as_ref(), event.switch.as_ref());
        let credential = event.credential.as_ref();
        let bound = key.and_then(|key| key.agent.as_ref()).map(|bound| &bound.id);
        let merged = event.board.as_ref().and_then(|change| change.merged.as_ref());
        Self {
            agent: event.agent.as_ref().map(|agent| &agent.id).or(bound).cloned(),
            subject: key
                .map(|key| key.name.clone())
                .or(switch.map(|it| it.key.to_string()))
                .or(credential.map(|it| it.name.clone()))
                .or(event.server.as_ref().map(ToString::to_string)),
            credentials: credential.map(|it| vec![it.id]),
            detail: (key
                .map(|key| format!("{} key {} with the role {}", key.kind, key.id, key.role)))
            .or(switch.and_then(|switch| switch.reason.clone()))
            .or(merged.map(|[from, into]| format!("`{from}` was merged into `{into}`")))
            .or(event.board.as_ref().map(|change| format!("in the name of `{}`", change.by))),
            revision: event.revision,
            teams: event.team().map(|team| vec![team.to_owned()]),
            ..Self::default()
        }
    }

    pub fn is_shown_to(&self, actor: Actor) -> bool {
        actor.covers(None) || self.teams.iter().flatten().any(|team| actor.covers(Some(team)))
    }

    pub fn of_approval(approval: &Approval) -> Self {
        let (agent, subject) = (Some(approval.agent.clone()), approval.message.id.clone());
        Self { agent, subject, approval: Some(approval.id), call: approval.call, ..Self::default() }
    }

    /// JSON pointers to the parts of the sender's card that bear on the verdict, and on its routing
    /// if that involved the sender's `manager`.
    pub fn card_fields(&self, manager: Option<&AgentId>) -> Vec<String> {
        let Some((act, verdict)) = self.act.as_ref().zip(self.verdict.as_ref()) else {
            return Vec::new();
        };
        let is_sent_up = matches!(verdict.ruling, Ruling::Escalate)
            || self
                .recipients
                .iter()
                .flatten()
                .any(|id| Some(id) == manager && Some(id) != self.to.as_ref());
        let consulted = [
            (act.amount_usd.is_some(), "/authority/maxAutonomousDollars"),
            (act.risk > RiskTier::Low, "/authority/maxRiskTier"),
            (!act.modifies.is_empty(), "/authority/canModify"),
            (verdict.flag.is_some(), "/capabilities"),
            (is_sent_up, "/org/reportsTo"),
        ];
        let objected = verdict.objections.iter().filter_map(|it| it.card_field.as_deref());
        let mut fields: Vec<String> = Vec::new();
        for field in objected.chain(consulted.into_iter().filter(|it| it.0).map(|it| it.1)) {
            if !fields.iter().any(|known| known == field) {
                fields.push(field.to_owned());
            }
        }
        fields
    }
}

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// A kind, or the part of one before its dot.
    pub kind: Option<String>,
    pub agent: Option<AgentId>,
    pub subject: Option<String>,
    pub actor: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub is_flagged: bool,
    pub credential: Option<CredentialId>,
}

impl Filter {
    pub fn matches(&self, entry: &Entry) -> bool {
        let Facts { agent, subject, verdict, .. } = &entry.facts;
        let family = entry.kind.split('.').next();
        self.kind.as_deref().is_none_or(|kind| kind == entry.kind || Some(kind) == family)
            && (self.agent.is_none() || self.agent == *agent)
            && (self.subject.is_none() || self.subject == *subject)
            && self.actor.as_ref().is_none_or(|actor| *actor == entry.actor)
            && self.since.is_none_or(|since| since <= entry.at)
            && self.until.is_none_or(|until| entry.at < until)
            && self
                .credential
                .is_none_or(|id| entry.facts.credentials.iter().flatten().any(|it| *it == id))
            && (!self.is_flagged || verdict.as_ref().is_some_and(|it| it.flag.is_some()))
    }

    /// What every match that `actor` may see has.
    pub fn sought(&self, actor: Actor) -> Sought {
        let credential = self.credential.map(|id| id.to_string());
        let named = [
            (Facet::Kind, self.kind.as_deref()),
            (Facet::Agent, self.agent.as_deref()),
            (Facet::Subject, self.subject.as_deref()),
            (Facet::Actor, self.actor.as_deref()),
            (Facet::Credential, credential.as_deref()),
            (Facet::Flag, self.is_flagged.then_some("")),
        ];
        let groups =
            named.into_iter().filter_map(|(facet, name)| Some(vec![Term::new(facet, name?)]));
        let teams =
            actor.teams().map(|all| all.iter().map(|it| Term::new(Facet::Team, it)).collect());
        Sought { groups: groups.chain(teams).collect(), since: self.since, until: self.until }
    }
}

/// What came of checking the chain.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditVerification)]
pub struct Verification {
    pub entries: i64,
    /// The number of the oldest entry that retention has kept.
    pub first: Option<i64>,
    pub last: i64,
    /// The digest of the last entry. Kept elsewhere, it shows later that the end was not rewritten.
    pub digest: String,
    /// The first thing that is wrong, if anything is.
    pub fault: Option<String>,
    #[serde(skip)]
    pruned_through: i64,
}

impl Verification {
    /// Takes the next entry, oldest first.
    pub fn check(&mut self, Link { head, text }: &Link) {
        let number = head.number;
        let entry = serde_json::from_str::<Entry>(text).ok().filter(|it| it.number == number);
        let fault = match entry.filter(|_| Sha256::digest(text) == head.digest) {
            None => Some(format!("entry {number} has been changed")),
            Some(_) if self.first.is_some() && number != self.last + 1 => {
                Some(format!("the entries between {} and {number} are missing", self.last))
            }
            Some(entry) if self.first.is_some() && entry.previous != self.digest => {
                Some(format!("entry {number} does not follow from entry {}", self.last))
            }
            Some(entry) => {
                let through = entry.facts.subject.filter(|_| entry.kind == PRUNED);
                let through = through.and_then(|number| number.parse().ok());
                self.pruned_through = through.unwrap_or(self.pruned_through);
                None
            }
        };
        self.fault = self.fault.take().or(fault);
        self.first.get_or_insert(number);
        (self.entries, self.last) = (self.entries + 1, number);
        self.digest = hex::encode(head.digest);
    }

    /// Checks that nothing is missing at the start but what retention dropped, nor at the end
    /// before the entry `known`, which is known to have been written.
    pub fn finish(mut self, known: i64) -> Self {
        let start = self.first.filter(|first| *first > self.pruned_through + 1);
        let start = start.map(|first| format!("entries before {first} are missing"));
        let end = (self.last < known).then(|| format!("entries after {} are missing", self.last));
        self.fault = self.fault.or(start).or(end);
        self
    }
}
