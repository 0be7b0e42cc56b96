//! How much a server may cost us.

use std::sync::{Arc, LazyLock};

use fleetbook_model::call::Fault;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Address;

pub const MESSAGE_MIB: usize = 16;
/// Of all that comes back for one request, and of all the pages of a list.
pub const STREAM_MIB: usize = 64;
pub const PAGES: usize = 1000;
pub const TOOLS: usize = 10_000;
/// How often one request may come back for more input, and how many inputs it may await at once.
pub const INPUTS: usize = 32;

pub static CHILDREN: LazyLock<Places> =
    LazyLock::new(|| Places::new(256, "running programs of stdio servers"));

pub fn requests() -> Places {
    Places::new(4096, "requests under way to one server")
}

pub fn lanes(address: &Address) -> Places {
    match address {
        Address::Stdio { .. } => Places::new(32, "clients with a copy of one stdio server"),
        _ => Places::new(1024, "clients with a session on one server"),
    }
}

pub fn exceeded(what: &str, limit: usize, unit: &str) -> Fault {
    Fault::Garbled(format!("{what} is over the limit of {limit} {unit}"))
}

pub fn long_message() -> Fault {
    exceeded("a message", MESSAGE_MIB, "MiB")
}

pub struct Places {
    free: Arc<Semaphore>,
    limit: usize,
    what: &'static str,
}

impl Places {
    fn new(limit: usize, what: &'static str) -> Self {
        Self { free: Arc::new(Semaphore::new(limit)), limit, what }
    }

    pub fn take(&self) -> Result<OwnedSemaphorePermit, Fault> {
        Arc::clone(&self.free).try_acquire_owned().map_err(|_| {
            Fault::Full(format!("the limit of {} {} is reached", self.limit, self.what))
        })
    }
}
