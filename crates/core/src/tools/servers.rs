//! Registering, changing and removing MCP servers.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use fleetbook_model::{
    access::{Ability, Actor},
    identity::ServerUuid,
    refusal::Refusal,
    tools::{Server, ServerSlug, ServerSource, ServerSpec, ToolRefusal},
    vault::{self, Holder, Secrets},
};
use serde_json::Value;

use super::{Entry, ServerView};
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

/// How long a change waits for the server's tools. After that, the listing goes on without it.
const LISTING_PATIENCE: Duration = Duration::from_secs(5);

/// What is `None` stays as it is.
#[derive(Clone)]
pub struct ServerEdit {
    /// With its new secrets inline.
    pub spec: Value,
    pub is_enabled: Option<bool>,
    pub request_headers: Option<Vec<String>>,
}

impl Fleet {
    /// Registers a server or changes it, and waits a while for its tools. `edit` makes the new spec
    /// from the one in force, if there is one. It runs in the transaction, so no edit loses another.
    pub async fn server_put(
        &self,
        caller: &Caller,
        slug: &str,
        edit: impl Fn(Option<&ServerSpec>) -> Result<Value, Refusal> + Send + 'static,
    ) -> Result<ServerView, Error> {
        caller.actor().require(Ability::Manage)?;
        let slug = ServerSlug::parse(slug)?;
        let own = caller.clone();
        let plan = move |state: &State| {
            if state.seen_server(own.actor(), &slug).is_err() {
                state.check_slug_free(own.actor(), &slug)?;
            }
            let spec = edit(state.editable_server(&slug)?.map(|it| &*it.spec))?;
            Ok((slug.clone(), ServerEdit { spec, is_enabled: None, request_headers: None }))
        };
        self.server_write(caller, plan).await
    }

    /// Registers a server that is new. With no `slug`, it gets a free one that is made from `name`.
    pub async fn server_create(
        &self,
        caller: &Caller,
        name: String,
        slug: Option<ServerSlug>,
        edit: ServerEdit,
    ) -> Result<ServerView, Error> {
        caller.actor().require(Ability::Administer)?;
        let plan = move |state: &State| {
            let is_taken = |slug: &str| state.servers.get(slug).is_some();
            match slug.clone() {
                Some(slug) if is_taken(&slug) => Err(ToolRefusal::ServerExists(slug).into()),
                Some(slug) => Ok((slug, edit.clone())),
                None => Ok((ServerSlug::numbered(&name, is_taken), edit.clone())),
            }
        };
        self.server_write(caller, plan).await
    }

    /// Changes `server` as it is by then, unless it has been removed.
    pub async fn server_edit(
        &self,
        caller: &Caller,
        server: &ServerView,
        edit: impl Fn(&ServerView) -> Result<ServerEdit, Refusal> + Send + 'static,
    ) -> Result<ServerView, Error> {
        caller.actor().require(Ability::Administer)?;
        let (slug, uuid) = (server.slug.clone(), server.uuid);
        let plan = move |state: &State| {
            state.editable_server(&slug)?;
            let entry = state.servers.get(&slug).filter(|it| it.server.uuid == uuid);
            let entry = entry.ok_or_else(|| ToolRefusal::ServerNotFound(slug.clone()))?;
            Ok((slug.clone(), edit(&entry.view())?))
        };
        self.server_write(caller, plan).await
    }

    async fn server_write(
        &self,
        caller: &Caller,
        plan: impl Fn(&State) -> Result<(ServerSlug, ServerEdit), Refusal> + Send + 'static,
    ) -> Result<ServerView, Error> {
        let fleet = self.clone();
        let write = self.write(caller, Ability::Manage, move |draft| {
            let (slug, ServerEdit { spec, is_enabled, request_headers }) = plan(draft.state())?;
            let (state, actor) = (draft.state(), draft.actor());
            let (spec, secrets) = fleet.spec_read(state, actor, spec)?;
            let old = state.seen_server(actor, &slug).map(|it| &*it.server.spec).ok();
            state.within_bounds(actor, |bounds| bounds.check_server(old, &spec))?;
            draft.server_declare(&slug, ServerSource::Api, spec.into(), &secrets, |server| {
                is_enabled.into_iter().for_each(|it| server.is_enabled = it);
                request_headers.into_iter().for_each(|it| server.request_headers = it);
            })?;
            Ok(slug)
        });
        let slug: ServerSlug = write.await?;
        let entry = self.state().servers.require(&slug).map_err(Refusal::from)?.clone();
        let fleet = self.clone();
        let listing = tokio::spawn(async move { fleet.server_list_tools(&entry).await });
        if let Ok(Ok(listed)) = tokio::time::timeout(LISTING_PATIENCE, listing).await {
            listed?;
        }
        Ok(self.server_get(caller, &slug)?)
    }

