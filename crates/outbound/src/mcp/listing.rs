//! Reads every page of a server's tools.

use std::{collections::HashSet, sync::atomic::Ordering::Relaxed};

use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::message::INVALID_PARAMS;
use serde_json::{Map, Value};

use super::{
    Client, Era, NoPeer, Request, Response, Upstream, bounds, connection, eras, link::Way,
};

pub async fn tools(upstream: &Upstream) -> Result<Vec<Value>, Fault> {
    let connection = upstream.connection(None).await?;
    let tools = match (connection.hello.capabilities.get("tools"), connection.hello.era) {
        (Some(_), _) => pages(upstream).await,
        (None, Era::Legacy) => ask(upstream, "ping", None).await.map(|_| Vec::new()),
        (None, Era::Modern) => ask(upstream, "server/discover", None).await.map(|_| Vec::new()),
    };
    // Another server, of another era, may have taken over the URL.
    if tools.is_err() && matches!(connection.link.way, Way::Http(_)) {
        connection.link.is_retired.store(true, Relaxed);
    }
    tools
}

async fn pages(upstream: &Upstream) -> Result<Vec<Value>, Fault> {
    let (mut tools, mut cursors, mut size) = (Vec::new(), HashSet::new(), 0);
    let mut cursor = None::<String>;
    for _ in 0..bounds::PAGES {
        // An empty cursor is valid, but some servers end their list with one. Given it back, they
        // refuse it, begin again or repeat it.
        let may_be_over = cursor.as_deref() == Some("");
        let response = ask(upstream, "tools/list", cursor).await?;
        match &response {
            Response::Result { json, .. } => size += json.get().len(),
            Response::Error { code: INVALID_PARAMS, .. } if may_be_over => return Ok(tools),
            Response::Error { .. } => {}
        }
        if size > bounds::STREAM_MIB << 20 {
            return Err(bounds::exceeded("its list", bounds::STREAM_MIB, "MiB"));
        }
        let mut page = connection::value(response)?;
        let Some(Value::Array(listed)) = page.get_mut("tools") else {
            return Err(Fault::Garbled("its list has no `tools`".into()));
        };
        if may_be_over && listed.first().is_some_and(|first| tools.first() == Some(first)) {
            return Ok(tools);
        }
        tools.append(listed);
        if tools.len() > bounds::TOOLS {
            return Err(bounds::exceeded("its list", bounds::TOOLS, "tools"));
        }
        let next = page["nextCursor"].as_str().filter(|next| !(may_be_over && next.is_empty()));
        let Some(next) = next else { return Ok(tools) };
        if !cursors.insert(next.to_owned()) {
            return Err(Fault::Garbled("its list repeats a cursor".into()));
        }
        cursor = Some(next.to_owned());
    }
    Err(bounds::exceeded("its list", bounds::PAGES, "pages"))
}

async fn ask(upstream: &Upstream, method: &str, cursor: Option<String>) -> Result<Response, Fault> {
    let params = Map::from_iter(cursor.map(|cursor| ("cursor".into(), cursor.into())));
    let request = Request { method, params, definition: None, client: Client::capable() };
    eras::request(upstream, request, &NoPeer).await
}
