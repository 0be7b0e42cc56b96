//! Reading flows and their versions.

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    flow::{Checked, FlowLink, FlowRefusal, FlowSummary, FlowText, FlowView, Version, VersionView},
    identity::AgentNumber,
    refusal::Refusal,
    text::abridged,
};
use fleetbook_store::{StoreError, Tx};
use serde_json::Value;

use super::compiled::document;
use crate::{Caller, Error, Fleet, Page, Window, roster::Few, state::State};

impl Fleet {
    /// In order of first appearance.
    pub fn flow_list(
        &self,
        caller: &Caller,
        window: &Window,
    ) -> Result<Page<FlowSummary>, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let agents = state
            .roster
            .few_after(Few::Runnable, window.start()?.map(AgentNumber))
            .map(|it| &it.agent);
        Ok(window.page(agents.filter_map(|it| Some((it.number.0, FlowSummary::of(it)?))), |it| it))
    }

    pub async fn flow_get(&self, caller: &Caller, name: &str) -> Result<FlowView, Error> {
        let state = self.read(caller, Ability::FleetRead)?;
        let (agent, &FlowLink { draft, .. }) = state.flow(name)?;
        Ok(view(agent, self.0.reader.read(move |tx| texts(tx, draft)).await?))
    }

    /// Newest first.
    pub async fn version_list(
        &self,
        caller: &Caller,
        name: &str,
        window: &Window,
    ) -> Result<Page<VersionView>, Error> {
        let agent = self.read(caller, Ability::FleetRead)?.flow(name)?.0.uuid;
        let through = window.start()?.map_or(i64::MAX, |shown: i64| shown.saturating_sub(1));
        let limit = window.limit + 1;
        let found = self.0.reader.read(move |tx| tx.versions(agent, through, limit)).await?;
        Ok(window.page(found.into_iter().map(|it| (it.number, it)), outline))
    }

    pub async fn version_get(
        &self,
        caller: &Caller,
        name: &str,
        number: i64,
    ) -> Result<VersionView, Error> {
        let agent = self.read(caller, Ability::FleetRead)?.flow(name)?.0.uuid;
        let read = self.0.reader.read(move |tx| {
            let found = tx.versions(agent, number, 1)?.pop().filter(|it| it.number == number);
            let Some(version) = found else { return Ok(None) };
            let (flow, original) = texts(tx, version.text)?;
            Ok(Some(VersionView { flow: Some(flow), original, ..outline(version) }))
        });
        Ok(read.await?.ok_or(Refusal::from(FlowRefusal::VersionNotFound(number)))?)
    }
}

impl State {
    /// A flow that has handed its slug to another kind of agent is still found by its id.
    pub(super) fn flow(&self, name: &str) -> Result<(&Agent, &FlowLink), Refusal> {
        let meant = self.meant(name, |agent| agent.flow().is_some())?;
        let mut agents = meant.into_iter().chain(self.roster.named(name).map(|it| &*it.agent));
        let found = agents.find_map(|agent| Some((agent, agent.flow()?)));
        Ok(found.ok_or_else(|| FlowRefusal::NotFound(abridged(name, 200)))?)
    }
}

/// A document, and what it was converted from.
pub(super) type Texts = (Value, Option<String>);

/// `agent` is a flow, whose draft has these texts.
pub(super) fn view(agent: &Agent, (flow, original): Texts) -> FlowView {
    let (summary, link) = FlowSummary::of(agent).zip(agent.flow()).expect("it is a flow");
    let problems = Checked::new(&flow, &agent.id).problems();
    FlowView { summary, flow, digest: link.draft.id.to_string(), problems, original }
}

pub(super) fn texts(tx: &mut Tx, text: FlowText) -> Result<Texts, StoreError> {
    Ok((document(&tx.text(text.id)?)?, text.original.map(|id| tx.text(id)).transpose()?))
}

fn outline(Version { number, at, by, .. }: Version) -> VersionView {
    VersionView { number, at, by, flow: None, original: None }
}
