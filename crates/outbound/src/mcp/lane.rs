//! Which connection a request takes, and the opening of one when there is none.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use fleetbook_model::call::Fault;
use futures_util::{
    FutureExt,
    future::{BoxFuture, WeakShared},
};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Address, Client, Invocation, Server, Upstream, connection::Connection};

type Opening = BoxFuture<'static, Result<Arc<Connection>, Fault>>;

/// One client's own session or child, on a server that keeps state. It is opened when it is first
/// needed, with that request's capabilities, and ends when its last clone is dropped.
#[derive(Default, Clone)]
pub struct Lane(Arc<Slot>);

#[derive(Default)]
pub struct Slot {
    current: ArcSwapOption<Connection>,
    /// All who wait share one attempt and its outcome.
    opening: Mutex<Option<WeakShared<Opening>>>,
}

impl Lane {
    /// Whether it holds a session or a child.
    pub fn is_open(&self) -> bool {
        self.0.current.load().is_some()
    }

    pub fn tell_roots_changed(&self) {
        if let Some(open) = self.0.current.load().as_ref().filter(|it| it.link.server.allows_roots)
        {
            let notification = Invocation::new("notifications/roots/list_changed", Value::Null);
            open.link.send_aside(notification.write(None).into());
        }
    }
}

impl Upstream {
    pub(super) async fn connection(
        &self,
        client: Option<&Client>,
    ) -> Result<Arc<Connection>, Fault> {
        let own = client.and_then(|client| Some((client, &client.lane.as_ref()?.0)));
        if let Some(open) = own.and_then(|(_, slot)| slot.usable(&self.server)) {
            return Ok(open);
        }
        let shared = match self.shared.usable(&self.server) {
            Some(open) => open,
            None => self.shared.open(&self.server, None).await?,
        };
        match own {
            Some((client, slot)) if shared.is_stateful() => {
                slot.open(&self.server, Some(client)).await
            }
            _ => Ok(shared),
        }
    }
}

impl Slot {
    fn usable(&self, server: &Arc<Server>) -> Option<Arc<Connection>> {
        // A lane outlives an `Upstream` whose settings have changed.
        self.current.load_full().filter(|it| Arc::ptr_eq(&it.link.server, server) && it.is_usable())
    }

    async fn open(
        self: &Arc<Self>,
        server: &Arc<Server>,
        owner: Option<&Client>,
    ) -> Result<Arc<Connection>, Fault> {
        let attempt = {
            let mut opening = self.opening.lock();
            if let Some(open) = self.usable(server) {
                return Ok(open);
            }
            let under_way = opening.as_ref().and_then(WeakShared::upgrade);
            under_way.filter(|attempt| attempt.peek().is_none()).unwrap_or_else(|| {
                let attempt = self.attempt(server, owner).shared();
                *opening = attempt.downgrade();
                // A program may take longer to start than any one request will wait.
                if matches!(server.address, Address::Stdio { .. }) {
                    tokio::spawn(attempt.clone());
                }
                attempt
            })
        };
        let connection = attempt.await?;
        match Arc::ptr_eq(&connection.link.server, server) {
            true => Ok(connection),
            false => Err(Fault::Unreachable("its settings have just changed".into())),
        }
    }

    fn attempt(self: &Arc<Self>, server: &Arc<Server>, owner: Option<&Client>) -> Opening {
        let (slot, server) = (Arc::clone(self), Arc::clone(server));
        let capabilities = owner.map(|client| client.capabilities.clone());
        slot.current.store(None);
        Box::pin(async move {
            let connection = Arc::new(Connection::open(&server, capabilities).await?);
            slot.current.store(Some(Arc::clone(&connection)));
            Ok(connection)
        })
    }
}
