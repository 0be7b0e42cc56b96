//! How to speak to the A2A agent at a URL, as its card says.

use std::{collections::HashMap, time::Duration};

use fleetbook_model::call::Fault;
use fleetbook_wire::a2a::{self, Binding, Interface, Version};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, timeout};
use url::Url;

use super::{Agents, Target};
use crate::client::NO_URL;

const CARD: &str = "/.well-known/agent-card.json";
const CARD_PATIENCE: Duration = Duration::from_secs(5);
const KEPT: Duration = Duration::from_secs(180);

#[derive(Debug, Clone)]
pub struct Route {
    /// Always on the origin that the operator set.
    pub url: Url,
    pub binding: Binding,
    pub version: Version,
    pub tenant: Option<String>,
    /// Unknown without a card. The version is then a guess too.
    pub streams: Option<bool>,
}

#[derive(Default)]
pub struct Routes(Mutex<HashMap<String, (Instant, Route)>>);

impl Routes {
    pub fn keep(&self, target: &Target, route: &Route) {
        let mut routes = self.0.lock();
        routes.retain(|_, (learnt, _)| learnt.elapsed() < KEPT);
        routes.insert(target.url.clone(), (Instant::now(), route.clone()));
    }

    pub fn forget(&self, target: &Target) {
        self.0.lock().remove(&target.url);
    }

    fn get(&self, target: &Target) -> Option<Route> {
        let routes = self.0.lock();
        let (learnt, route) = routes.get(&target.url)?;
        (learnt.elapsed() < KEPT).then(|| route.clone())
    }
}

pub async fn find(agents: &Agents, target: &Target) -> Result<Route, Fault> {
    if let Some(route) = agents.routes.get(target) {
        return Ok(route);
    }
    let url = Url::parse(&target.url).map_err(|_| Fault::Unreachable(NO_URL.to_string()))?;
    let route = learn(agents, target, url).await?;
    agents.routes.keep(target, &route);
    Ok(route)
}

async fn learn(agents: &Agents, target: &Target, url: Url) -> Result<Route, Fault> {
    let own = path(&url);
    for base in [own, ""].into_iter().take(if own.is_empty() { 1 } else { 2 }) {
        let mut place = url.clone();
        place.set_path(&[base, CARD].concat());
        match timeout(CARD_PATIENCE, agents.get(place.as_str(), &target.headers)).await {
            Ok(Ok((200, card))) => {
                let card = fleetbook_wire::parse(&card).unwrap_or_default();
                if let Some(route) = choose(&url, &card, base == own) {
                    return Ok(route);
                }
            }
            Ok(Err(fault @ Fault::Unreachable(_))) => return Err(fault),
            _ => {}
        }
    }
    Ok(Route { url, binding: Binding::JsonRpc, version: Version::V1, tenant: None, streams: None })
}

/// Only the paths in a card count, and only those at or below the URL: agents often misname their
/// own host, and a card at the origin may be another agent's.
fn choose(url: &Url, card: &Value, is_own: bool) -> Option<Route> {
    let interfaces = a2a::interfaces(card);
    let named = || interfaces.iter().filter_map(|it| Some((it, url.join(&it.url).ok()?)));
    let below = format!("{}/", path(url));
    let (interface, named): (&Interface, _) = (named().find(|(_, it)| path(it) == path(url)))
        .or_else(|| named().find(|(_, it)| is_own && it.path().starts_with(&below)))
        .or_else(|| Some((interfaces.first().filter(|_| is_own)?, url.clone())))?;
    let mut url = url.clone();
    url.set_path(named.path());
    Some(Route {
        url,
        binding: interface.binding,
        version: interface.version,
        tenant: interface.tenant.clone(),
        streams: Some(card["capabilities"]["streaming"] == true),
    })
}

fn path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Nothing is dialled.
    #[test]
    fn a_card_chooses_a_path_and_never_an_origin() {
        for (given, named, is_own, expected) in [
            ("http://a/rpc?k=1", "http://b:9/rpc/", false, Some("http://a/rpc/?k=1")),
            ("http://a", "http://b/rpc", true, Some("http://a/rpc")),
            ("http://a", "http://b//c/rpc", true, Some("http://a//c/rpc")),
            ("http://a/one", "http://a/one/rpc", true, Some("http://a/one/rpc")),
            ("http://a/one", "http://a/two", true, Some("http://a/one")),
            ("http://a/one", "http://a/two", false, None),
        ] {
            let route = choose(&given.parse().unwrap(), &json!({ "url": named }), is_own);
            assert_eq!(route.as_ref().map(|route| route.url.as_str()), expected, "{given} {named}");
        }
    }
}
