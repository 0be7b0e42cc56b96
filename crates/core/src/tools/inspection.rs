//! An operator's look at what a server lists, and its acceptance.

use std::{sync::Arc, time::Instant};

use fleetbook_model::{
    access::Ability,
    event::EventKind,
    probe::ProbeResult,
    tools::{Acceptance, ServerSlug, ServerSource},
    vault::{self, Holder},
};
use serde_json::Value;

use super::{Entry, ServerView, keeper::tools_of};
use crate::{Caller, Error, Fleet};

impl Fleet {
    /// Asks a server for its tools now. Its `health` says how that went.
    pub async fn server_refresh(&self, caller: &Caller, slug: &str) -> Result<ServerView, Error> {
        let state = self.read(caller, Ability::Manage)?;
        let entry = state.seen_server(caller.actor(), slug)?.clone();
        drop(state);
        self.server_list_tools(&entry).await?;
        Ok(self.server_get(caller, slug)?)
    }

    /// Whether a server lists its tools now, even if it is disabled. Its health and its pins stay.
    pub async fn server_probe(&self, caller: &Caller, slug: &str) -> Result<ProbeResult, Error> {
        let slug = ServerSlug::from(slug);
        let record = self.write_plain(caller, Ability::Manage, move |draft| {
            let entry = draft.seen_server(&slug)?.clone();
            draft.server_connect(&entry.server);
            Ok(entry)
        });
        let (entry, started) = (record.await?, Instant::now());
        let upstream = match entry.server.is_enabled {
            true => self.upstream(&entry),
            // Upkeep would close its usual connection.
            false => self.upstream_new(&entry.server, &self.state().vault).map(Arc::new),
        };
        let listed = async { tools_of(&*upstream?, &entry.server).await };
        Ok(self.probe_result(&listed.await, started))
    }

    pub async fn server_accept(
        &self,
        caller: &Caller,
        slug: &str,
        acceptance: Acceptance,
    ) -> Result<ServerView, Error> {
        let link = Arc::clone(
            &self.read(caller, Ability::Manage)?.seen_server(caller.actor(), slug)?.link,
        );
        let (_turn, slug) = (link.listing.lock().await, ServerSlug::from(slug));
        let accept = self.write(caller, Ability::Manage, move |draft| {
            let entry = draft.seen_server(&slug)?.clone();
            let catalogue =
                entry.catalogue.as_deref().cloned().unwrap_or_default().accepted(&acceptance)?;
            if entry.catalogue.as_deref().is_none_or(|old| *old == catalogue) {
                return Ok(entry.view());
            }
            let entry = Entry { catalogue: Some(catalogue.into()), ..entry };
            draft.catalogue_put(EventKind::ServerAccepted, entry.clone());
            Ok(entry.view())
        });
        accept.await
    }

    /// What a server that is not registered lists. Nothing is pinned.
    pub async fn server_preview(
        &self,
        caller: &Caller,
        body: Value,
    ) -> Result<(ProbeResult, Vec<Value>), Error> {
        caller.actor().require(Ability::Manage)?;
        let (spec, secrets) = self.spec_read(&self.state(), caller.actor(), body)?;
        let (spec, given) = (Arc::new(spec), secrets.clone());
        let record = self.write_plain(caller, Ability::Manage, move |draft| {
            draft.state().within_bounds(draft.actor(), |it| it.check_server(None, &spec))?;
            // No registered server has this slug.
            let server =
                draft.server_new(&"(preview)".into(), ServerSource::Api, Arc::clone(&spec))?;
            draft.server_connect(&server);
            let mut vault = draft.state().vault.clone();
            vault.put(draft.inline_seal(
                server.inline_name(),
                vault::origin(&server.place()),
                &given,
            )?);
            Ok((server, vault))
        });
        let ((server, vault), started) = (record.await?, Instant::now());
        let listed = match self.upstream_new(&server, &vault) {
            Ok(upstream) => tools_of(&upstream, &server).await,
            Err(fault) => Err(fault),
        };
        Ok((self.probe_result(&listed, started), listed.unwrap_or_default()))
    }
}
