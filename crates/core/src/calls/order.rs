//! What a door asks of the call path.

use fleetbook_model::{
    call::{CallId, Door, Terms, Trace},
    mission::Assignment,
};
use fleetbook_wire::Prompt;

pub struct Order {
    /// An agent's id, UUID or slug, `capability:NAME` or `model:NAME`.
    pub to: String,
    pub prompt: Prompt,
    pub door: Door,
    pub terms: Terms,
    pub session: Option<String>,
    pub trace: Option<Trace>,
    /// Whether the call goes on with nobody waiting for it.
    pub is_detached: bool,
    pub replay_of: Option<CallId>,
    /// For a flow: whether its draft runs, and whether a stream also tells of its steps.
    pub is_draft: bool,
    pub wants_steps: bool,
    /// The step that asks a model. Only the engine sets it.
    pub step: Option<String>,
    /// The turn that it is. Only a dispatcher sets it.
    pub assignment: Option<Assignment>,
}

impl Order {
    pub fn new(to: impl Into<String>, prompt: Prompt, door: Door) -> Self {
        let (to, terms, session) =
            (to.into(), Terms::default(), prompt.context().map(str::to_owned));
        Self {
            to,
            prompt,
            door,
            terms,
            session,
            trace: None,
            is_detached: false,
            replay_of: None,
            is_draft: false,
            wants_steps: false,
            step: None,
            assignment: None,
        }
    }
}
