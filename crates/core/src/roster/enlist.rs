//! Adds an agent from the A2A card that it publishes.

use fleetbook_model::{
    access::Ability,
    call::CallRefusal,
    card::{Card, Runtime},
    egress,
    identity::AgentId,
    input,
    journal::Facts,
    refusal::Refusal,
    text::abridged,
    vault::Secrets,
    view::Sighting,
};
use fleetbook_wire::a2a;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Caller, Error, Fleet, state::State};

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);
const PLACES: [&str; 2] = ["/.well-known/agent-card.json", "/.well-known/agent.json"];

#[derive(Deserialize, ToSchema)]
pub struct Enlistment {
    /// The card's own URL, or the one that its well-known path is below.
    url: String,
    /// By default, made from the card's name.
    #[schema(value_type = Option<String>)]
    id: Option<AgentId>,
    name: Option<String>,
    team: Option<String>,
    /// The person to ask about it.
    owner: Option<String>,
    /// The id of the agent that it reports to.
    manager: Option<String>,
    /// As a card's `runtime.auth`. It is also sent for the card, if that is refused without.
    auth: Option<Value>,
    /// Accept a card whose endpoint is on another origin than the card.
    #[serde(default)]
    allow_other_origin: bool,
    /// Replace the whole card of the agent `id`, if there is one.
    #[serde(default)]
    replace: bool,
}

impl Fleet {
    /// The published card only describes: the agent has the least authority.
    pub async fn agent_enlist(&self, caller: &Caller, ask: Enlistment) -> Result<Sighting, Error> {
        self.read(caller, Ability::Manage)?;
        let refused = |why| Refusal::invalid("url", format!("cannot be used: {why}"));
        self.0.agents.check(&ask.url).map_err(refused)?;
        if ask.replace && ask.id.is_none() {
            // Or the card would choose whom it replaces.
            return Err(Refusal::invalid("id", "is required with `replace`").into());
        }
        let published = tokio::time::timeout(PATIENCE, self.published_card(caller, &ask)).await;
        let late = |_| unreadable(format!("it did not come within {} s", PATIENCE.as_secs()));
        let card = ask.card(published.map_err(late)??)?;
        let id: AgentId = card["id"].as_str().unwrap_or_default().into();
        let (own, may_replace, is_chosen) = (id.clone(), ask.replace, ask.id.is_some());
        let check = move |state: &State| match !may_replace && state.is_taken(&own, is_chosen) {
            true => Err(CallRefusal::IdTaken(own.clone()).into()),
            false => Ok(()),
        };
        self.card_put_if(caller, id, &card, check).await
    }

    async fn published_card(&self, caller: &Caller, ask: &Enlistment) -> Result<Value, Error> {
        let get = async |place: &str, headers: &[(String, String)]| {
            let got = self.0.agents.get(place, headers).await;
            got.map_err(|fault| unreadable(format!("its server {fault}")))
        };
        let (mut headers, mut why) = (Vec::new(), None);
        for place in ask.places() {
            let mut got = get(&place, &headers).await?;
            if matches!(got.0, 401 | 403) && headers.is_empty() && ask.auth.is_some() {
                headers = self.card_headers(caller, ask).await?;
                got = get(&place, &headers).await?;
            }
            match got {
                (200, body) => match fleetbook_wire::parse(&body) {
                    Ok(card) => return Ok(card),
                    Err(_) => why.get_or_insert("it is not JSON".to_owned()),
                },
                (status, _) => why.get_or_insert(format!("its server answered {status}")),
            };
        }
        Err(unreadable(why.unwrap_or_default()).into())
    }

