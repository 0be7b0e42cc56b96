//! An agent: its card, its profile and its presence, and how reports change it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    board::import::BoardAgent,
    card::{Card, CardSource, HeldCard},
    flow::FlowLink,
    identity::{AgentId, AgentNumber, AgentUuid, InstanceId, KeyId, Slug},
    presence::{Activity, Presence, PresenceState, Signal, Standing},
    profile::Profile,
    refusal::Refusal,
    report::{Enrolment, Heartbeat, Registration},
    time::Timestamp,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub number: AgentNumber,
    pub id: AgentId,
    pub uuid: AgentUuid,
    pub slug: Slug,
    /// Whether an operator handed it its slug, which then outranks another agent's id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_heir: bool,
    /// Stored apart, so that a heartbeat does not rewrite it.
    #[serde(skip)]
    pub card: Option<Arc<HeldCard>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card_changed_at: Option<Timestamp>,
    /// Whether the key that comes with the card has been handed out.
    pub card_key_collected: bool,
    pub origin: Option<Origin>,
    pub profile: Option<Box<Profile>>,
    pub instance: Option<Instance>,
    pub presence: Presence,
    /// Whether it has undertaken to report, so that its silence ends its claims. An agent that is
    /// known only by its writes has not.
    #[serde(default)]
    pub holds_lease: bool,
    pub activity: Activity,
    pub standing: Standing,
    pub archived_at: Option<Timestamp>,
    /// The agent that has this one's history, and that its writes to the board count for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<AgentId>,
    pub created_at: Timestamp,
    /// As of the last change. Heartbeats that change nothing are kept apart.
    pub last_seen_at: Option<Timestamp>,
}

/// How an agent that Fleetbook named came to be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Runs beside the agent `of`, under its card.
    Instance { of: AgentId },
    /// A sub-agent. `by` is `None` if an operator spawned it for nobody.
    Spawn { by: Option<AgentId>, expires_at: Timestamp },
}

/// The run of a program that holds an id.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    pub id: InstanceId,
    /// The key that the program was given; `None` for a guest.
    pub key: Option<KeyId>,
}

impl Agent {
    /// How many agents a fleet may have.
    pub const MAX_COUNT: usize = 1_000_000;
    /// How many instances of one agent may run side by side.
    pub const MAX_INSTANCES: usize = 1000;
    /// How long a chain of instances of instances may be.
    pub const MAX_INSTANCE_DEPTH: usize = 3;

    pub fn new(
        number: AgentNumber,
        id: AgentId,
        uuid: AgentUuid,
        slug: Slug,
        at: Timestamp,
    ) -> Self {
        Self {
            number,
            id,
            uuid,
            slug,
            is_heir: false,
            card: None,
            card_changed_at: None,
            card_key_collected: false,
            origin: None,
            profile: None,
            instance: None,
            presence: Presence::unseen(at),
            holds_lease: false,
            merged_into: None,
            activity: Activity::Online,
            standing: Standing::Active,
            archived_at: None,
            created_at: at,
            last_seen_at: None,
        }
    }

    /// An agent in the library, as filters and search see it. It is on no roster.
    pub fn dormant(card: &Arc<HeldCard>) -> Self {
        let (id, uuid) = (card.card.id.clone(), AgentUuid(uuid::Uuid::nil()));
        let slug = Slug::choose(&id, |_| false);
        let agent = Self::new(AgentNumber::default(), id, uuid, slug, Timestamp::from_millis(0));
        Self { card: Some(Arc::clone(card)), ..agent }
    }

    pub fn card(&self) -> Option<&Card> {
        self.card.as_ref().map(|held| &*held.card)
    }

    /// The card, if an operator wrote it for this very agent.
    pub fn declared_card(&self) -> Option<&HeldCard> {
        self.card.as_deref().filter(|held| held.is_declared())
    }

    pub fn flow(&self) -> Option<&FlowLink> {
        self.declared_card()?.flow.as_deref()
    }

