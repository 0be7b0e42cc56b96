//! Redacts whole replies to those for whom the core asks it, whichever door they came through.

use std::cell::OnceCell;

use axum::{
    body::{Body, Bytes},
    http::header,
    response::Response,
};
use fleetbook_core::{Caller, Fleet, Veil};
use futures_util::TryStreamExt;

tokio::task_local! {
    /// For the request that this task is answering.
    static VEIL: OnceCell<Veil>;
}

/// Marks a reply that its door has redacted for everyone.
#[derive(Clone)]
pub struct Veiled;

/// Notes who has been let in.
pub fn admit(fleet: &Fleet, caller: &Caller) {
    if let Some(veil) = fleet.veil_for(caller) {
        let _ = VEIL.try_with(|own| own.set(veil));
    }
}

/// Gives one request a place for [`admit`] and [`apply`].
pub fn scope<F: Future>(answer: F) -> impl Future<Output = F::Output> {
    VEIL.scope(OnceCell::new(), answer)
}

/// An error says only what its caller sent, and how to mend that, so it stays as it is.
pub fn apply(response: Response) -> Response {
    let veil = VEIL.with(|own| own.get().cloned());
    let Some(veil) = veil.filter(|_| response.status().is_success()) else { return response };
    let (mut head, body) = response.into_parts();
    let media = head.headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let redact: fn(&Veil, &str) -> String = match media.and_then(|it| it.split(';').next()) {
        _ if head.extensions.get::<Veiled>().is_some() => return Response::from_parts(head, body),
        // An avatar holds only shapes.
        Some("image/svg+xml") | None => return Response::from_parts(head, body),
        Some("text/event-stream") => events,
        Some(_) => |veil, whole| veil.over(whole).into_owned(),
    };
    head.headers.remove(header::CONTENT_LENGTH);
    // Every door sends a document, or some events, as one frame.
    let clean = move |frame: Bytes| redact(&veil, &String::from_utf8_lossy(&frame));
    Response::from_parts(head, Body::from_stream(body.into_data_stream().map_ok(clean)))
}

fn events(veil: &Veil, frame: &str) -> String {
    let line = |line: &str| match line.strip_prefix("data: ") {
        Some(data) => format!("data: {}", veil.over(data)),
        None => line.to_owned(),
    };
    frame.split('\n').map(line).collect::<Vec<_>>().join("\n")
}
