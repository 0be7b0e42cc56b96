//! The NATS door: takes what agents publish to their outboxes, while the core copies their inboxes.

mod outbox;
mod publication;

use std::{convert::Infallible, time::Duration};

use fleetbook_core::Fleet;
use fleetbook_outbound::{
    DialError, Guard,
    nats::{Address, Link},
};
use tokio_util::sync::CancellationToken;

const REST: Duration = Duration::from_secs(1);

/// Stays connected while this server leads, until `stop`. No failure of NATS ends it.
pub async fn serve(address: Address, guard: Guard, fleet: Fleet, stop: CancellationToken) {
    let serving = || async {
        let mut logged = String::new();
        loop {
            let Err(error) = connection(&address, guard, &fleet, &mut logged).await;
            let cause = error.to_string();
            if cause != logged {
                tracing::warn!(nats = %address, cause, "NATS is unavailable; its mail waits");
                logged = cause;
            }
            tokio::time::sleep(REST).await;
        }
    };
    stop.run_until_cancelled(fleet.while_leading(serving)).await;
}

async fn connection(
    address: &Address,
    guard: Guard,
    fleet: &Fleet,
    logged: &mut String,
) -> Result<Infallible, DialError> {
    let link = Link::open(address, guard).await?;
    let outbox = link.outbox().await?;
    tracing::info!(nats = %address, "Connected to NATS");
    logged.clear();
    tokio::select! {
        ended = outbox::drain(fleet, outbox) => ended,
        ended = fleet.inboxes_copy(&link) => ended,
        error = link.lost() => Err(error),
    }
}
