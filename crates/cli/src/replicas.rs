//! `fleetbook replicas`.

use fleetbook_model::cluster::ReplicaView;

use crate::{
    session::{Limit, Plain},
    table,
};

pub async fn run(options: Plain) -> anyhow::Result<()> {
    let show = |replicas: Vec<ReplicaView>| {
        let headings = ["REPLICA", "ADDRESS", "ROLE", "VERSION", "JOINED"];
        table::print(headings, 2, replicas.iter().map(row), "No server is running.")
    };
    options.open()?.list((&["replicas"], Vec::new()), Limit::NONE, show).await
}

fn row(replica: &ReplicaView) -> [String; 5] {
    let role = match (replica.is_leader, replica.is_draining) {
        (true, _) => "leader",
        (_, true) => "draining",
        _ => "replica",
    };
    [
        replica.id.clone(),
        replica.address.clone(),
        role.to_owned(),
        replica.version.clone(),
        replica.joined_at.to_string(),
    ]
}
