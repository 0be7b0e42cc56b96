//! Batches, which only 2025-03-26 has. Each message is served as if it had been posted alone, so it
//! meets every check, and the responses go back in one array.

use axum::{
    body::{self, Bytes},
    http::{HeaderMap, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use fleetbook_wire::mcp::{message, revision::BATCHING};
use futures_util::future::join_all;

use super::{
    headers,
    rpc::{self, Code, Message, RpcError},
};
use crate::request;

pub(super) const MAX_MESSAGES: usize = 64;

pub struct Batch(Vec<Bytes>);

impl Batch {
    /// Any other array is left for [`Message::read`] to refuse.
    pub fn read(body: &[u8]) -> Option<Self> {
        let members = message::members(body).filter(|it| (1..=MAX_MESSAGES).contains(&it.len()))?;
        let opens = |member: &&[u8]| matches!(Message::read(member), Ok(Message::Request(_, it)) if it.method == "initialize");
        let is_allowed = !members.iter().any(opens);
        is_allowed.then(|| Self(members.into_iter().map(Bytes::copy_from_slice).collect()))
    }

    /// The batch in a request, whose `parts` it makes fit for each of its messages.
    pub(crate) fn take(parts: &mut Parts, body: &[u8]) -> Option<Self> {
        let batch = Self::read(body)?;
        // The header came in the next revision.
        let is_later = parts.headers.get(headers::VERSION).is_some_and(|it| it != BATCHING);
        if is_later || parts.method != Method::POST {
            return None;
        }
        parts.headers.remove(header::CONTENT_LENGTH);
        // So no reply is a stream.
        parts.headers.remove(header::ACCEPT);
        Some(batch)
    }

    pub(crate) async fn answer<F>(self, serve: impl Fn(Bytes) -> F) -> Response
    where
        F: Future<Output: IntoResponse>,
    {
        let work: Vec<_> = self.0.iter().cloned().map(serve).map(replied).collect();
        let mut replies = join_all(work).await;
        // A lost session, say, must keep its status for the client to open another.
        let status = replies[0].status();
        if replies.iter().all(|it| it.status() == status && !is_rpc(it.headers())) {
            return replies.swap_remove(0);
        }
        let mut responses = Vec::new();
        for (sent, reply) in self.0.iter().zip(replies) {
            responses.extend(response_in(reply, sent).await);
        }
        match array(&responses) {
            Some(array) => rpc::respond(StatusCode::OK, array),
            None => StatusCode::ACCEPTED.into_response(),
        }
    }

    /// The array of what `respond` gives for its messages, unless that is nothing.
    pub fn responses(&self, respond: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        array(&self.0.iter().filter_map(|it| respond(it)).collect::<Vec<_>>())
    }
}

async fn replied(work: impl Future<Output: IntoResponse>) -> Response {
    work.await.into_response()
}

fn is_rpc(headers: &HeaderMap) -> bool {
    headers.get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json")
}

/// A notification and a cancelled request have none. A request's problem document becomes an error.
async fn response_in(reply: Response, sent: &[u8]) -> Option<Vec<u8>> {
    let (head, body) = reply.into_parts();
    let body = body::to_bytes(body, usize::MAX).await;
    let cause = match body {
        Ok(body) if is_rpc(&head.headers) && !body.is_empty() => return Some(body.into()),
        Ok(_) if head.status.is_success() && !is_rpc(&head.headers) => return None,
        Ok(body) => {
            request::json(&body).ok().and_then(|it| Some(it["detail"].as_str()?.to_owned()))
        }
        Err(_) => None,
    };
    let Ok(Message::Request(id, _)) = Message::read(sent) else { return None };
    let cause = cause.unwrap_or_else(|| "The reply was lost. The request may have run.".to_owned());
    Some(RpcError::new(Code::Internal, cause).reply(Some(&id)).into())
}

fn array(responses: &[Vec<u8>]) -> Option<Vec<u8>> {
    (!responses.is_empty()).then(|| [&b"["[..], &responses.join(&b',')[..], &b"]"[..]].concat())
}
