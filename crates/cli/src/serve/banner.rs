//! What a person sees when the server has started.

use std::path::{self, Path};

use fleetbook_core::{FolderStatus, Location};
use fleetbook_model::{key::KeySecret, models::ModelView, sso::SsoSettings};
use fleetbook_server::Site;

use crate::{
    data_folder::DataFolder,
    flows::models,
    output,
    text::{self, counted},
};

/// More than this would push the address off the screen.
const MAX_PROBLEMS_SHOWN: usize = 3;

pub struct Banner<'a> {
    pub data: &'a DataFolder,
    pub database: &'a Location,
    pub site: &'a Site,
    pub status: &'a FolderStatus,
    /// The one-time token of a first run.
    pub link: Option<KeySecret>,
    pub guests: bool,
    pub sso: Option<&'a SsoSettings>,
    /// How many MCP servers are registered.
    pub servers: usize,
    pub models: &'a [ModelView],
}

impl Banner<'_> {
    /// A server whose output is closed still runs. Standard error is left to the log.
    pub fn print(&self) {
        let problems = &self.status.findings.problems;
        let mut page = text::problem_reports(&problems[..problems.len().min(MAX_PROBLEMS_SHOWN)]);
        if problems.len() > MAX_PROBLEMS_SHOWN {
            let FolderStatus { folder, scans, .. } = self.status;
            let scans = scans.iter().map(|scan| format!(" --scan {}", shell_path(Path::new(scan))));
            let folder = folder.iter().map(|folder| format!(" {}", shell_path(Path::new(folder))));
            page += &format!(
                "To see the other problems: fleetbook check{}\n\n",
                folder.chain(scans).collect::<String>()
            );
        }
        let _ = output::print(&(page + &self.lines().join("\n") + "\n"));
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("Data       {}", self.data.path().display())];
        if matches!(self.database, Location::Postgres(_)) {
            lines.push("Database   PostgreSQL".to_owned());
        }
        lines.extend(self.fleet().map(|fleet| format!("Fleet      {fleet}")));
        lines.extend(self.status.scans.iter().map(|scan| format!("Scanning   {scan}")));
        if self.servers > 0 {
            lines.push(format!("Tools      {}", counted(self.servers, "MCP server")));
        }
        lines.extend(models::summary(self.models).map(|model| format!("Model      {model}")));
        if self.guests {
            lines.push("Guests     callers on this machine need no key".to_owned());
        }
        if let Some(SsoSettings { issuer, .. }) = self.sso {
            let callback = self.site.sso_callback_url();
            lines.push(format!("SSO        {issuer}, which must allow the redirect {callback}"));
        }
        lines.push(format!("Dashboard  {}/", self.site.url()));
        let command = self.command();
        let Some(token) = &self.link else {
            lines.push(format!("Sign in    {command} sign-in"));
            return lines;
        };
        lines.push(format!(
            "
Open this within 30 minutes to sign in. It works once:
  {link}

Then try, in another terminal:
  {command} run hello -- sleep 600 &
  {command} agents
  {command} key create ci --role shared
",
            link = self.site.sign_in_url(token.reveal())
        ));
        lines
    }

    fn fleet(&self) -> Option<String> {
        let FolderStatus { folder, scans, cards, findings, reloads, .. } = self.status;
        if folder.is_none() && scans.is_empty() {
            return (*cards > 0).then(|| {
                format!("no folder given; {} from the last one", counted(*cards, "card"))
            });
        }
        let mut facts = text::holdings(self.status);
        facts.extend(text::problem_counts(findings.errors, findings.warnings));
        let edits = if *reloads {
            "edits apply as they are saved"
        } else {
            "edits wait for `fleetbook apply`"
        };
        let facts = format!("{}; {edits}", facts.join(", "));
        Some(folder.as_ref().map_or(facts.clone(), |folder| format!("{folder} ({facts})")))
    }

    /// How to run a command against this server from another terminal, which may be in another folder.
    fn command(&self) -> String {
        let program = std::env::args().next().unwrap_or_else(|| "fleetbook".to_owned());
        let program = if program.contains('/') { shell_path(Path::new(&program)) } else { program };
        if DataFolder::new(None).is_ok_and(|default| default.path() == self.data.path()) {
            return program;
        }
        format!("FLEETBOOK_DATA={} {program}", shell_path(self.data.path()))
    }
}

fn shell_path(path: &Path) -> String {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    text::shell_word(&path.to_string_lossy())
}
