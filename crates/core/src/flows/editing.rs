//! Saving, publishing and rolling back a flow. Each also writes its agent's card.

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    card::{CardSource, HeldCard},
    event::EventKind,
    flow::{Checked, FlowLink, FlowRefusal, FlowText, FlowView, Version},
    identity::{AgentId, Slug},
    journal::Facts,
    refusal::Refusal,
    text::Text,
};
use serde_json::Value;

use super::{
    compiled::{check_whole, document},
    reading::{Texts, texts, view},
};
use crate::{Caller, Error, Fleet, draft::Draft};

#[derive(Default)]
pub struct FlowSave {
    pub flow: Value,
    /// The text that it was converted from, for clients that expect that back.
    pub original: Option<String>,
    /// The digest of the draft that it replaces.
    pub base: Option<String>,
    pub publishes: bool,
}

impl Fleet {
    /// Its agent's id is its first slug.
    pub async fn flow_create(&self, caller: &Caller, save: FlowSave) -> Result<FlowView, Error> {
        let create = self.write(caller, Ability::Administer, move |draft| {
            let (state, name) = (draft.state(), save.flow["name"].as_str());
            let name = name.ok_or_else(|| Refusal::invalid("name", "is required in a new flow"))?;
            let slug = Slug::numbered(name, |slug| state.check_slug(slug, None).is_err());
            let agent = Agent { slug: slug.clone(), ..draft.agent_new(&AgentId::from(&*slug))? };
            let link = FlowLink { draft: draft.draft_put(&save)?, published: None, version: None };
            draft.flow_put(agent, link, (save.flow.clone(), save.original.clone()), save.publishes)
        });
        create.await
    }

    pub async fn flow_save(
        &self,
        caller: &Caller,
        name: String,
        save: FlowSave,
    ) -> Result<FlowView, Error> {
        let write = self.write(caller, Ability::Administer, move |draft| {
            let (agent, link) = draft.flow_editable(&name)?;
            if save.base.as_ref().is_some_and(|base| *base != link.draft.id.to_string()) {
                return Err(Refusal::from(FlowRefusal::Changed).into());
            }
            let link = FlowLink { draft: draft.draft_put(&save)?, ..link };
            draft.flow_put(agent, link, (save.flow.clone(), save.original.clone()), save.publishes)
        });
        write.await
    }

    pub async fn flow_publish(&self, caller: &Caller, name: String) -> Result<FlowView, Error> {
        let publish = self.write(caller, Ability::Administer, move |draft| {
            let (agent, link) = draft.flow_editable(&name)?;
            let stored = texts(draft.tx, link.draft)?;
            draft.flow_put(agent, link, stored, true)
        });
        publish.await
    }

    pub async fn flow_rollback(
        &self,
        caller: &Caller,
        name: String,
        number: i64,
    ) -> Result<FlowView, Error> {
        let rollback = self.write(caller, Ability::Administer, move |draft| {
            let (agent, link) = draft.flow_editable(&name)?;
            let found =
                draft.tx.versions(agent.uuid, number, 1)?.pop().filter(|it| it.number == number);
            let version = found.ok_or(Refusal::from(FlowRefusal::VersionNotFound(number)))?;
            draft.journal_flow("flow.rolled_back", &agent.id, number);
            let link = FlowLink { published: Some(version.text.id), version: Some(number), ..link };
            let stored = texts(draft.tx, link.draft)?;
            draft.flow_put(agent, link, stored, false)
        });
        rollback.await
    }

    /// Its agent and its versions go with it. Its executions stay.
    pub async fn flow_delete(&self, caller: &Caller, name: &str) -> Result<(), Error> {
        let uuid = self.read(caller, Ability::Administer)?.flow(name)?.0.uuid;
        self.agent_destroy(caller, uuid).await
    }
}

impl Draft<'_, '_> {
    fn flow_editable(&self, name: &str) -> Result<(Agent, FlowLink), Refusal> {
        let (agent, link) = self.state().flow(name)?;
        self.state().editable_card(&agent.id)?;
        Ok((agent.clone(), link.clone()))
    }

    fn draft_put(&mut self, save: &FlowSave) -> Result<FlowText, Refusal> {
        let errors = Checked::new(&save.flow, &"flow".into()).errors();
        if !errors.is_empty() {
            return Err(Refusal::Invalid(errors));
        }
        let mut put = |text: String| {
            let text = Text::from(text);
            self.tx.text_put(&text);
            text.id
        };
        Ok(FlowText { id: put(save.flow.to_string()), original: save.original.clone().map(put) })
    }

    /// The card in force is the published version's, or until there is one the draft's.
    fn flow_put(
        &mut self,
        mut agent: Agent,
        mut link: FlowLink,
        (flow, original): Texts,
        publishes: bool,
    ) -> Result<FlowView, Error> {
        let latest = Checked::new(&flow, &agent.id);
        let older = match link.published.filter(|id| *id != link.draft.id && !publishes) {
            Some(id) => Some(Checked::new(&document(&self.tx.text(id)?)?, &agent.id)),
            None => None,
        };
        if publishes && link.published != Some(link.draft.id) {
            check_whole(&latest)?;
            let last = self.tx.versions(agent.uuid, i64::MAX, 1)?.pop();
            let (number, by) = (last.map_or(1, |it| it.number + 1), self.actor().name().to_owned());
            self.tx.version_insert(
                agent.uuid,
                &Version { number, at: self.now, by, text: link.draft },
            );
            self.journal_flow("flow.published", &agent.id, number);
            (link.published, link.version) = (Some(link.draft.id), Some(number));
        }
        let card = older.as_ref().unwrap_or(&latest).card(&latest.flow);
        self.state().check_chain(&card)?;
        let held =
            HeldCard { flow: Some(link.into()), ..HeldCard::new(card.into(), CardSource::Api) };
        if agent.card.as_deref() != Some(&held) {
            let kind = if agent.card.is_some() {
                EventKind::AgentCardChanged
            } else {
                EventKind::AgentCreated
            };
            agent.set_card(Some(held), self.now);
            self.agent_put(kind, agent.clone());
            self.children_follow(&agent.id);
        }
        Ok(view(&agent, (flow, original)))
    }

    fn journal_flow(&mut self, kind: &str, agent: &AgentId, version: i64) {
        let (agent, detail) = (Some(agent.clone()), Some(format!("version {version}")));
        self.journal(kind, Facts { agent, detail, ..Facts::default() });
    }
}
