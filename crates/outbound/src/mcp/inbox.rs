//! Sorts the messages of a stream that many requests share.

use std::{collections::BTreeMap, sync::OnceLock};

use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::{
    message::{CANCELLED, Message, number},
    subscription::{self, ID_KEY},
};
use futures_util::{Stream, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::bounds;

/// How far a request may fall behind before it misses notifications.
const BACKLOG: usize = 256;

/// A message and its size in bytes.
pub type Received = (Message, usize);

pub struct Inbox {
    /// On a shared link, nobody can tell whose request a log line or a question belongs to.
    is_own: bool,
    state: Mutex<State>,
    end: OnceLock<Fault>,
}

#[derive(Default)]
struct State {
    readers: BTreeMap<u64, Reader>,
    /// Requests that came while nobody was reading, as one for the roots does after a handshake.
    early: Vec<Received>,
}

struct Reader {
    sender: mpsc::Sender<Received>,
    /// It waits for changes, not for a response.
    is_listener: bool,
    unread_bytes: usize,
}

/// Keeps a reader's place until it is dropped.
struct Place<'a> {
    inbox: &'a Inbox,
    id: u64,
    receiver: mpsc::Receiver<Received>,
}

impl Inbox {
    pub fn new(is_own: bool) -> Self {
        Self { is_own, state: Mutex::default(), end: OnceLock::new() }
    }

    pub fn is_closed(&self) -> bool {
        self.end.get().is_some()
    }

    /// Fails every request under way.
    pub fn close(&self, why: Fault) {
        let mut state = self.state.lock();
        let _ = self.end.set(why);
        *state = State::default();
    }

    /// What comes for the request `id`, from now on.
    pub fn read(
        &self,
        id: u64,
        is_listener: bool,
    ) -> impl Stream<Item = Result<Received, Fault>> + Send {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let mut state = self.state.lock();
        if !self.is_closed() {
            let mut reader = Reader { sender, is_listener, unread_bytes: 0 };
            state.early.drain(..).for_each(|early| drop(reader.offer(early)));
            state.readers.insert(id, reader);
        }
        stream::unfold(Place { inbox: self, id, receiver }, |mut place| async move {
            let Some(received) = place.receiver.recv().await else {
                return Some((Err(place.inbox.end.get()?.clone()), place));
            };
            if let Some(reader) = place.inbox.state.lock().readers.get_mut(&place.id) {
                reader.unread_bytes = reader.unread_bytes.saturating_sub(received.1);
            }
            Some((Ok(received), place))
        })
    }

    /// Gives the message back if it is nobody's. It never waits, so no reader holds up another.
    pub fn route(&self, message: Message, size: usize) -> Option<Message> {
        let State { readers, early } = &mut *self.state.lock();
        let named = match &message {
            Message::Response(id, _) => {
                let reader = readers.remove(&(*id)?)?;
                return reader.sender.try_send((message, size)).err().map(|it| it.into_inner().0);
            }
            Message::Request(_, request) if request.method == "ping" => return Some(message),
            Message::Request(..) => None,
            Message::Notification(it) if it.method == CANCELLED => it.params.get("requestId"),
            Message::Notification(it) => it.params.get("progressToken").or(it.meta(ID_KEY)),
        };
        if let Some(id) = named {
            return readers.get_mut(&number(id)?)?.offer((message, size));
        }
        if let Message::Notification(change) = &message
            && subscription::is_change(&change.method)
        {
            for listener in readers.values_mut().filter(|reader| reader.is_listener) {
                listener.offer((Message::Notification(change.clone()), size));
            }
            return None;
        }
        if !self.is_own {
            return Some(message);
        }
        match readers.iter_mut().max_by_key(|(id, reader)| (!reader.is_listener, **id)) {
            Some((_, newest)) => newest.offer((message, size)),
            None if matches!(message, Message::Request(..)) && early.len() < 4 => {
                early.push((message, size));
                None
            }
            None => Some(message),
        }
    }
}

impl Reader {
    /// Leaves room for the response.
    fn offer(&mut self, (message, size): Received) -> Option<Message> {
        if self.sender.capacity() <= 1 || self.unread_bytes > bounds::MESSAGE_MIB << 20 {
            return Some(message);
        }
        self.unread_bytes += size;
        self.sender.try_send((message, size)).err().map(|error| error.into_inner().0)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.inbox.state.lock().readers.remove(&self.id);
    }
}
