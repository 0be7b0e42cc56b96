//! Everything that reads are answered from.

use std::sync::{Arc, LazyLock};

use fleetbook_model::{
    board::Board, event::EventCursor, gate::Switches, journal::Head, notes::Notes,
    settings::Settings,
};
use fleetbook_store::tables::Revision;

use crate::{
    access::Keyring, broker::Post, calls::Calls, library::Library, roster::Roster, tools::Servers,
    vault::Vault,
};

/// The fleet as of one event. Its collections are persistent, so a copy costs next to nothing,
/// and a change to one copy leaves the others alone.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub cursor: EventCursor,
    pub roster: Roster,
    pub library: Library,
    pub board: Board,
    pub notes: Notes,
    pub keys: Keyring,
    pub journal: Head,
    pub post: Post,
    pub switches: Switches,
    pub calls: Calls,
    pub vault: Vault,
    pub servers: Servers,
    /// `None` until a fleet folder has been loaded.
    pub revision: Option<Arc<Revision>>,
    pub spawn_position: usize,
}

impl State {
    pub fn settings(&self) -> &Settings {
        static DEFAULTS: LazyLock<Settings> = LazyLock::new(Settings::default);
        self.revision.as_ref().map_or(&DEFAULTS, |revision| &revision.settings)
    }
}
