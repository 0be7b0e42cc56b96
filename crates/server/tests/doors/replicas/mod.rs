//! Several servers on one database. With `peers`, each request of a client goes to the next one.

mod calls;
mod liveness;
mod mcp;
mod reads;

use crate::support::{Client, Setup, TestApp};

fn three() -> Setup {
    Setup { peers: 2, ..Setup::default() }
}

/// `client`, once for each replica. The first leads.
fn at_each(app: &TestApp, client: &Client) -> [Client; 3] {
    [0, 1, 2].map(|place| client.at(app.addresses()[place]))
}
