//! `[models]` in `fleetbook.toml`: the OpenAI-compatible endpoints that the fleet may use.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    budget::Spend,
    call::CallSettings,
    card::{Card, Runtime},
    egress,
    flow::FlowRefusal,
    gate::Act,
    input::{Field, Object},
    money::Money,
    settings::duration,
    text::abridged,
    vault::{Auth, Holder},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    defined: Vec<Arc<ModelSpec>>,
    default: Option<String>,
    paid_apis_enabled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelSpec {
    pub name: String,
    pub url: String,
    /// What the endpoint calls it.
    pub model: String,
    pub timeout: Option<Duration>,
    pub is_billing: bool,
    /// Whether an answer that has no price costs nothing, rather than an unknown amount.
    pub is_free: bool,
    auth: Vec<Auth>,
}

/// A call that goes to a model.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelUse {
    pub name: String,
    pub model: String,
    pub is_free: bool,
    /// The step of a built-in agent that asks. With none, the agent asks from outside.
    pub step: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ModelView {
    pub name: String,
    /// What its endpoint calls it.
    pub model: String,
    pub is_default: bool,
    pub is_billing: bool,
    /// One that bills is not, while `paid_apis_enabled` is off.
    pub is_usable: bool,
}

/// The models in the settings, and the one that the server was started with.
#[derive(Clone, Copy)]
pub struct Catalogue<'a> {
    pub models: &'a Models,
    pub given: Option<&'a Arc<ModelSpec>>,
}

impl Models {
    /// Reads its keys of the whole file.
    pub(crate) fn read(file: &mut Object) -> Self {
        let defined = file.optional("models", |all| all.members(ModelSpec::read));
        let defined = defined.unwrap_or_default();
        let default = file.optional("default_model", |field| {
            let name = field.text(1..=200);
            if !defined.iter().any(|it| it.name == name) {
                field.refuse(format!("is `{name}`, and there is no `[models.{name}]`"));
            }
            name
        });
        let paid_apis_enabled = file.optional("paid_apis_enabled", |it| it.boolean()) == Some(true);
        Self { defined, default, paid_apis_enabled }
    }
}

impl ModelSpec {
    /// One that takes a key is likely to cost something.
    pub fn given(url: String, model: String, has_key: bool) -> Self {
        let (name, auth) = (model.clone(), Vec::new());
        Self { name, url, model, timeout: None, is_billing: false, is_free: !has_key, auth }
    }

    fn read(name: &str, field: &Field) -> Arc<Self> {
        let mut table = field.object();
        let auth = table.optional("auth", Auth::read_named).unwrap_or_default();
        let billing = table.optional("billing", |it| it.boolean());
        let spec = Self {
            name: name.to_owned(),
            url: table.required("url", |field| {
                let (url, is_sound) = field.sound(|it| it.trimmed(1..=Card::MAX_LOCATION));
                let is_plain = |it: url::Url| it.username().is_empty() && it.password().is_none();
                if is_sound && !egress::web_url(&url).is_some_and(is_plain) {
                    field.refuse("must be an http or https URL, with no login in it");
                }
                url
            }),
            model: table.optional("model", |it| it.text(1..=200)).unwrap_or_else(|| name.into()),
            timeout: table.optional("timeout", |it| duration(it, Runtime::MILLIS)),
            is_billing: billing == Some(true),
            is_free: billing.map_or(auth.is_empty(), |bills| !bills),
            auth,
        };
        table.deny_unknown();
        spec.into()
    }

    /// What a call to it by the holder of `card` is, before policy has read it.
    pub fn declared(&self, card: &Card, usual: &CallSettings, is_priced: bool) -> Act {
        let estimate = card.estimate(usual);
        let usd = if self.is_free && !is_priced { Money::default() } else { estimate.usd };
        let reserves = Some(Spend { usd, ..estimate });
        Act { names: vec![format!("model.{}", self.name)], reserves, ..Act::default() }
    }
}

impl Holder for ModelSpec {
    fn auth(&self) -> impl Iterator<Item = &Auth> {
        self.auth.iter()
    }
}

impl<'a> Catalogue<'a> {
    fn all(self) -> impl Iterator<Item = &'a Arc<ModelSpec>> + Clone {
        let is_hidden =
            |it: &&Arc<ModelSpec>| self.models.defined.iter().any(|own| own.name == it.name);
        self.given.filter(|it| !is_hidden(it)).into_iter().chain(&self.models.defined)
    }

    /// By its name, or else by what its endpoint calls it.
    pub fn find(self, name: &str) -> Option<&'a Arc<ModelSpec>> {
        self.all().find(|it| it.name == name).or_else(|| self.all().find(|it| it.model == name))
    }

    fn default(self) -> Option<&'a Arc<ModelSpec>> {
        let named = self.models.default.as_ref().and_then(|name| self.find(name));
        named.or_else(|| self.all().min_by_key(|it| it.is_billing))
    }

    pub fn usable(self, name: &str) -> Result<&'a Arc<ModelSpec>, FlowRefusal> {
        let spec =
            self.find(name).ok_or_else(|| FlowRefusal::ModelNotFound(abridged(name, 200)))?;
        match spec.is_billing && !self.models.paid_apis_enabled {
            true => Err(FlowRefusal::PaidApisOff(spec.name.clone())),
            false => Ok(spec),
        }
    }

    /// The model for a step that wants `name`, and a note if that is not the one that it gets.
    pub fn choose(
        self,
        name: Option<&str>,
    ) -> Result<(&'a ModelSpec, Option<String>), FlowRefusal> {
        if let Some(spec) = name.and_then(|name| self.find(name)) {
            return Ok((spec, None));
        }
        let spec = self.default().ok_or(FlowRefusal::NoModel)?;
        let note = name.map(|name| {
            format!("The fleet has no model `{name}`, so its default, `{}`, was used.", spec.name)
        });
        Ok((spec, note))
    }

    pub fn views(self) -> Vec<ModelView> {
        let view = |spec: &Arc<ModelSpec>| ModelView {
            name: spec.name.clone(),
            model: spec.model.clone(),
            is_default: self.default() == Some(spec),
            is_billing: spec.is_billing,
            is_usable: self.usable(&spec.name).is_ok(),
        };
        self.all().map(view).collect()
    }
}
