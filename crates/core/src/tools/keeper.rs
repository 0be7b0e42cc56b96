//! Asks each server for its tools, which is also its probe.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use fleetbook_model::{
    call::Fault, identity::ServerUuid, journal::Facts, probe::ProbeResult, tools::Server,
};
use fleetbook_outbound::mcp::{Upstream, is_relayable};
use serde_json::Value;
use tokio::task::JoinSet;

use super::{Entry, link::Makings};
use crate::{Error, Fleet, draft::Draft, upkeep::Job};

/// However often a server says that its list has changed.
const LEAST_REST: Duration = Duration::from_millis(500);
/// So that a server which keeps changing does not fill the operators' inbox.
const NOTICE_REST: Duration = Duration::from_secs(3600);

impl Fleet {
    /// Lists a server's tools now, and takes in what has changed.
    pub(super) async fn server_list_tools(&self, entry: &Entry) -> Result<(), Error> {
        let _turn = entry.link.listing.lock().await;
        let listed = self.server_ask(entry).await;
        entry.link.listed.send_modify(|count| *count += 1);
        listed
    }

    async fn server_ask(&self, Entry { server, link, .. }: &Entry) -> Result<(), Error> {
        let makings = |server: &Server| Makings::of(server, &self.state().vault);
        let Some(entry) =
            self.state().servers.same(server).filter(|it| it.server.is_enabled).cloned()
        else {
            return Ok(());
        };
        let server = Arc::clone(&entry.server);
        if link.health.lock().ended.as_ref().is_none_or(|(_, used)| *used != makings(&server)) {
            let server = Arc::clone(&server);
            self.maintain(move |draft| Ok(draft.server_connect(&server))).await?;
        }
        let (used, started) = (makings(&server), Instant::now());
        let listed = match self.upstream(&entry) {
            Ok(upstream) => tools_of(&upstream, &server).await,
            Err(fault) => Err(fault),
        };
        let result = self.probe_result(&listed, started);
        let mut unusable = None;
        if let Ok(listed) = listed {
            let old = self.state().servers.same(&server).and_then(|it| it.catalogue.clone());
            let (count, relayable) =
                (listed.len(), listed.into_iter().filter(is_relayable).collect::<Vec<_>>());
            let (dropped, is_trusted) =
                (count - relayable.len(), old.is_none() || server.spec.follow);
            let (catalogue, malformed) = old.as_deref().cloned().unwrap_or_default().after(
                &server.slug,
                relayable,
                is_trusted,
            );
            unusable = Some(dropped + malformed);
            if old.as_deref() != Some(&catalogue) {
                let (server, catalogue) = (Arc::clone(&server), (old, Arc::new(catalogue)));
                let now = self.0.shared.clocks.running();
                let may_tell =
                    link.health.lock().told.is_none_or(|it| now.since(it) >= NOTICE_REST);
                let take =
                    self.maintain(move |it| Ok(it.catalogue_take(&server, &catalogue, may_tell)));
                if take.await? {
                    link.health.lock().told = Some(now);
                }
            }
        }
        let mut health = link.health.lock();
        if health.last.as_ref().is_none_or(|last| last.is_healthy)
            && let Some(cause) = &result.error
        {
            tracing::warn!(server = &*server.slug, cause, "An MCP server did not list its tools");
        }
        health.failures.count(result.is_healthy);
        (health.last, health.unusable) = (Some(result), unusable.unwrap_or(health.unusable));
        health.ended = Some((self.0.shared.clocks.running(), used));
        Ok(())
    }

    pub(super) fn probe_result<T>(
        &self,
        listed: &Result<T, Fault>,
        started: Instant,
    ) -> ProbeResult {
        ProbeResult {
            is_healthy: listed.is_ok(),
            at: self.now(),
            status: if let Err(Fault::Status { status, .. }) = listed {
                Some(*status)
            } else {
                None
            },
            latency_ms: listed.is_ok().then(|| started.elapsed().as_millis() as u64),
            error: listed.as_ref().err().map(|fault| format!("it {fault}")),
        }
    }

    /// Ends every connection, and with it every program.
    pub(crate) fn servers_close(&self) {
        self.state().servers.all().values().for_each(|entry| entry.link.close());
    }
}

pub(super) async fn tools_of(upstream: &Upstream, server: &Server) -> Result<Vec<Value>, Fault> {
    // A short timeout is meant for calls, and a program may first have to be installed.
    let patience = server
        .spec
        .timeout()
        .max(Duration::from_secs(if server.spec.command.is_some() { 60 } else { 0 }));
    let late =
        |_| Fault::Garbled(format!("no list of tools came within {} ms", patience.as_millis()));
    tokio::time::timeout(patience, upstream.tools()).await.map_err(late)?
}

impl Draft<'_, '_> {
    /// Records that a server is dialled or started, and with which credentials.
    pub(super) fn server_connect(&mut self, server: &Server) -> i64 {
        let credentials = self.state().vault.ids_for(server);
        self.credentials_bind(server, &server.place());
        self.journal(
            "server.connected",
            Facts { subject: Some(server.slug.to_string()), credentials, ..Facts::default() },
        )
    }
}

pub(crate) struct Keeper {
    fleet: Fleet,
    under_way: JoinSet<(ServerUuid, Result<(), Error>)>,
    asked: HashSet<ServerUuid>,
}

impl Keeper {
    pub fn new(fleet: Fleet) -> Self {
        Self { fleet, under_way: JoinSet::new(), asked: HashSet::new() }
    }

    /// Waits for the listings that are under way.
    pub async fn finish(&mut self) -> Result<(), Error> {
        while let Some(Ok((uuid, listed))) = self.under_way.join_next().await {
            self.asked.remove(&uuid);
            listed?;
        }
        Ok(())
    }
}

impl Job for Keeper {
    async fn tick(&mut self) -> Result<(), Error> {
        while let Some(Ok((uuid, listed))) = self.under_way.try_join_next() {
            self.asked.remove(&uuid);
            listed?;
        }
        let (state, shared) = (self.fleet.state(), &self.fleet.0.shared);
        let (now, interval) = (shared.clocks.running(), shared.probe_interval(&state));
        for entry @ Entry { server, link, .. } in state.servers.all().values() {
            if !server.is_enabled {
                link.close();
                link.health.lock().ended = None;
                continue;
            }
            let health = link.health.lock();
            let is_due = !self.asked.contains(&server.uuid)
                && link.listing.try_lock().is_ok()
                && health.ended.as_ref().is_none_or(|(ended, used)| {
                    let rested = now.since(*ended);
                    rested >= health.failures.rest(interval, false)
                        || *used != Makings::of(server, &state.vault)
                        || (rested >= LEAST_REST && link.has_new_list())
                });
            if is_due {
                let (fleet, entry) = (self.fleet.clone(), entry.clone());
                self.asked.insert(server.uuid);
                self.under_way.spawn(async move {
                    (entry.server.uuid, fleet.server_list_tools(&entry).await)
                });
            }
        }
        Ok(())
    }
}
