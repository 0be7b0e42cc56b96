//! `fleetbook search`: agents, skills and notes, by what they are for.

use fleetbook_model::search::{Hit, HitKind};
use fleetbook_server::api::SearchResults;

use crate::{
    agents::Filter,
    board,
    client::{Client, Connection},
    output, table, text, words,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A few words, or a whole task
    #[arg(required = true, value_name = "WORDS")]
    words: Vec<String>,

    /// What to search [default: agent,library]
    #[arg(long, value_delimiter = ',', value_parser = words::parser::<HitKind>())]
    kind: Vec<HitKind>,

    /// The most results to show
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    limit: u32,

    #[command(flatten)]
    filter: Filter,

    /// Print a JSON array
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut query = arguments.filter.query();
    query.extend([("q", arguments.words.join(" ")), ("limit", arguments.limit.to_string())]);
    query.extend(arguments.kind.iter().map(|kind| ("kind", kind.to_string())));
    let request = Client::new(arguments.connection)?.get(&["search"])?;
    let SearchResults { items, .. } = request.with(|http| http.query(&query)).reply().await?;
    if arguments.json {
        return output::print_json(&items);
    }
    let row = |hit: &Hit| {
        let status = hit.presence.map_or(hit.kind.to_string(), |it| it.state.to_string());
        let (mut id, mut description) = (hit.id.clone(), text::optional(hit.description.as_ref()));
        if hit.kind == HitKind::Note {
            // A note's id says nothing of it, and its excerpt may span lines.
            let excerpt = description.split_whitespace().collect::<Vec<_>>().join(" ");
            (id, description) = (board::short(&id), format!("{}: {excerpt}", hit.name));
        }
        [id, status, format!("{:.2}", hit.score), description]
    };
    table::print(
        ["ID", "STATUS", "SCORE", "DESCRIPTION"],
        3,
        items.iter().map(row),
        "Nothing matches.",
    )
}
