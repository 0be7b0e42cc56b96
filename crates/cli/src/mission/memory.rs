//! `fleetbook memory`: what missions have left for later ones.

use fleetbook_model::mission::MemoryEntry;

use crate::{
    output::{self, print_line},
    session::{Limit, Plain},
    text::{self, indented},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a scope's memory, newest first
    List {
        /// A project's name, or a lead's memory_scope
        scope: String,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        options: Plain,
    },
    /// Forget an entry
    Delete {
        /// The entry's number
        number: i64,
        #[command(flatten)]
        options: Plain,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::List { scope, limit, options } => {
            let query = vec![("scope", Some(scope.clone()))];
            options.open()?.list((&["memory"], query), limit, |all| print(&scope, all)).await
        }
        Command::Delete { number, options } => {
            let session = options.open()?;
            let say = |it: MemoryEntry| print_line(&format!("Forgot: {}", it.text));
            session.answer(session.client.delete(&["memory", &number.to_string()])?, say).await
        }
    }
}

/// Not a table, which would cut short what later missions are told.
fn print(scope: &str, entries: Vec<MemoryEntry>) -> anyhow::Result<()> {
    if entries.is_empty() {
        output::note(&format!("Nothing is remembered for `{scope}`."));
    }
    let now = text::now();
    let entry = |MemoryEntry { number, text: words, mission, at, .. }| {
        let source = text::optional(mission.map(|id| format!(", from mission {id}")));
        format!("{number}  {}{source}\n{}", text::relative(at, now), indented(&words))
    };
    output::print(&entries.into_iter().map(entry).collect::<String>())
}
