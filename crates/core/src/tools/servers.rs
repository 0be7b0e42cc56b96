//! The registry of MCP servers.

use std::{collections::BTreeMap, ops::Bound, sync::Arc, time::Instant};

use fleetbook_model::{
    access::Ability,
    event::EventKind,
    identity::ServerUuid,
    probe::ProbeResult,
    refusal::Refusal,
    time::Timestamp,
    tools::{Acceptance, Server, ServerSlug, ServerSource, ServerSpec, ToolRefusal, ToolView},
    vault::{self, Holder, Secrets},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Entry, keeper::tools_of};
use crate::{Caller, Error, Fleet, Page, Window, draft::Draft, state::State};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = McpServer)]
pub struct ServerView {
    pub slug: ServerSlug,
    pub uuid: ServerUuid,
    pub source: ServerSource,
    pub enabled: bool,
    pub spec: ServerSpec,
    pub health: ServerHealth,
    /// How many tools it offers, and how many wait for an operator. `null` until it has first listed them.
    pub tools: Option<usize>,
    pub withheld: usize,
    pub created_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ServerHealth {
    /// `null` if it has not been asked since the start.
    pub last_probe: Option<ProbeResult>,
    /// Whether calls are refused, since too many in a row have failed.
    pub is_circuit_open: bool,
    /// How many of the tools that it lists are malformed, and left out.
    pub unusable_tools: usize,
}

impl Entry {
    fn view(&self) -> ServerView {
        let (server, health) = (&self.server, self.link.health.lock());
        ServerView {
            slug: server.slug.clone(),
            uuid: server.uuid,
            source: server.source,
            enabled: server.is_enabled,
            spec: server.spec.shown(),
            health: ServerHealth {
                last_probe: health.last.clone(),
                is_circuit_open: self.link.limits.lock().1.is_open(&server.spec),
                unusable_tools: health.unusable,
            },
            tools: self
                .catalogue
                .as_ref()
                .map(|it| it.tools.iter().filter(|it| it.offered().is_some()).count()),
            withheld: self.catalogue.as_ref().map_or(0, |it| it.withheld().count()),
            created_by: server.created_by.clone(),
            created_at: server.created_at,
            updated_at: server.updated_at,
        }
    }
}

impl Fleet {
    /// In the order of their slugs.
    pub fn server_list(
        &self,
        caller: &Caller,
        window: &Window,
    ) -> Result<Page<ServerView>, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let start = window.cursor.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        Ok(window.page(state.servers.all().range::<_, str>((start, Bound::Unbounded)), Entry::view))
    }

    pub fn server_get(&self, caller: &Caller, slug: &str) -> Result<ServerView, Refusal> {
        Ok(self.read(caller, Ability::FleetRead)?.servers.require(slug)?.view())
    }

