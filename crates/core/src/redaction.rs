//! Where redaction applies: to what is shown, to what is stored, and to what is forwarded.

use std::{borrow::Cow, sync::Arc};

use bytes::Bytes;
use fleetbook_model::{
    access::{Ability, Actor},
    agent::Agent,
    call::{Call, Execution},
    mail::Message,
    redact::{Recipient, Redactor, Span, Stored},
    refusal::Refusal,
    scrub,
};
use serde_json::{Value, value::RawValue};

use crate::{Caller, Fleet, state::State};

/// Redacts Fleetbook's own records on their way to a reader.
#[derive(Clone)]
pub struct Veil {
    redactor: Redactor,
    fleet: Fleet,
}

impl Veil {
    /// Agents' ids stay, since the reader needs them to ask for more.
    pub fn over<'a>(&self, record: &'a str) -> Cow<'a, str> {
        self.redactor
            .record_text(record, &|text| self.fleet.state().roster.get(&text.into()).is_some())
    }
}

impl Fleet {
    /// For logs, events and exports, unless policy turns that off.
    pub fn redactor(&self) -> Option<Redactor> {
        self.0.shared.state.load().policy().redaction.for_showing()
    }

    /// As [`Self::redactor`], for records.
    pub fn veil(&self) -> Option<Veil> {
        Some(Veil { redactor: self.redactor()?, fleet: self.clone() })
    }

    /// For every reply to `caller`.
    pub fn veil_for(&self, caller: &Caller) -> Option<Veil> {
        caller.actor().is_onlooker().then(|| self.veil())?
    }

    /// What the policy in force finds in `text`, and what it leaves of it.
    pub fn redaction_try(
        &self,
        caller: &Caller,
        text: &str,
    ) -> Result<(String, Vec<Span>), Refusal> {
        let redactor = self.read(caller, Ability::Oversee)?.policy().redaction.redactor();
        Ok((redactor.text(text).into_owned(), redactor.find(text)))
    }
}

impl State {
    pub fn redactor_for_storing(&self, records: Stored) -> Option<Redactor> {
        self.policy().redaction.for_storing(records)
    }

    /// A rule for an agent holds for its instances and sub-agents.
    pub fn redactor_to(&self, agent: Option<&Agent>) -> Option<Redactor> {
        let (agent, chart) = (agent?, self.gate().chart);
        self.policy()
            .redaction
            .for_forwarding(chart.lineage(agent).map(|it| Recipient::Agent(&it.id)))
    }

    /// For a call's request. A model is known by the fleet's name for it, and by its own.
    pub fn redactor_to_callee(&self, call: &Call) -> Option<Redactor> {
        match &call.model {
            Some(it) => self
                .policy()
                .redaction
                .for_forwarding([&it.name, &it.model].map(|it| Recipient::Model(it))),
            None => self.redactor_to(self.roster.get(&call.agent).map(|it| &*it.agent)),
        }
    }

    /// An agent cannot read in the record of a call what was kept from it in the call.
    pub fn execution_for(&self, actor: Actor, execution: Execution) -> Execution {
        let mut execution = execution.shown_to(actor);
        if let Some(redactor) = self.redactor_to(self.own(actor)) {
            let steps =
                execution.run.iter_mut().flat_map(|run| &mut run.steps).map(|step| &mut step.error);
            let texts = [&mut execution.text, &mut execution.error].into_iter().chain(steps);
            texts.for_each(|text| redact_text(Some(&redactor), text));
            for body in execution.request.iter_mut().chain(&mut execution.response) {
                *body = redacted_raw(&redactor, body);
            }
        }
        execution
    }

    /// The JSON of one of our own records, as it is stored with a call.
    pub fn kept_record(&self, text: String) -> String {
        let redactor = self.redactor_for_storing(Stored::Calls);
        let text =
            redactor.map(|it| it.record_text(&text, &|_| false).into_owned()).unwrap_or(text);
        scrub::own_keys(&text).into_owned()
    }

    /// A body as it is stored, unless it is too large for that.
    pub fn kept(&self, body: &Bytes) -> Option<Bytes> {
        let text =
            str::from_utf8(body).ok().filter(|text| text.len() <= Call::MAX_KEPT_MIB << 20)?;
        let clean = match scrub::own_keys(text) {
            Cow::Borrowed(_) => body.clone(),
            Cow::Owned(clean) => clean.into(),
        };
        Some(redacted_body(self.redactor_for_storing(Stored::Calls).as_ref(), clean))
    }
}

pub(crate) fn redact_text(redactor: Option<&Redactor>, text: &mut Option<String>) {
    if let Some((redactor, text)) = redactor.zip(text.as_mut()) {
        *text = redactor.text(text).into_owned();
    }
}

fn redacted_raw(redactor: &Redactor, json: &RawValue) -> Box<RawValue> {
    RawValue::from_string(redactor.data_text(json.get()).into_owned()).unwrap_or_default()
}

pub(crate) fn redacted_body(redactor: Option<&Redactor>, body: Bytes) -> Bytes {
    let Some(redactor) = redactor else { return body };
    redactor.data_text(&String::from_utf8_lossy(&body)).into_owned().into()
}

pub(crate) fn redact_payload(redactor: Option<&Redactor>, payload: &mut Arc<Value>) {
    redactor.into_iter().for_each(|it| _ = it.data(Arc::make_mut(payload)));
}

pub(crate) fn redact_messages(redactor: Option<Redactor>, messages: &mut [Message]) {
    messages.iter_mut().for_each(|message| redact_payload(redactor.as_ref(), &mut message.payload));
}
