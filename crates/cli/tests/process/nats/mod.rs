//! The NATS door, against a real `nats-server` that runs what `fleetbook nats config` prints.
//!
//! All but one are ignored by default, since they need that program. `scripts/test` runs them.

mod isolation;
mod mail;
mod outages;
mod site;
