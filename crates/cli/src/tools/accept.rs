//! `fleetbook server accept`: pins the definitions that it has shown, and no others.

use anyhow::ensure;
use fleetbook_core::ServerView;
use fleetbook_model::tools::ToolView;
use serde_json::{Value, json};

use crate::{
    gate::confirm,
    output::{self, print_line},
    session::Plain,
    text::{self, indented},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The server's slug
    slug: String,

    /// Only these tools [default: all that are withheld]
    #[arg(value_name = "TOOL")]
    tools: Vec<String>,

    /// Only show the differences
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(Arguments { slug, tools, dry_run, options }: Arguments) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let client = &session.client;
    let mut withheld: Vec<ToolView> =
        client.list_at(&["servers", &slug, "tools"], &(), usize::MAX).await?.items;
    withheld.retain(|it| it.diff.is_some() && (tools.is_empty() || tools.contains(&it.name)));
    for name in &tools {
        ensure!(
            withheld.iter().any(|it| it.name == *name),
            "`{slug}` has no withheld tool `{name}`"
        );
    }
    let (shown, count) = (
        withheld.iter().map(difference).collect::<String>(),
        text::counted(withheld.len(), "tool"),
    );
    let is_accepting = !dry_run && !withheld.is_empty();
    if is_accepting && client.target()?.is_key_found() {
        confirm::use_of_found_key(
            "accept a tool",
            &shown,
            &format!("Accept {count} of `{slug}`?"),
        )?;
    } else if !session.is_json() {
        output::print(&shown)?;
    }
    if is_accepting {
        let digests = Value::from_iter(withheld.iter().map(|it| (&*it.name, &*it.digest)));
        let request = client.post(&["servers", &slug, "acceptance"])?;
        request.body(&json!({ "tools": digests })).reply::<ServerView>().await?;
    }
    session.print(json!({ "accepted": is_accepting, "tools": withheld }), |_: Value| {
        print_line(&match (is_accepting, withheld.is_empty()) {
            (true, _) => format!("Accepted {count} of `{slug}`."),
            (_, true) => format!("No tool of `{slug}` is withheld."),
            _ => format!("Would accept {count} of `{slug}`."),
        })
    })
}

fn difference(tool: &ToolView) -> String {
    let heading = text::line(&format!("{} is {}", tool.name, tool.state));
    format!("{heading}\n{}", indented(tool.diff.as_deref().unwrap_or_default()))
}