    /// Its pins go with it. Its calls stay on record.
    pub async fn server_delete(&self, caller: &Caller, slug: &str) -> Result<(), Error> {
        let slug = ServerSlug::from(slug);
        let delete = self.write(caller, Ability::Manage, move |draft| {
            let server = Arc::clone(&draft.seen_server(&slug)?.server);
            draft.state().editable_server(&slug)?;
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
        let enable = self.write(caller, Ability::Manage, move |draft| {
            let mut entry = draft.seen_server(&slug)?.clone();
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

    pub(super) fn spec_read(
        &self,
        state: &State,
        actor: Actor,
        mut body: Value,
    ) -> Result<(ServerSpec, Secrets), Refusal> {
        let secrets = Secrets::take_at(&mut body, "/auth")?;
        let mut spec = ServerSpec::read_remote(&body)?;
        spec.team = state.team_for(actor, spec.team.take())?;
        let checked = self.0.agents.check(spec.url.as_deref().unwrap_or_default());
        checked.map_err(|why| Refusal::invalid("url", format!("cannot be used: {why}")))?;
        Ok((spec, secrets))
    }
}

impl State {
    /// For a slug under which `actor` sees no server.
    fn check_slug_free(&self, actor: Actor, slug: &str) -> Result<(), Refusal> {
        if self.servers.get(slug).is_some() {
            return Err(Refusal::NameReserved(slug.to_owned()));
        }
        self.check_unclaimed(actor, slug, |card| {
            card.allowed_tools().iter().any(|it| it.server() == slug)
        })
    }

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
            let secrets = Secrets::default();
            self.server_declare(slug, ServerSource::File, Arc::clone(spec), &secrets, |_| {})
        })
    }

    fn server_declare(
        &mut self,
        slug: &ServerSlug,
        source: ServerSource,
        spec: Arc<ServerSpec>,
        secrets: &Secrets,
        amend: impl FnOnce(&mut Server),
    ) -> Result<(), Refusal> {
        let old = self.state().servers.get(slug).cloned();
        let mut server = match &old {
            Some(Entry { server: old, .. }) => {
                let moved_at = (old.spec.team != spec.team).then_some(self.now).or(old.moved_at);
                Server { spec, moved_at, ..Server::clone(old) }
            }
            None => self.server_new(slug, source, spec)?,
        };
        amend(&mut server);
        self.inline_set(
            server.inline_name(),
            server.auth(),
            vault::origin(&server.place()),
            secrets,
        )?;
        if old.as_ref().is_none_or(|old| *old.server != server) {
            let (catalogue, link) = old.map(|it| (it.catalogue, it.link)).unwrap_or_default();
            let server = Server { updated_at: self.now, ..server }.into();
            self.server_put(Entry { server, catalogue, link });
        }
        Ok(())
    }

    pub(super) fn server_new(
        &self,
        slug: &ServerSlug,
        source: ServerSource,
        spec: Arc<ServerSpec>,
    ) -> Result<Server, Refusal> {
        if source == ServerSource::Api {
            Refusal::check_limit("servers", self.state().servers.all().len(), Server::MAX_COUNT)?;
        }
        let created_by =
            if source == ServerSource::Api { self.actor().name() } else { "fleetbook.toml" };
        Ok(Server {
            slug: slug.clone(),
            uuid: ServerUuid(uuid::Uuid::new_v4()),
            source,
            spec,
            is_enabled: true,
            request_headers: Vec::new(),
            created_by: created_by.to_owned(),
            created_at: self.now,
            updated_at: self.now,
            moved_at: None,
        })
    }

    fn server_remove(&mut self, server: &Server) -> Result<(), Refusal> {
        self.server_delete(server);
        if let Some(team) = &server.spec.team {
            self.team_cards_amend(team, |card| {
                let lists = card.allowed_tools.iter_mut();
                lists.for_each(|list| list.retain(|it| it.server() != &*server.slug));
            })?;
        }
        self.inline_set(server.inline_name(), [].iter(), None, &Secrets::default())
    }
}
