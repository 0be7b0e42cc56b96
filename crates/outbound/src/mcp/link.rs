//! A way to a server, whatever the transport.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::{message::Message, subscription::TOOLS_CHANGED};
use serde_json::Value;
use tokio::{
    runtime::Handle,
    sync::{Semaphore, mpsc},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{Address, Response, Server, caller, http::Endpoint, inbox::Inbox, sse, stdio};

const ASIDE_PATIENCE: Duration = Duration::from_secs(5);
const MAX_ASIDES: usize = 256;

pub struct Link {
    pub server: Arc<Server>,
    pub way: Way,
    pub inbox: Inbox,
    /// Requests under way may finish, but the next one gets a new link.
    pub is_retired: AtomicBool,
    pub closed: CancellationToken,
    asides: Arc<Semaphore>,
}

pub enum Way {
    Http(Endpoint),
    /// Where to post. All that comes back is on one stream.
    Sse(Endpoint),
    /// Lines for the child.
    Stdio(mpsc::Sender<Bytes>),
}

/// A link's parts, until its transport has found the way.
pub struct Plan<'a> {
    pub server: &'a Arc<Server>,
    is_own: bool,
    closed: CancellationToken,
}

impl Plan<'_> {
    pub fn by(self, way: Way) -> Arc<Link> {
        Arc::new(Link {
            server: Arc::clone(self.server),
            way,
            inbox: Inbox::new(self.is_own),
            is_retired: AtomicBool::new(false),
            closed: self.closed,
            asides: Arc::new(Semaphore::new(MAX_ASIDES)),
        })
    }
}

impl Link {
    /// `is_own` if one client alone will use it.
    pub async fn open(
        server: &Arc<Server>,
        is_own: bool,
        closed: CancellationToken,
    ) -> Result<Arc<Self>, Fault> {
        let plan = Plan { server, is_own, closed };
        match &server.address {
            Address::Http { url, headers } => Ok(plan.by(Way::Http(Endpoint::new(url, headers)?))),
            Address::Sse { url, headers } => sse::open(plan, url, headers).await,
            Address::Stdio { command, args, env, cwd } => {
                stdio::open(plan, command, args, env, cwd.as_deref())
            }
        }
    }

    /// Runs `work` for as long as the link is open.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(work));
    }

    /// Sends a message to which nothing comes back, unless through the inbox.
    pub async fn send(&self, message: Bytes) -> Result<(), Fault> {
        match &self.way {
            Way::Http(endpoint) | Way::Sse(endpoint) => endpoint.deliver(self, message).await,
            Way::Stdio(lines) => {
                let sent = lines.send(message).await;
                sent.map_err(|_| Fault::Garbled("its program no longer reads".into()))
            }
        }
    }

    /// Sends a message without waiting, or drops it if the server is not taking them.
    pub fn send_aside(self: &Arc<Self>, message: Bytes) {
        let place = Arc::clone(&self.asides).try_acquire_owned();
        if let (Ok(place), Ok(runtime)) = (place, Handle::try_current()) {
            let link = Arc::clone(self);
            runtime.spawn(async move {
                drop((timeout(ASIDE_PATIENCE, link.send(message)).await, place));
            });
        }
    }

    /// Answers a request of the server's.
    pub fn answer(self: &Arc<Self>, id: &Value, response: Response) {
        self.send_aside(response.write(id).into());
    }

    /// Takes a message that came on no request's own stream.
    pub fn receive(self: &Arc<Self>, message: Message, size: usize) {
        if matches!(&message, Message::Notification(it) if it.method == TOOLS_CHANGED) {
            self.server.has_list_changed.store(true, Relaxed);
        }
        if let Some(Message::Request(id, request)) = self.inbox.route(message, size) {
            self.answer(&id, caller::unaided(&request.method));
        }
    }
}
