//! The fleet's models, and where a call to one goes.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    call::{Fault, Protocol},
    key::KeySecret,
    models::{Catalogue, ModelSpec, ModelView},
    refusal::Refusal,
};
use fleetbook_outbound::Target;

use crate::{Caller, Fleet, fleet::Shared, state::State};

pub struct GivenModel {
    spec: Arc<ModelSpec>,
    key: Option<KeySecret>,
}

impl GivenModel {
    pub fn new(url: String, model: String, key: Option<KeySecret>) -> Self {
        Self { spec: ModelSpec::given(url, model, key.is_some()).into(), key }
    }
}

impl Shared {
    pub fn models<'a>(&'a self, state: &'a State) -> Catalogue<'a> {
        Catalogue {
            models: &state.settings().models,
            given: self.model.as_ref().map(|it| &it.spec),
        }
    }
}

impl Fleet {
    /// An agent sees those that its card allows, and a `caller` key none.
    pub fn model_list(&self, caller: &Caller) -> Result<Vec<ModelView>, Refusal> {
        let (state, actor) = (self.read(caller, Ability::RosterRead)?, caller.actor());
        let card = state.sender(actor, None)?.and_then(|agent| agent.card());
        let mut all = self.0.shared.models(&state).views();
        all.retain(|model| {
            actor.may(Ability::Oversee) || card.is_some_and(|it| it.allows_model(&model.name))
        });
        Ok(all)
    }

    /// A model is outside the fleet, so it is told nothing of the call, and gets no grant.
    pub(crate) fn model_target(&self, state: &State, name: &str) -> Result<Target, Fault> {
        let shared = &self.0.shared;
        let spec =
            shared.models(state).usable(name).map_err(|it| Fault::Unreachable(it.to_string()))?;
        let auth = state.vault.resolve(&shared.master_key, &**spec, &spec.url);
        let mut auth = auth.map_err(Fault::Unreachable)?;
        let given = shared.model.as_ref().filter(|it| Arc::ptr_eq(&it.spec, spec));
        if let Some(key) = given.and_then(|it| it.key.as_ref()) {
            auth.headers.push(("authorization".to_owned(), format!("Bearer {}", key.reveal())));
            auth.secrets.push(key.reveal().to_owned());
        }
        Ok(Target {
            protocol: Protocol::Chat,
            url: spec.url.clone(),
            headers: auth.headers,
            secrets: auth.secrets,
            model: Some(spec.model.clone()),
            extra: Vec::new(),
            context: String::new(),
            remote_task: None,
        })
    }
}
