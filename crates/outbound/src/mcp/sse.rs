//! The transport of 2024-11-05: one stream, whose first event says where to POST.

use std::{pin::pin, sync::Arc};

use fleetbook_model::call::Fault;
use futures_util::TryStreamExt;
use url::Url;

use super::{
    events,
    http::Endpoint,
    link::{Link, Plan, Way},
};

pub async fn open(
    plan: Plan<'_>,
    url: &str,
    headers: &[(String, String)],
) -> Result<Arc<Link>, Fault> {
    let mut stream = Endpoint::new(url, headers)?.get(&plan.server.http, None).await?;
    let named = loop {
        match stream.try_next().await? {
            Some(event) if event.event.as_deref() == Some("endpoint") => break event.data,
            Some(_) => {}
            None => break None,
        }
    };
    let target = named.and_then(|named| on_same_origin(url, named.trim()));
    let target =
        target.ok_or_else(|| Fault::Garbled("it names no endpoint on its own origin".into()))?;
    let link = plan.by(Way::Sse(Endpoint::new(target.as_str(), headers)?));
    let reader = Arc::clone(&link);
    link.spawn(async move {
        let mut messages = pin!(events::messages(&mut stream));
        let end = loop {
            match messages.try_next().await {
                Ok(Some((message, size))) => reader.receive(message, size),
                Ok(None) => break Fault::Garbled("it closed its stream".into()),
                Err(fault) => break fault,
            }
        };
        reader.inbox.close(end);
    });
    Ok(link)
}

/// Our credentials go with every POST, so they must not be led elsewhere.
fn on_same_origin(url: &str, named: &str) -> Option<Url> {
    let base = Url::parse(url).ok()?;
    base.join(named).ok().filter(|target| target.origin() == base.origin())
}
