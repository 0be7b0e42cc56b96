//! `[calls]` in `fleetbook.toml`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{budget::Spend, card::Runtime, input::Field, money::Money, settings::duration};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallSettings {
    /// For an agent whose card gives none.
    pub timeout: Duration,
    pub estimate: Spend,
    /// How many calls a chain may have.
    pub max_depth: usize,
    /// How many executions are kept, and how many MiB of their requests and responses.
    pub kept: i64,
    pub kept_mib: i64,
    pub probe_interval: Duration,
}

impl Default for CallSettings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5 * 60),
            estimate: Spend { usd: 0.05.into(), tokens: 2000 },
            max_depth: 5,
            kept: 1_000_000,
            kept_mib: 10 * 1024,
            probe_interval: Duration::from_secs(30),
        }
    }
}

impl CallSettings {
    pub(crate) fn read(field: &Field) -> Self {
        let (mut table, mut settings) = (field.object(), Self::default());
        table.optional("timeout", |it| settings.timeout = duration(it, Runtime::MILLIS));
        table.optional("estimate_usd", |it| settings.estimate.usd = Money::read(it));
        table.optional("estimate_tokens", |it| settings.estimate.tokens = Spend::read_tokens(it));
        table.optional("max_depth", |it| settings.max_depth = it.integer(1..=100) as usize);
        table.optional("keep", |it| settings.kept = it.integer(100..=10_000_000_000));
        table.optional("keep_mib", |it| settings.kept_mib = it.integer(1..=1 << 30));
        table.optional("probe_interval", |it| {
            settings.probe_interval = duration(it, crate::probe::INTERVAL_MS);
        });
        table.deny_unknown();
        settings
    }
}
