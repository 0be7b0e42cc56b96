//! `fleetbook slug`: another agent answers to a name, and no caller changes.

use fleetbook_model::view::{AgentDetail, AgentSummary};
use serde_json::{Value, json};

use crate::{output::print_line, session::Plain};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name that callers use
    slug: String,

    /// The id, slug or UUID of the agent that is to have it
    agent: String,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(Arguments { slug, agent, options }: Arguments) -> anyhow::Result<()> {
    let session = options.open()?;
    let client = &session.client;
    // The reply tells neither who had the slug nor what its heir was called.
    let before = client.list::<AgentSummary>("agents", &[("archived", "true".into())]).await?.items;
    let request = client.post(&["agents", &agent, "slug"])?.body(&json!({ "slug": slug }));
    let heir: AgentSummary = request.reply().await?;
    let former = match before.iter().find(|it| it.slug == heir.slug && it.uuid != heir.uuid) {
        Some(it) => Some(client.get(&["agents", &it.id])?.reply::<AgentDetail>().await?.summary),
        None => None,
    };
    let old = before.iter().find(|it| it.uuid == heir.uuid && it.slug != heir.slug);
    session.print(json!({ "agent": heir, "former": former }), |_: Value| {
        print_line(&format!("Callers of `{slug}` get the agent `{}`.", heir.id))?;
        // The former holder's id may be the very name that now leads to the heir.
        match (&former, old) {
            (Some(AgentSummary { id, slug: new, .. }), _) => print_line(&format!(
                "The agent `{id}`, which had it, is now called `{new}`. To undo: fleetbook slug {slug} {new}"
            )),
            (None, Some(old)) => print_line(&format!("To undo: fleetbook slug {} {slug}", old.slug)),
            (None, None) => Ok(()),
        }
    })
}
