//! The servers in memory, with their tools.

use std::sync::Arc;

use fleetbook_model::tools::{Catalogue, Pass, Server, ServerSlug, Tool, ToolRefusal};
use fleetbook_store::{StoreError, Tx};
use imbl::{HashMap, OrdMap};

use super::link::Link;

#[derive(Clone, Default)]
pub(crate) struct Servers {
    by_slug: OrdMap<ServerSlug, Entry>,
    /// By both of a tool's names. Only the one has a dot.
    tools: HashMap<String, Arc<Tool>>,
    pub passes: HashMap<String, Arc<Pass>>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub server: Arc<Server>,
    /// `None` until the server has first listed its tools.
    pub catalogue: Option<Arc<Catalogue>>,
    /// Shared by every version of the server.
    pub link: Arc<Link>,
}

impl Entry {
    pub fn tools(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.catalogue.iter().flat_map(|catalogue| &catalogue.tools)
    }
}

impl Servers {
    /// Those that are also in `old` keep their connections.
    pub fn load(tx: &mut Tx, old: &Self) -> Result<Self, StoreError> {
        let passes = tx.passes()?.into_iter().map(|pass| (pass.digest.clone(), Arc::new(pass)));
        let mut servers = Self { passes: passes.collect(), ..Self::default() };
        for (server, catalogue) in tx.servers()? {
            let link = old.same(&server).map_or_else(Arc::default, |old| Arc::clone(&old.link));
            servers.put(Entry { server: server.into(), catalogue: catalogue.map(Arc::new), link });
        }
        Ok(servers)
    }

    pub fn all(&self) -> &OrdMap<ServerSlug, Entry> {
        &self.by_slug
    }

    pub fn get(&self, slug: &str) -> Option<&Entry> {
        self.by_slug.get(slug)
    }

    pub fn require(&self, slug: &str) -> Result<&Entry, ToolRefusal> {
        self.get(slug).ok_or_else(|| ToolRefusal::ServerNotFound(slug.into()))
    }

    /// `server` as it is now, unless another has taken its slug since.
    pub fn same(&self, server: &Server) -> Option<&Entry> {
        self.get(&server.slug).filter(|entry| entry.server.uuid == server.uuid)
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name)
    }

    pub fn put(&mut self, entry: Entry) {
        self.remove(&entry.server.slug);
        for tool in entry.tools() {
            self.tools.insert(tool.dotted.clone(), Arc::clone(tool));
            self.tools.insert(tool.exposed.clone(), Arc::clone(tool));
        }
        self.by_slug.insert(entry.server.slug.clone(), entry);
    }

    pub fn remove(&mut self, slug: &str) {
        for tool in self.by_slug.remove(slug).iter().flat_map(Entry::tools) {
            self.tools.remove(&tool.dotted);
            self.tools.remove(&tool.exposed);
        }
    }
}
