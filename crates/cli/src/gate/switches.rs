//! `fleetbook freeze`, `resume` and `switches`.

use anyhow::{Context, bail, ensure};
use fleetbook_model::{
    access::Actor,
    gate::{Scope, Switch, SwitchKey, SwitchRequest},
    time::Timestamp,
};
use serde_json::{Value, json};

use super::{confirm, radius};
use crate::{
    client::ClientError,
    data_folder::DataFolder,
    flags::moment,
    output::{self, print_line},
    session::{Limit, Plain, Session},
    table, text,
};

#[derive(clap::Args)]
pub struct FreezeArguments {
    #[command(flatten)]
    target: SwitchTarget,

    /// What to tell whoever it stops
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,

    /// Contain the agent: cut its streams, and report what it has done since this time, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment, requires = "agent")]
    since: Option<Timestamp>,

    /// For --fleet, the words "stop the fleet" [default: ask at the terminal]
    #[arg(long, value_name = "PHRASE")]
    confirm: Option<String>,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct ResumeArguments {
    #[command(flatten)]
    target: SwitchTarget,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct SwitchTarget {
    /// One agent, with its instances and sub-agents
    agent: Option<String>,

    /// An agent and all below it
    #[arg(long, value_name = "ID")]
    subtree: Option<String>,

    /// Every agent whose card has this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,

    /// Every agent in this business unit
    #[arg(long)]
    unit: Option<String>,

    /// Every agent in this team
    #[arg(long)]
    team: Option<String>,

    /// Every act that changes this resource
    #[arg(long)]
    resource: Option<String>,

    /// Every agent but the monitors
    #[arg(long)]
    fleet: bool,
}

impl SwitchTarget {
    fn key(self) -> SwitchKey {
        let named = [
            (Scope::Agent, self.agent),
            (Scope::Subtree, self.subtree),
            (Scope::Type, self.kind),
            (Scope::Unit, self.unit),
            (Scope::Team, self.team),
            (Scope::Resource, self.resource),
            (Scope::Fleet, self.fleet.then(String::new)),
        ];
        let given = |(scope, target): (_, Option<_>)| Some(SwitchKey { scope, target: target? });
        named.into_iter().find_map(given).expect("clap requires one target")
    }
}

pub async fn freeze(arguments: FreezeArguments) -> anyhow::Result<()> {
    let FreezeArguments { target, reason, since, confirm, options } = arguments;
    let (session, key) = (options.open()?, target.key());
    let is_fleet = key == SwitchKey::FLEET;
    let confirm = is_fleet.then(|| phrase(confirm)).transpose()?;
    let request = SwitchRequest { key, reason, since, confirm };
    let set = async { session.client.post(&["switches"])?.body(&request).reply::<Value>().await };
    match set.await {
        Ok(switch) if let Some(since) = since => {
            let id = switch["target"].as_str().unwrap_or_default();
            output::note(&format!("`{id}` is contained until it is resumed."));
            let ask = async |name| {
                anyhow::Ok(radius::request(&session, name, since)?.reply::<Value>().await?)
            };
            // Its id may be another's slug, and its slug a removed agent's id.
            let report = match ask(id).await {
                Err(_) if id != request.key.target => ask(&request.key.target).await,
                report => report,
            };
            let report =
                report.context("there is no report; `fleetbook radius` asks for it again")?;
            match session.is_json() {
                true => output::print_json(&json!({ "switch": switch, "radius": report })),
                false => session.print(report, radius::print),
            }
        }
        Ok(switch) => session
            .print(switch, |switch: Switch| print_line(&format!("Until it is resumed, {switch}."))),
        // Only a command that was given no URL looks for its server in a data folder.
        Err(ClientError::NoServer(folder)) if is_fleet => {
            stop_leave(&session, &DataFolder::new(Some(folder))?, &request)
        }
        Err(error @ ClientError::Unreachable { .. }) if is_fleet => bail!(
            "the stop may not be set: {error}; if that server is down, run this on its machine, \
             with its --data and without --url or FLEETBOOK_URL"
        ),
        Err(error) => Err(error.into()),
    }
}

fn phrase(given: Option<String>) -> anyhow::Result<String> {
    let wanted = Switch::CONFIRMATION;
    let typed = match given {
        Some(given) => given,
        None if confirm::has_terminal() => confirm::ask(
            "This stops every agent but the monitors, until `fleetbook resume --fleet`.\n",
            &format!("Type `{wanted}` to go on:"),
        )?,
        None => bail!("with no terminal to ask at, --fleet needs --confirm \"{wanted}\""),
    };
    ensure!(typed.trim() == wanted, "the phrase is `{wanted}`, so nothing has been stopped");
    Ok(typed)
}

/// Leaves the stop in the data folder of a server that is down.
fn stop_leave(session: &Session, data: &DataFolder, request: &SwitchRequest) -> anyhow::Result<()> {
    let (request, folder) = (json!(request), data.path().display().to_string());
    ensure!(
        data.has_been_served(),
        "no server has run on the data folder {folder}, so nothing has been stopped; \
         name the right one with --data or --url"
    );
    // A request that the server refuses would keep it from starting.
    Switch::read(&request, Actor(None), text::now())?;
    let claim = data.claim().context("the stop is not set; try again")?;
    data.pending_stop_set(&claim, &request)?;
    session.print(json!({ "scope": Scope::Fleet, "pending_in": folder }), |_: Value| {
        print_line(&format!(
            "No server is running on {folder}. The next one there starts with the fleet stopped."
        ))
    })
}

pub async fn resume(ResumeArguments { target, options }: ResumeArguments) -> anyhow::Result<()> {
    let (session, mut key) = (options.open()?, target.key());
    let client = &session.client;
    if client.target()?.is_key_found() {
        let named = [("scope", key.scope.to_string()), ("target", key.target.clone())];
        let switch = client.list::<Switch>("switches", &named).await?.items.pop();
        let switch = switch.with_context(|| {
            format!("there is no switch on {key}; `fleetbook switches` lists them")
        })?;
        key = switch.key;
        let facts = [
            ("Set by", switch.by),
            ("Set", text::relative(switch.at, text::now())),
            ("Reason", text::optional(switch.reason)),
        ];
        let facts = text::section(&format!("The switch on {key}"), &facts);
        confirm::use_of_found_key("resume", &facts, &format!("Resume {key}?"))?;
    }
    let request = client.post(&["switches", "resume"])?.body(&key);
    session
        .answer(request, |lifted: Switch| {
            print_line(&format!("Lifted the switch on {}.", lifted.key))
        })
        .await?;
    // The switch is lifted, whether or not the others can be counted.
    let others = client.list::<Switch>("switches", &[]).await.map_or(0, |rest| rest.items.len());
    if others > 0 {
        output::note(&format!("Switches still set: {others}. `fleetbook switches` lists them."));
    }
    Ok(())
}

pub async fn list(options: Plain) -> anyhow::Result<()> {
    let show = |switches: Vec<Switch>| {
        let now = text::now();
        let rows = switches.into_iter().map(|Switch { key, reason, since, by, at, .. }| {
            let (set, since) =
                (text::relative(at, now), text::optional(since.map(|it| text::relative(it, now))));
            [key.scope.to_string(), key.target, set, since, by, text::optional(reason)]
        });
        table::print(
            ["SCOPE", "TARGET", "SET", "SUSPECT SINCE", "BY", "REASON"],
            2,
            rows,
            "No switch is set.",
        )
    };
    options.open()?.list((&["switches"], Vec::new()), Limit::NONE, show).await
}
