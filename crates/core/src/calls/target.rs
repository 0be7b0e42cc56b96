//! Where a call goes, and what is sent with it.

use fleetbook_model::{
    agent::Agent,
    call::{Call, Fault, Protocol},
    card::Dialect,
};
use fleetbook_outbound::Target;
use serde_json::json;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Fleet, state::State};

impl Fleet {
    /// Nothing of the caller's own request is in it, so no key of theirs reaches the agent.
    pub(super) fn target(
        &self,
        state: &State,
        call: &Call,
        agent: &Agent,
    ) -> Result<Target, Fault> {
        if let Some(model) = &call.model {
            return self.model_target(state, &model.name);
        }
        let card = agent.card().and_then(|card| Some((card, card.endpoint_for(call.protocol)?)));
        let (card, (protocol, url)) =
            card.ok_or_else(|| Fault::Unreachable("its endpoint has been removed".into()))?;
        let (id, token, base) =
            (call.id.to_string(), self.0.shared.grant_key.token(call.id), &self.0.url);
        let (mut headers, mut extra, trace) = (Vec::with_capacity(6), Vec::new(), call.context());
        let mut set = |name: &str, value: String| headers.push((name.to_owned(), value));
        set("traceparent", trace.traceparent());
        trace.state.into_iter().for_each(|state| set("tracestate", state));
        if card.runtime().dialect == Some(Dialect::Chronos) {
            let callback = format!("{base}/api/v1/agent-callbacks/{}/tools/invoke", agent.uuid);
            set("x-chronos-call-id", id.clone());
            set("x-chronos-callback-url", callback.clone());
            set("x-chronos-mcp-gateway-url", format!("{base}/api/v1/mcp-gateway/{}", agent.uuid));
            set("x-chronos-mcp-gateway-token", token.clone());
            extra = vec![("x_chronos_call_id", id.clone()), ("x_chronos_callback_url", callback)];
        }
        set("x-fleetbook-call-id", id);
        set("x-fleetbook-url", base.clone());
        set("x-fleetbook-grant", token.clone());
        let mut auth = state
            .vault
            .resolve(&self.0.shared.master_key, card, url)
            .map_err(Fault::Unreachable)?;
        headers.append(&mut auth.headers);
        auth.secrets.push(token);
        Ok(Target {
            protocol,
            url: url.to_owned(),
            headers,
            secrets: auth.secrets,
            model: card.runtime().model.clone(),
            extra,
            context: if protocol == Protocol::A2a {
                state.context(call).to_string()
            } else {
                String::new()
            },
            remote_task: call.remote_task.clone(),
        })
    }
}

impl State {
    /// The caller's session under a name that no other caller can arrive at, whichever it chooses. A
    /// key counts by its name and role, so that a conversation outlasts it.
    fn context(&self, call: &Call) -> Uuid {
        let caller = match call.asker() {
            Some(id) => json!({ "agent": id, "uuid": self.roster.get(id).map(|it| it.agent.uuid) }),
            None => {
                let role = call.key.and_then(|id| self.keys.get(id)).map(|it| it.key.role);
                json!({ "key": call.caller, "role": role })
            }
        };
        digest(json!([caller, call.session()]).to_string().as_bytes())
    }

    /// As [`Self::context`], and apart for each agent.
    pub fn conversation(&self, call: &Call) -> Uuid {
        digest([*self.context(call).as_bytes(), *call.agent_uuid.0.as_bytes()].as_flattened())
    }
}

fn digest(bytes: &[u8]) -> Uuid {
    let digest = Sha256::digest(bytes);
    uuid::Builder::from_random_bytes(*digest.first_chunk().expect("it has 32")).into_uuid()
}
