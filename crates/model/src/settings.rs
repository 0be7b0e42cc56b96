//! The settings in `fleetbook.toml`.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    budget::Budget,
    call::{CallSettings, Prices},
    input::{Field, IssueKind},
    mission::MissionSettings,
    models::Models,
    policy::Policy,
    sso::SsoSettings,
    team::TeamNames,
    tools::{ServerSlug, ServerSpec},
};

/// The bounds of a heartbeat timeout: a tenth of a second to thirty days.
pub const TIMEOUT_MS: RangeInclusive<i64> = 100..=30 * 24 * 60 * 60 * 1000;
/// The bounds of a sub-agent's life: a second to thirty days.
pub const SPAWN_TTL_SECONDS: RangeInclusive<i64> = 1..=30 * 24 * 60 * 60;

const DEFAULT_SPAWN_NAMES: [&str; 9] =
    ["TARS", "CASE", "Ava", "R2-D2", "K-2SO", "MAX", "Johnny 5", "Bishop", "Marvin"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub presence_timeout: Duration,
    pub spawn_names: Vec<String>,
    pub spawn_ttl: Duration,
    pub events_kept: i64,
    pub calls: CallSettings,
    pub prices: Prices,
    pub models: Models,
    pub missions: MissionSettings,
    pub team_names: TeamNames,
    /// The teams that have a budget.
    pub teams: BTreeMap<String, Budget>,
    pub servers: BTreeMap<ServerSlug, Arc<ServerSpec>>,
    pub sso: Option<Arc<SsoSettings>>,
    /// From `policy.toml`.
    pub policy: Policy,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            presence_timeout: Duration::from_secs(5 * 60),
            spawn_names: DEFAULT_SPAWN_NAMES.map(str::to_owned).into(),
            spawn_ttl: Duration::from_secs(8 * 60 * 60),
            events_kept: 250_000,
            calls: CallSettings::default(),
            prices: Prices::default(),
            models: Models::default(),
            missions: MissionSettings::default(),
            team_names: TeamNames::new(),
            teams: BTreeMap::new(),
            servers: BTreeMap::new(),
            sso: None,
            policy: Policy::default(),
        }
    }
}

impl Settings {
    pub fn read(field: &Field) -> Self {
        let mut settings = Self::default();
        let mut file = field.object();
        file.optional("presence", |table| {
            let mut table = table.object();
            table
                .optional("timeout", |span| settings.presence_timeout = duration(span, TIMEOUT_MS));
            table.deny_unknown();
        });
        file.optional("spawn", |table| {
            let mut table = table.object();
            let millis = SPAWN_TTL_SECONDS.start() * 1000..=SPAWN_TTL_SECONDS.end() * 1000;
            table.optional("names", |names| {
                settings.spawn_names = names.list(1..=1000, |name| name.text(1..=40));
            });
            table.optional("ttl", |span| settings.spawn_ttl = duration(span, millis));
            table.deny_unknown();
        });
        file.optional("events", |table| {
            let mut table = table.object();
            table.optional("keep", |count| settings.events_kept = count.integer(1..=1_000_000_000));
            table.deny_unknown();
        });
        file.optional("calls", |table| settings.calls = CallSettings::read(table));
        file.optional("prices", |table| settings.prices = Prices::read(table));
        settings.models = Models::read(&mut file);
        settings.missions = MissionSettings::read(&mut file);
        file.optional("teams", |teams| {
            let teams = teams.members(|name, team| {
                let mut team = team.object();
                let budget = team.optional("budget", Budget::read_team);
                team.deny_unknown();
                (name.to_owned(), budget)
            });
            settings.team_names = teams.iter().map(|(name, _)| name.clone()).collect();
            settings.teams = teams.into_iter().filter_map(|(name, it)| Some((name, it?))).collect();
        });
        file.optional("servers", |table| {
            settings.servers = ServerSpec::read_all(table, &settings.team_names);
        });
        settings.sso =
            file.optional("sso", |it| SsoSettings::read(it, &settings.team_names).into());
        file.deny_unknown();
        settings
    }
}

pub(crate) fn duration(field: &Field, millis: RangeInclusive<i64>) -> Duration {
    let text = field.value().and_then(|value| value.as_str());
    let Some(span) = text.and_then(|text| humantime::parse_duration(text).ok()) else {
        field.reject(IssueKind::WrongForm("a length of time in quotes, such as \"90s\" or \"5m\""));
        return Duration::ZERO;
    };
    let [least, most] =
        [millis.start(), millis.end()].map(|end| Duration::from_millis(end.unsigned_abs()));
    if !(least..=most).contains(&span) {
        let [least, most] = [least, most].map(humantime::format_duration);
        field.refuse(format!("must be between {least} and {most}"));
    }
    span
}