    /// Every tool that is known of a server, withheld or not.
    pub fn server_tools(
        &self,
        caller: &Caller,
        slug: &str,
        window: &Window,
    ) -> Result<Page<ToolView>, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let entry = state.servers.require(slug)?;
        window.page_by_place(
            entry.tools(),
            |_| true,
            |tool| tool.view(entry.server.allows(tool.name())),
        )
    }

    /// Registers a server or changes it, and waits for its tools. `edit` makes the new spec from the
    /// one in force, if there is one. It runs in the transaction, so no edit loses another.
    pub async fn server_put(
        &self,
        caller: &Caller,
        slug: &str,
        edit: impl Fn(Option<&ServerSpec>) -> Result<Value, Refusal> + Send + 'static,
    ) -> Result<ServerView, Error> {
        caller.actor().require(Ability::Administer)?;
        let (slug, fleet) = (ServerSlug::parse(slug)?, self.clone());
        let own = slug.clone();
        let put = self.write(caller, Ability::Administer, move |draft| {
            let old = draft.state().editable_server(&own)?.cloned();
            let (spec, secrets) = fleet.spec_read(edit(old.as_ref().map(|it| &*it.spec))?)?;
            Ok(draft.server_declare(&own, ServerSource::Api, spec.into(), &secrets)?)
        });
        put.await?;
        self.server_refresh(caller, &slug).await
    }

    /// Its pins go with it. Its calls stay on record.
    pub async fn server_delete(&self, caller: &Caller, slug: &str) -> Result<(), Error> {
        let slug = ServerSlug::from(slug);
        let delete = self.write(caller, Ability::Administer, move |draft| {
            let server = draft.state().editable_server(&slug)?.cloned();
            let server =
                server.ok_or_else(|| Refusal::from(ToolRefusal::ServerNotFound(slug.clone())))?;
            Ok(draft.server_remove(&server)?)
        });
        delete.await
    }

    /// It works for a server from the file too, and outlasts edits to that.
    pub async fn server_enable(
        &self,
        caller: &Caller,
        slug: &str,
        is_enabled: bool,
    ) -> Result<ServerView, Error> {
        let slug = ServerSlug::from(slug);
        let enable = self.write(caller, Ability::Administer, move |draft| {
            let mut entry = draft.state().servers.require(&slug).map_err(Refusal::from)?.clone();
            if entry.server.is_enabled != is_enabled {
                entry.server =
                    Server { is_enabled, updated_at: draft.now, ..Server::clone(&entry.server) }
                        .into();
                draft.server_put(entry.clone());
            }
            Ok(entry.view())
        });
        enable.await
    }

    /// Asks a server for its tools now. Its `health` says how that went.
    pub async fn server_refresh(&self, caller: &Caller, slug: &str) -> Result<ServerView, Error> {
        let state = self.read(caller, Ability::Administer)?;
        let entry = state.servers.require(slug).map_err(Refusal::from)?.clone();
        drop(state);
        self.server_list_tools(&entry).await?;
        Ok(self.server_get(caller, slug)?)
    }

    pub async fn server_accept(
        &self,
        caller: &Caller,
        slug: &str,
        acceptance: Acceptance,
    ) -> Result<ServerView, Error> {
        let link = Arc::clone(
            &self
                .read(caller, Ability::Administer)?
                .servers
                .require(slug)
                .map_err(Refusal::from)?
                .link,
        );
        let (_turn, slug) = (link.listing.lock().await, ServerSlug::from(slug));
        let accept = self.write(caller, Ability::Administer, move |draft| {
            let entry = draft.state().servers.require(&slug).map_err(Refusal::from)?.clone();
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
        caller.actor().require(Ability::Administer)?;
        let (spec, secrets) = self.spec_read(body)?;
        let (spec, given) = (Arc::new(spec), secrets.clone());
        let record = self.write_plain(caller, Ability::Administer, move |draft| {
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

    fn spec_read(&self, mut body: Value) -> Result<(ServerSpec, Secrets), Refusal> {
        let secrets = Secrets::take_at(&mut body, "/auth")?;
        let spec = ServerSpec::read_remote(&body)?;
        let checked = self.0.agents.check(spec.url.as_deref().unwrap_or_default());
        checked.map_err(|why| Refusal::invalid("url", format!("cannot be used: {why}")))?;
        Ok((spec, secrets))
    }
}

impl State {
    fn editable_server(&self, slug: &str) -> Result<Option<&Arc<Server>>, Refusal> {
        match self.servers.get(slug).map(|entry| &entry.server) {
            Some(server) if server.source == ServerSource::File => {
                Err(ToolRefusal::OwnedByFile(server.slug.clone()).into())
            }
            server => Ok(server),
        }
    }
}

impl Draft<'_, '_> {
    /// Makes the registry agree with `fleetbook.toml`, which takes over a slug that the API has used.
    pub fn servers_follow(
        &mut self,
        declared: &BTreeMap<ServerSlug, Arc<ServerSpec>>,
    ) -> Result<(), Refusal> {
        for Entry { server, .. } in self.state().servers.all().clone().values() {
            if (server.source == ServerSource::File) != declared.contains_key(&server.slug) {
                self.server_remove(server)?;
            }
        }
        declared.iter().try_for_each(|(slug, spec)| {
            self.server_declare(slug, ServerSource::File, Arc::clone(spec), &Secrets::default())
        })
    }

    fn server_declare(
        &mut self,
        slug: &ServerSlug,
        source: ServerSource,
        spec: Arc<ServerSpec>,
        secrets: &Secrets,
    ) -> Result<(), Refusal> {
        let old = self.state().servers.get(slug).cloned();
        let is_same = old.as_ref().is_some_and(|old| old.server.spec == spec);
        let entry = match old {
            Some(old) => Entry {
                server: Server { spec, updated_at: self.now, ..Server::clone(&old.server) }.into(),
                ..old
            },
            None => Entry {
                server: self.server_new(slug, source, spec)?.into(),
                catalogue: None,
                link: Arc::default(),
            },
        };
        let server = &*entry.server;
        self.inline_set(
            server.inline_name(),
            server.auth(),
            vault::origin(&server.place()),
            secrets,
        )?;
        if !is_same {
            self.server_put(entry);
        }
        Ok(())
    }

    fn server_new(
        &self,
        slug: &ServerSlug,
        source: ServerSource,
        spec: Arc<ServerSpec>,
    ) -> Result<Server, Refusal> {
        if source == ServerSource::Api && self.state().servers.all().len() >= Server::MAX_COUNT {
            return Err(Refusal::LimitReached { what: "servers", limit: Server::MAX_COUNT });
        }
        let created_by =
            if source == ServerSource::Api { self.actor().name() } else { "fleetbook.toml" };
        Ok(Server {
            slug: slug.clone(),
            uuid: ServerUuid(uuid::Uuid::new_v4()),
            source,
            spec,
            is_enabled: true,
            created_by: created_by.to_owned(),
            created_at: self.now,
            updated_at: self.now,
        })
    }

    fn server_remove(&mut self, server: &Server) -> Result<(), Refusal> {
        self.server_delete(server);
        self.inline_set(server.inline_name(), [].iter(), None, &Secrets::default())
    }
}
