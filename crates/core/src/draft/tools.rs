//! A draft's changes to the MCP servers, and to the approvals of tool calls that wait to be used.

use std::sync::Arc;

use fleetbook_model::{
    budget::{Account, Spend},
    event::EventKind,
    journal::Facts,
    mail::{Notice, Routing},
    tools::{Catalogue, Pass, Server},
};
use serde_json::json;

use super::Draft;
use crate::{mirror::Item, tools::Entry};

impl Draft<'_, '_> {
    pub fn server_put(&mut self, entry: Entry) {
        self.tx.server_put(&entry.server);
        self.record_server(EventKind::ServerSet, &entry.server);
        self.state.servers.put(entry);
    }

    pub fn server_delete(&mut self, server: &Server) {
        self.tx.server_delete(&server.slug);
        self.state.servers.remove(&server.slug);
        self.record_server(EventKind::ServerRemoved, server);
    }

    pub fn catalogue_put(&mut self, kind: EventKind, entry: Entry) {
        entry.catalogue.iter().for_each(|it| self.tx.catalogue_set(&entry.server.slug, it));
        self.record_server(kind, &entry.server);
        entry.link.health.lock().told.take_if(|_| kind == EventKind::ServerAccepted);
        self.state.servers.put(entry);
    }

    /// Takes what `server` has listed, unless it or its `old` catalogue has changed since. If it `may_tell`,
    /// and that withholds a tool that was not withheld before, it tells the human and returns true.
    pub fn catalogue_take(
        &mut self,
        server: &Server,
        (old, catalogue): &(Option<Arc<Catalogue>>, Arc<Catalogue>),
        may_tell: bool,
    ) -> bool {
        let entry = self.state.servers.same(server).filter(|it| it.server.spec == server.spec);
        let Some(entry) = entry.filter(|it| it.catalogue == *old).cloned() else { return false };
        let was_withheld =
            |dotted: &str| self.state.servers.tool(dotted).is_some_and(|it| it.is_withheld());
        let has_news = may_tell && catalogue.withheld().any(|tool| !was_withheld(&tool.dotted));
        self.catalogue_put(
            EventKind::ServerListed,
            Entry { catalogue: Some(Arc::clone(catalogue)), ..entry },
        );
        if has_news {
            let (slug, count) = (&server.slug, catalogue.withheld().count());
            let text = format!(
                "The server `{slug}` has changed its tools. Withheld until you accept them: {count}. `fleetbook server accept {slug}` shows the difference."
            );
            let notice = Notice::new("tools.withheld", json!({ "text": text, "server": slug }));
            self.notify(
                notice,
                &Routing::one(None),
                Facts { subject: Some(slug.to_string()), ..Facts::default() },
            );
        }
        has_news
    }

    pub fn pass_put(&mut self, pass: Pass) {
        self.tx.pass_put(&pass);
        self.share(Item::Pass(pass.digest.clone()));
        self.state.servers.passes.insert(pass.digest.clone(), pass.into());
    }

    pub fn pass_delete(&mut self, digest: &str) {
        self.tx.pass_delete(digest);
        self.share(Item::Pass(digest.to_owned()));
        self.state.servers.passes.remove(digest);
    }

    /// Takes back what a tool call was debited.
    pub fn accounts_credit(&mut self, accounts: &[Account], spend: Spend) {
        accounts.iter().for_each(|account| self.state.calls.ledger.credit(account, spend));
        self.takings.accounts.extend_from_slice(accounts);
    }

    fn record_server(&mut self, kind: EventKind, server: &Server) {
        self.record(kind, server.uuid.to_string(), |event| {
            (event.server, event.team) = (Some(server.slug.clone()), server.spec.team.clone());
        });
    }
}