    /// Whether both have the very same card, or none. It reads neither.
    pub fn has_card_of(&self, other: &Self) -> bool {
        self.card.as_ref().map(Arc::as_ptr) == other.card.as_ref().map(Arc::as_ptr)
    }

    /// The page where its flow is drawn.
    pub fn canvas(&self) -> Option<String> {
        self.flow().map(|_| format!("/canvas/{}", self.uuid))
    }

    /// Whether it has an endpoint, a published flow or instructions.
    pub fn is_callable(&self) -> bool {
        self.card.as_deref().is_some_and(|held| match &held.flow {
            Some(link) => link.published.is_some(),
            None => held.card.endpoint().is_some() || held.is_built_in(),
        })
    }

    pub fn is_of_tier_a(&self) -> bool {
        self.card().is_some_and(Card::is_of_tier_a)
    }

    /// An instance may outlive its parent, whose id another agent may then take. A true parent is the older.
    pub fn is_child_of(&self, parent: &Self) -> bool {
        self.parent() == Some(&parent.id) && parent.number < self.number
    }

    /// The name that it has taken over, by which callers' cards and policy know it.
    pub fn inherited_name(&self) -> Option<&str> {
        Some(&*self.slug).filter(|slug| self.is_heir && *slug != &*self.id)
    }

    /// The card that a numbered instance of this agent runs under.
    pub fn instance_card(&self) -> Option<HeldCard> {
        let held = self.card.as_deref()?;
        Some(HeldCard { source: CardSource::Instance, file: None, ..held.clone() })
    }

    pub fn is_key_waiting(&self) -> bool {
        self.declared_card().is_some() && !self.card_key_collected && self.flow().is_none()
    }

    /// The agent that this one is an instance or a sub-agent of.
    pub fn parent(&self) -> Option<&AgentId> {
        match self.origin.as_ref()? {
            Origin::Instance { of } => Some(of),
            Origin::Spawn { by, .. } => by.as_ref(),
        }
    }

    pub fn is_sub_agent(&self) -> bool {
        matches!(self.origin, Some(Origin::Spawn { .. }))
    }

    pub fn is_numbered_instance(&self) -> bool {
        matches!(self.origin, Some(Origin::Instance { .. }))
    }

