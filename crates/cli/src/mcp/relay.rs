//! Posts each line as it is, many at a time, and writes each message that comes back as a line.

use std::{collections::HashMap, fmt::Display, time::Duration};

use fleetbook_server::mcp::{
    Batch,
    rpc::{self, Code, Id, Message, Rejection, RpcError},
};
use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};
use tokio::time::timeout;

use super::{
    door::Door,
    stdio::{self, Input, Output},
};

const MAX_UNDER_WAY: usize = 256;
/// How long the requests under way may take once the input has ended.
const LAST_PATIENCE: Duration = Duration::from_secs(5);

pub struct Relay {
    pub door: Door,
    output: Output,
}

impl Relay {
    pub fn new(door: Door) -> Self {
        Self { door, output: Output::open() }
    }

    /// Relays `first` and then the input, until either stream is closed.
    pub async fn serve(&self, first: Option<Vec<u8>>, input: Input) {
        tokio::select! {
            () = self.relay(first, input) => {}
            () = self.door.listen(&self.output) => {}
        }
    }

    async fn relay(&self, mut first: Option<Vec<u8>>, mut input: Input) {
        let mut under_way = FuturesUnordered::new();
        let mut aborts = HashMap::<Id, AbortHandle>::new();
        loop {
            let next = async { if first.is_some() { first.take() } else { input.next().await } };
            let line = tokio::select! {
                biased;
                () = self.output.closed() => return,
                Some(ended) = under_way.next() => {
                    if let Some(id) = ended {
                        aborts.remove(&id);
                    }
                    continue;
                }
                line = next => line,
            };
            let Some(line) = line else { break };
            let message = read(&line);
            let (id, cancelled) = match &message {
                Ok(Message::Request(id, _)) => (Some(id.clone()), None),
                Ok(Message::Notification(notification)) => (None, rpc::cancelled(notification)),
                _ => (None, None),
            };
            if let Some(abort) = cancelled.and_then(|id| aborts.remove(&id)) {
                // Hanging up is what cancels a request over HTTP. Only the server can reach one in a batch.
                abort.abort();
            } else if under_way.len() < MAX_UNDER_WAY {
                let (work, abort) = abortable(self.exchange(line, message));
                aborts.extend(id.clone().map(|id| (id, abort)));
                under_way.push(work.map(|outcome| outcome.ok().and(id)));
            } else {
                let cause = format!("{MAX_UNDER_WAY} requests are already under way");
                self.refuse(&line, &cause).await;
            }
        }
        let _ = timeout(LAST_PATIENCE, under_way.count()).await;
    }

    /// Answers a line without the server.
    pub async fn refuse(&self, line: &[u8], cause: &impl Display) {
        let refusal = |line: &[u8]| match read(line) {
            Ok(Message::Request(id, _)) => Some(failure(&id, cause)),
            Ok(_) => None,
            Err(Rejection(id, error)) => Some(error.reply(id.as_ref()).into()),
        };
        let reply = match Batch::read(line) {
            Some(batch) => batch.responses(refusal),
            None => refusal(line),
        };
        if let Some(reply) = reply {
            self.output.write(reply).await;
        }
    }

    async fn exchange(&self, line: Vec<u8>, message: Result<Message, Rejection>) {
        let (door, output) = (&self.door, &self.output);
        let reply = match message {
            Ok(Message::Request(id, request)) => {
                match door.post(line, Some(&request), output).await {
                    Ok(Some(reply)) => reply,
                    Ok(None) => failure(&id, &"the server ended its reply before the response"),
                    Err(error) => failure(&id, &error),
                }
            }
            // These get no response, not even an error.
            Ok(Message::Notification(it)) => return drop(door.post(line, Some(&it), output).await),
            Ok(Message::Response(..)) => return drop(door.post(line, None, output).await),
            Err(_) if Batch::read(&line).is_some() => {
                match door.post(line.clone(), None, output).await {
                    Ok(Some(reply)) => reply,
                    Ok(None) => return,
                    Err(error) => return self.refuse(&line, &error).await,
                }
            }
            Err(Rejection(id, error)) => error.reply(id.as_ref()).into(),
        };
        output.write(reply).await;
    }
}

fn read(line: &[u8]) -> Result<Message, Rejection> {
    if stdio::is_cut(line) {
        let message = format!("The line is longer than the limit of {} MiB.", stdio::MAX_LINE_MIB);
        return Err(Rejection(None, RpcError::new(Code::InvalidRequest, message)));
    }
    Message::read(line)
}

fn failure(id: &Id, cause: &impl Display) -> Vec<u8> {
    RpcError::new(Code::Internal, format!("Fleetbook: {cause}")).reply(Some(id)).into()
}
