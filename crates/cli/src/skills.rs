//! `fleetbook skills`: the skills' summaries, or one skill's body.

use fleetbook_model::library::{SkillDetail, SkillSummary};

use crate::{
    client::{Client, Connection},
    output, table, text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print this skill's body
    #[arg(conflicts_with_all = ["domain", "cluster", "tag"])]
    id: Option<String>,

    /// Only skills in this domain
    #[arg(long)]
    domain: Option<String>,

    /// Only skills whose cluster starts with this
    #[arg(long, value_name = "PREFIX")]
    cluster: Option<String>,

    /// Only skills with this tag; repeat it to require several
    #[arg(long)]
    tag: Vec<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { id, domain, cluster, tag, json, connection } = arguments;
    let client = Client::new(connection)?;
    if let Some(id) = id {
        let skill: SkillDetail = client.get(&["skills", &id])?.reply().await?;
        return if json {
            output::print_json(&skill)
        } else {
            output::print_file(&(skill.body + "\n"))
        };
    }
    let mut query = Vec::from_iter(domain.map(|domain| ("domain", domain)));
    query.extend(cluster.map(|cluster| ("cluster", cluster)));
    query.extend(tag.into_iter().map(|tag| ("tag", tag)));
    let skills: Vec<SkillSummary> = client.list("skills", &query).await?.items;
    if json {
        return output::print_json(&skills);
    }
    let row = |skill: &SkillSummary| {
        let [domain, cluster] =
            [&skill.domain, &skill.cluster].map(|it| text::optional(it.as_ref()));
        [skill.id.clone(), domain, cluster, text::list(&skill.tags), skill.summary.clone()]
    };
    let empty = "No skill matches. Each `SKILL.md` file is one.";
    table::print(["ID", "DOMAIN", "CLUSTER", "TAGS", "SUMMARY"], 1, skills.iter().map(row), empty)
}