    pub fn has_manifest(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.manifest.is_some())
    }

    /// A registration with any key but the running instance's own replaces that instance.
    pub fn register(&mut self, registration: &Registration, key: Option<KeyId>, at: Timestamp) {
        self.heard(Signal::Registered, at).register(registration);
        self.activity = Activity::Online;
        self.instance = self.instance.filter(|instance| instance.key == key);
    }

    /// A new run of the agent's program takes the id. It has no task yet.
    pub fn start(&mut self, instance: Instance, at: Timestamp) {
        let profile = self.heard(Signal::Registered, at);
        (profile.task_id, profile.task_title) = (None, None);
        self.activity = Activity::Online;
        self.instance = Some(instance);
    }

    /// The agent after `heartbeat`, or `None` if only its last-seen time would change.
    pub fn after(&self, heartbeat: &Heartbeat, at: Timestamp) -> Result<Option<Self>, Refusal> {
        if self.card.is_none() && self.profile.is_none() {
            return Err(Refusal::NotRegistered(self.id.clone()));
        }
        if let Some(instance) = heartbeat.instance {
            self.check_instance(instance)?;
        }
        let profile = self.profile.as_deref().unwrap_or(&Profile::empty(at)).after(heartbeat)?;
        let activity = heartbeat.activity.unwrap_or(self.activity);
        let presence = self.presence.after(Signal::Heartbeat, at);
        if profile.is_none()
            && self.holds_lease
            && (activity, presence, None) == (self.activity, self.presence, self.archived_at)
        {
            return Ok(None);
        }
        let mut agent = Self { activity, ..self.clone() };
        agent.profile = profile.map(Box::new).or(agent.profile);
        agent.heard(Signal::Heartbeat, at);
        Ok(Some(agent))
    }

    /// Whether this agent timed out, and `next` differs from it only in being back.
    pub fn only_returns_in(&self, next: &Self) -> bool {
        self.presence.reason == Signal::TimedOut
            && (&self.profile, self.activity, self.archived_at)
                == (&next.profile, next.activity, next.archived_at)
    }

    pub fn check_instance(&self, instance: InstanceId) -> Result<(), Refusal> {
        if self.instance.map(|held| held.id) != Some(instance) {
            return Err(Refusal::InstanceReplaced(self.id.clone()));
        }
        Ok(())
    }

    /// The agent's program has ended, and said so.
    pub fn exit(&mut self, at: Timestamp) {
        self.signal(Signal::Exited, at);
        self.instance = None;
    }

    /// An agent with a declared card outlives its registration: only the profile goes.
    pub fn deregister(&mut self, at: Timestamp) {
        self.signal(Signal::Deregistered, at);
        (self.profile, self.instance, self.activity) = (None, None, Activity::Online);
    }

    /// Puts a card in force, or takes it away. An agent that is left with no card and is not
    /// running is archived, which keeps its history. A flow is alive for as long as it exists.
    pub fn set_card(&mut self, card: Option<HeldCard>, at: Timestamp) {
        let was_flow = self.flow().is_some();
        (self.card, self.card_changed_at) = (card.map(Arc::new), Some(at));
        match (was_flow, self.flow().is_some()) {
            (false, true) => {
                self.presence =
                    Presence { state: PresenceState::Alive, reason: Signal::BuiltIn, since: at };
            }
            (true, false) => self.signal(Signal::Exited, at),
            _ => {}
        }
        self.merged_into.take_if(|_| self.card.is_some());
        self.archived_at = (self.card.is_none() && !self.presence.is_live()).then_some(at);
    }

    /// The agent after a write to the board, or `None` if only its last-seen time would change.
    pub fn after_write(&self, at: Timestamp) -> Option<Self> {
        (self.presence.state != PresenceState::Alive || self.archived_at.is_some()).then(|| {
            let mut agent = self.clone();
            agent.heard(Signal::Wrote, at);
            agent
        })
    }

    pub fn enrol(&mut self, enrolment: &Enrolment, at: Timestamp) {
        self.heard(Signal::Wrote, at).enrol(enrolment);
    }

    /// This agent as another board knew it.
    pub fn import(&mut self, imported: &BoardAgent, now: Timestamp) {
        self.profile
            .get_or_insert_with(|| Profile::empty(imported.first_seen_at).into())
            .enrol(&imported.profile);
        if self.presence.state == PresenceState::Unseen {
            self.presence =
                Presence { state: PresenceState::Lapsed, reason: Signal::Imported, since: now };
        }
        self.created_at = self.created_at.min(imported.first_seen_at);
        (self.last_seen_at, self.archived_at) = (Some(imported.last_seen_at), imported.archived_at);
    }

    /// Whether another registry, which last heard this agent at `theirs`, knows something that we
    /// do not. It had its own clock, so nothing is news about an agent that we hear now.
    pub fn is_behind(&self, ours: Option<Timestamp>, theirs: Timestamp) -> bool {
        self.presence.state != PresenceState::Alive && ours < Some(theirs)
    }

    pub fn signal(&mut self, signal: Signal, at: Timestamp) {
        if self.flow().is_none() {
            self.presence = self.presence.after(signal, at);
        }
        let undertakes =
            matches!(signal, Signal::Registered | Signal::Heartbeat | Signal::ProbePassed);
        self.holds_lease = undertakes || (self.holds_lease && self.presence.is_live());
    }

    fn heard(&mut self, signal: Signal, at: Timestamp) -> &mut Profile {
        self.signal(signal, at);
        self.last_seen_at = Some(at);
        (self.archived_at, self.merged_into) = (None, None);
        self.profile.get_or_insert_with(|| Profile::empty(at).into())
    }
}
