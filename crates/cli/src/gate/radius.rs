//! `fleetbook radius`, which `freeze --since` prints too.

use fleetbook_model::{
    radius::{Consumer, Effect, PartyKind, Radius, Uptake},
    text::counted,
    time::Timestamp,
};

use crate::{
    client::Request,
    flags::moment,
    output::{self, print_line},
    session::{Plain, Session},
    table, text,
};

/// In a table. JSON has them all.
const MAX_SHOWN: usize = 100;
const MAX_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent's id, UUID or slug
    agent: String,

    /// From this time on, or from this long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Timestamp,

    /// Before this time, or before this long ago
    #[arg(long, value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(Arguments { agent, since, until, options }: Arguments) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let request = request(&session, &agent, since)?.with(|http| http.query(&[("until", until)]));
    session.answer(request, print).await
}

pub fn request(session: &Session, agent: &str, since: Timestamp) -> anyhow::Result<Request> {
    Ok(session
        .client
        .get(&["agents", agent, "radius"])?
        .with(|http| http.query(&[("since", since)])))
}

pub fn print(radius: Radius) -> anyhow::Result<()> {
    let (Radius { agent, since, effects, reached, .. }, now) = (&radius, text::now());
    let named = reached
        .iter()
        .take(MAX_NAMED)
        .map(|it| format!("{} ({})", party(it.kind, &it.name), it.effects));
    let others = (reached.len() > MAX_NAMED).then(|| format!("{} more", reached.len() - MAX_NAMED));
    let facts = [
        ("Effects", effects.len().to_string()),
        (
            "Reached",
            text::optional(Some(text::list(named.chain(others))).filter(|it| !it.is_empty())),
        ),
        ("Committed", radius.amount_usd.to_string()),
        ("Refused", counted(radius.refused, "act")),
    ];
    output::print(&(text::section(&format!("`{agent}` since {since}"), &facts) + "\n"))?;
    let rows = effects.iter().take(MAX_SHOWN).map(
        |Effect { kind, at, by, what, number, consumers, .. }| {
            let (when, taken) =
                (text::relative(*at, now), text::list(consumers.iter().map(consumer)));
            [text::optional(*number), when, kind.to_string(), by.to_string(), what.clone(), taken]
        },
    );
    table::print(
        ["ENTRY", "WHEN", "KIND", "BY", "WHAT", "TAKEN IN BY"],
        4,
        rows,
        "It has done nothing since then.",
    )?;
    if effects.len() > MAX_SHOWN {
        output::note(&format!(
            "These are the newest {MAX_SHOWN}. `fleetbook radius --json` lists them all."
        ));
    }
    if radius.is_partial {
        print_line(
            "There are older effects than these. Ask for them with `fleetbook radius --until`.",
        )?;
    }
    radius
        .recorded_from
        .map_or(Ok(()), |at| print_line(&format!("The audit log goes back only to {at}.")))
}

fn party(kind: PartyKind, name: &str) -> String {
    match kind {
        PartyKind::Agent => name.to_owned(),
        PartyKind::Operators => "the operators".to_owned(),
        kind => format!("{kind} {name}"),
    }
}

fn consumer(Consumer { kind, name, uptake }: &Consumer) -> String {
    match uptake {
        Uptake::Taken => party(*kind, name),
        uptake => format!("{} ({uptake})", party(*kind, name)),
    }
}