    async fn card_headers(
        &self,
        caller: &Caller,
        ask: &Enlistment,
    ) -> Result<Vec<(String, String)>, Error> {
        let mut card = json!({ "id": "card", "runtime": { "auth": ask.auth } });
        let secrets = Secrets::take_inline(&mut card)?;
        let all = input::read_request(&card, Card::read)?.runtime().auth.clone();
        self.state().within_bounds(caller.actor(), |it| it.check_auth("auth", all.iter()))?;
        let (named, inline): (Vec<_>, _) = all.into_iter().partition(|it| it.credential.is_some());
        let invalid = |why: String| Refusal::invalid("auth", format!("cannot be used: {why}"));
        let mut headers = Vec::new();
        for auth in inline {
            headers.push((auth.header(), auth.value(auth.secret(&secrets).map_err(invalid)?)));
        }
        if !named.is_empty() {
            let runtime = Some(Box::new(Runtime { auth: named, ..Runtime::default() }));
            let card = Card {
                runtime,
                team: caller.actor().team_for(ask.team.clone())?,
                ..Card::default()
            };
            let (held, url) = (card.clone(), ask.url.clone());
            let detail = Some(format!("for `{}`", caller.actor().name()));
            let record = self.maintain(move |draft| {
                let (subject, credentials) =
                    (egress::origin(&url), draft.state().vault.ids_for(&held));
                let facts = Facts { subject, credentials, ..Facts::default() };
                draft.journal("card.fetched", Facts { detail: detail.clone(), ..facts });
                draft.credentials_bind(&held, &url);
                Ok(())
            });
            record.await?;
            let resolved = self.state().vault.resolve(&self.0.shared.master_key, &card, &ask.url);
            headers.extend(resolved.map_err(invalid)?.headers);
        }
        Ok(headers)
    }
}

impl Enlistment {
    fn places(&self) -> Vec<String> {
        let (base, query) = self.url.split_at(self.url.find(['?', '#']).unwrap_or(self.url.len()));
        let below = PLACES.iter().filter(|_| !base.ends_with(".json"));
        let below = below.map(|place| [base.trim_end_matches('/'), place, query].concat());
        below.chain([self.url.clone()]).collect()
    }

    /// Our card, as JSON.
    fn card(&self, published: Value) -> Result<Value, Refusal> {
        let endpoint = a2a::interfaces(&published).into_iter().next().map(|it| it.url);
        let card = fleetbook_formats::read_a2a(published);
        let mut card = card.ok_or_else(|| unreadable("it is no A2A agent card".into()))?;
        let (origin, endpoint) = endpoint
            .and_then(|url| Some((egress::origin(&url)?, url)))
            .ok_or_else(|| unreadable("it has no URL for JSON-RPC or HTTP+JSON".into()))?;
        if !self.allow_other_origin && egress::origin(&self.url).as_ref() != Some(&origin) {
            return Err(CallRefusal::OtherOrigin(abridged(&origin, 200).to_string()).into());
        }
        card["endpoints"] = json!({ "a2a": endpoint });
        let given = [
            ("id", self.id.as_ref().map(|id| json!(id))),
            ("name", self.name.as_ref().map(|name| json!(name))),
            ("team", self.team.as_ref().map(|team| json!(team))),
            ("owner", self.owner.as_ref().map(|owner| json!(owner))),
            ("org", self.manager.as_ref().map(|id| json!({ "reportsTo": id }))),
            ("runtime", self.auth.as_ref().map(|auth| json!({ "auth": auth }))),
        ];
        for (key, value) in given.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            card[key] = value;
        }
        Ok(card)
    }
}

impl State {
    /// An id that others report to would make a manager of whoever took it, so only the operator
    /// may choose such a one.
    fn is_taken(&self, id: &AgentId, is_chosen: bool) -> bool {
        let mut cards = self.roster.iter().filter_map(|entry| entry.agent.card());
        self.named(id).is_some()
            || self.library.agents.contains_key(id)
            || !is_chosen && cards.any(|card| card.org.reports_to.as_ref() == Some(id))
    }
}

fn unreadable(why: String) -> Refusal {
    CallRefusal::CardUnreadable(why).into()
}
