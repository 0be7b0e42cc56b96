//! Calls an agent that speaks chat completions.

use fleetbook_model::call::Fault;
use fleetbook_wire::{
    Prompt, Transcript,
    chat::{self, Changes},
};
use futures_util::{StreamExt, stream::BoxStream};

use super::{
    Sink, Target,
    http::{self, Rejection, Reply},
    pass_on,
};
use crate::client::Client;

pub async fn call(
    client: &Client,
    target: &Target,
    prompt: &Prompt,
    transcript: &Transcript,
    sink: &impl Sink,
) -> Result<(), Fault> {
    let mut body = prompt.for_chat(&Changes {
        model: target.model.as_deref(),
        default_model: &transcript.labels().agent,
        extra: &target.extra,
    });
    let response = loop {
        let headers = http::headers(http::accept(prompt.streams()), &target.headers)?;
        let response = http::send(client, &url(&target.url), headers, Some(body.clone())).await?;
        if response.status().is_success() {
            break response;
        }
        // A request that is refused for a parameter has not run. Each is mended only once.
        let fault = Fault::from(Rejection::read(response).await);
        let mended = match &fault {
            Fault::Status { status: 400 | 422, detail, .. } => chat::mended(&body, detail),
            _ => None,
        };
        body = mended.ok_or(fault)?;
    };
    drop(body);
    match Reply::read(response).await? {
        Reply::Whole(body) => pass_on(transcript.take_completion(body)?, sink).await,
        Reply::Events(events) => follow(events, transcript, sink).await?,
    }
    pass_on(transcript.close()?, sink).await;
    Ok(())
}

async fn follow(
    mut events: BoxStream<'_, Result<String, Fault>>,
    transcript: &Transcript,
    sink: &impl Sink,
) -> Result<(), Fault> {
    loop {
        match events.next().await {
            Some(Ok(data)) if data.trim() == "[DONE]" => return Ok(()),
            Some(Ok(data)) => pass_on(transcript.take_chunk(data)?, sink).await,
            Some(Err(fault)) => return Err(fault),
            None if transcript.has_stopped() => return Ok(()),
            None => return Err(http::cut_short()),
        }
    }
}

fn url(given: &str) -> String {
    let given = given.trim();
    let (base, query) = given.split_at(given.find(['?', '#']).unwrap_or(given.len()));
    let trimmed = base.strip_suffix('/').unwrap_or(base);
    let has_path = |end| trimmed.strip_suffix(end).is_some_and(|rest| !rest.ends_with(":/"));
    match () {
        () if has_path("/chat/completions") => [trimmed, query].concat(),
        () if has_path("/v1") => [trimmed, "/chat/completions", query].concat(),
        () => [trimmed, "/v1/chat/completions", query].concat(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_url_gets_what_it_lacks() {
        for (given, expected) in [
            ("http://a", "http://a/v1/chat/completions"),
            ("http://v1/", "http://v1/v1/chat/completions"),
            ("http://a/b/v1/?c=/v1", "http://a/b/v1/chat/completions?c=/v1"),
            ("http://a/b/chat/completions?c=1", "http://a/b/chat/completions?c=1"),
        ] {
            assert_eq!(super::url(given), expected);
        }
    }
}
