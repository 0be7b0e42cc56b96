//! Takes parcels from the outboxes. Each leaves NATS only after what came of it is committed.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use fleetbook_core::{
    Bounce, Caller, Credential, Error, Fleet,
    StoreError::{Damaged, Panicked, Statement},
};
use fleetbook_model::refusal::Refusal;
use fleetbook_outbound::{
    DialError,
    nats::{Outbox, Parcel},
};
use futures_util::future::try_join_all;

use super::publication::Publication;

const REST: Duration = Duration::from_secs(1);

pub async fn drain(fleet: &Fleet, mut outbox: Outbox) -> Result<Infallible, DialError> {
    loop {
        let parcels = outbox.next().await?;
        // Each sender's are taken in order, and different senders share commits.
        let mut lanes: HashMap<&str, Vec<&Parcel>> = HashMap::new();
        parcels.iter().for_each(|parcel| lanes.entry(parcel.token()).or_default().push(parcel));
        try_join_all(Vec::from_iter(lanes.into_values().map(|lane| lane_take(fleet, lane))))
            .await?;
    }
}

async fn lane_take(fleet: &Fleet, lane: Vec<&Parcel>) -> Result<(), DialError> {
    for parcel in lane {
        loop {
            let Err(error) = take(fleet, parcel).await else { break parcel.settle().await? };
            tracing::error!(error = &error as &dyn std::error::Error, "Mail from NATS must wait");
            // These may be this parcel's own doing, so the others do not wait for it.
            if matches!(error, Error::Store(Statement(_) | Damaged(_) | Panicked)) {
                break parcel.set_aside().await?;
            }
            tokio::time::sleep(REST).await;
        }
    }
    Ok(())
}

/// A refusal is an outcome like any other. Only the database makes this fail.
async fn take(fleet: &Fleet, parcel: &Parcel) -> Result<(), Error> {
    let publication = Publication::read(parcel.body(), &parcel.id);
    let id = publication.as_ref().ok().and_then(Publication::id).unwrap_or(&parcel.id).to_owned();
    let (mut caller, mut is_recorded) = (None, false);
    let attempt = async {
        let key = parcel.key().ok_or(Refusal::KeyMissing)?;
        let caller: &Caller = caller.insert(fleet.authenticate(&Credential::Key(key)).await?);
        fleet.outbox_check(caller, parcel.token())?;
        match publication? {
            Publication::Letter(letter) => {
                let sent = fleet.message_send(caller, &letter).await;
                // A key that has just been revoked could record nothing.
                is_recorded = !matches!(sent, Err(Error::Refused(Refusal::KeyInvalid)));
                sent.map(drop)
            }
            Publication::Acknowledgement(numbers) => {
                fleet.mailbox(caller, None)?.acknowledge(numbers).await.map(drop)
            }
        }
    };
    let refusal = match attempt.await {
        Err(Error::Refused(refusal)) => refusal,
        other => return other,
    };
    let unrecorded = (!is_recorded).then(|| String::from_utf8_lossy(parcel.body()).into_owned());
    let outbox = parcel.token().to_owned();
    fleet.bounce(Bounce { outbox, caller, id, unrecorded, refusal }).await
}
