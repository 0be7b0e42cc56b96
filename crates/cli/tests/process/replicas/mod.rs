//! Several servers on one PostgreSQL, each a process. Each test starts that PostgreSQL too.

mod failover;
mod faults;
mod starting;

use serde_json::Value;
use tokio::process::Command;

use crate::support::{Api, Home, Postgres, Process, Server, wait_until};

const KEY: &str = "the-operator-key-of-all-replicas";

struct Site {
    home: Home,
    postgres: Postgres,
}

impl Site {
    async fn start() -> Self {
        Self { home: Home::new(), postgres: Postgres::start().await }
    }

    /// The replica `name` has a data folder of that name.
    fn command(&self, name: &str, arguments: &str) -> Command {
        let mut command = self.home.command(&format!("serve --data {name} {arguments}"));
        command.envs([
            ("FLEETBOOK_DATABASE", &*self.postgres.url()),
            ("FLEETBOOK_MASTER_KEY", &"5a".repeat(32)),
            ("FLEETBOOK_OPERATOR_KEY", KEY),
            ("FLEETBOOK_LISTEN", "127.0.0.1:0"),
        ]);
        command
    }

    async fn serve(&self, name: &str, arguments: &str) -> Server {
        self.home.served(Process::start(&mut self.command(name, arguments)), name).await
    }
}

async fn wait_for_replicas(api: &Api, count: usize) -> Vec<Value> {
    let what = format!("{count} replicas");
    wait_until(&what, async || api.list("replicas").await.len() == count).await;
    api.list("replicas").await
}
