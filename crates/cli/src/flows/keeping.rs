//! `fleetbook flow`: flows, their drafts and their versions.

use anyhow::Context;
use fleetbook_model::flow::FlowView;
use serde_json::{Value, json};

use super::{import, views};
use crate::{
    client::Request,
    output::{self, print_line},
    session::{Limit, Plain, Session},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List flows
    List(Plain),
    /// Show a flow, with its draft's steps and problems
    Show(Named),
    /// Save and publish a Chronos or Flowise export or a file of ours, or convert one
    Import(Box<import::Arguments>),
    /// Print a flow's draft as a YAML file
    Export(Named),
    /// Make a flow's draft the version that callers get
    Publish(Named),
    /// List a flow's versions, newest first
    Versions(Named),
    /// Give callers an earlier version; the draft stays
    Rollback {
        #[command(flatten)]
        named: Named,
        /// The version's number
        version: i64,
    },
    /// Delete a flow, with its agent and its versions
    Delete(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// The flow's slug, id or UUID
    flow: String,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::List(options) => {
            options.open()?.list((&["flows"], Vec::new()), Limit::NONE, views::print_table).await
        }
        Command::Show(Named { flow, options }) => {
            let session = options.open()?;
            let url = session.client.target()?.url;
            let show = |flow| output::print(&views::described(&flow, &url));
            session.answer(session.client.get(&["flows", &flow])?, show).await
        }
        Command::Import(arguments) => import::run(*arguments).await,
        Command::Export(Named { flow, options }) => export(&options.open()?, &flow).await,
        Command::Publish(Named { flow, options }) => {
            let session = options.open()?;
            publish(&session, session.client.post(&["flows", &flow, "publish"])?).await
        }
        Command::Versions(Named { flow, options }) => {
            let session = options.open()?;
            let held: FlowView = session.client.get(&["flows", &flow])?.reply().await?;
            let show = |versions| views::print_versions(versions, &held.summary);
            session.list((&["flows", &flow, "versions"], Vec::new()), Limit::NONE, show).await
        }
        Command::Rollback { named: Named { flow, options }, version } => {
            let session = options.open()?;
            let request = session.client.post(&["flows", &flow, "rollback"])?;
            publish(&session, request.body(&json!({ "version": version }))).await
        }
        Command::Delete(Named { flow, options }) => {
            let session = options.open()?;
            session.client.delete(&["flows", &flow])?.send().await?;
            let say = |_: Value| print_line(&format!("Deleted `{flow}`. Its executions stay."));
            session.print(json!({ "deleted": flow }), say)
        }
    }
}

async fn export(session: &Session, flow: &str) -> anyhow::Result<()> {
    if session.is_json() {
        let held: FlowView = session.client.get(&["flows", flow])?.reply().await?;
        return output::print_json(&held.flow);
    }
    let reply = session.client.get(&["flows", flow, "file"])?.send().await?;
    output::print_file(&reply.text().await.context("the reply was cut short")?)
}

async fn publish(session: &Session, request: Request) -> anyhow::Result<()> {
    session.answer(request, |flow: FlowView| print_line(&views::in_force(&flow.summary))).await
}
