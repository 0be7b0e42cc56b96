//! `fleetbook backup`, `restore` and `move`.
//!
//! They work on the database itself. A backup names the programs that the server starts, which no
//! request to the API may choose.

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use fleetbook_core::{
    Location, Seal, StoreError,
    transfer::{self, Backup, Contents, TransferError},
};
use tokio::task::spawn_blocking;

use crate::{
    data_folder::DataFolder,
    output,
    serve::{self, master_key},
    text::{counted, now},
};

const KEY_NOTE: &str = "FLEETBOOK_MASTER_KEY, or master.key in the data folder";

#[derive(clap::Args)]
pub struct Place {
    /// The server's data folder [default: your data directory]
    #[arg(long, env = "FLEETBOOK_DATA", value_name = "DIR", hide_env_values = true)]
    data: Option<PathBuf>,

    /// postgres://... or sqlite:PATH [default: the SQLite database that the data folder's server uses]
    #[arg(long, env = "FLEETBOOK_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
}

#[derive(clap::Args)]
pub struct BackupArguments {
    /// The file to write, which must not exist
    file: PathBuf,

    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub struct RestoreArguments {
    /// A file from `fleetbook backup`
    file: PathBuf,

    /// Replace the fleet that the database holds, also while servers are running
    #[arg(long, conflicts_with = "check")]
    replace: bool,

    /// Only check that the backup is whole
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub struct MoveArguments {
    /// postgres://..., an empty database
    #[arg(long, env = "FLEETBOOK_MOVE_TO", value_name = "URL", hide_env_values = true)]
    to: String,

    #[command(flatten)]
    place: Place,
}

impl Place {
    fn find(self) -> anyhow::Result<(DataFolder, Location)> {
        let data = DataFolder::new(self.data)?;
        let database = match self.database {
            Some(url) => serve::database(&url)?,
            None => Location::Sqlite(data.last_database()?),
        };
        Ok((data, database))
    }
}

pub async fn backup(BackupArguments { file, place }: BackupArguments) -> anyhow::Result<()> {
    let (_, database) = place.find()?;
    let (failed, shown) =
        (format!("cannot back up {database} to {}", file.display()), file.clone());
    let contents =
        spawn_blocking(move || Backup::write(&database, &file)).await?.context(failed)?;
    output::note(&format!("It does not hold the master key. Keep that too: {KEY_NOTE}."));
    output::print(&format!("Wrote {}: {}.\n", shown.display(), summary(&contents)))
}

pub async fn restore(arguments: RestoreArguments) -> anyhow::Result<()> {
    let RestoreArguments { file, replace, check, place } = arguments;
    let shown = file.display().to_string();
    let backup = spawn_blocking(move || Backup::open(&file)).await?;
    let mut backup = backup.with_context(|| format!("cannot restore {shown}"))?;
    let held = summary(backup.contents());
    if check {
        return output::print(&format!("{shown} is whole: {held}.\n"));
    }
    let (data, database) = place.find()?;
    let seal = backup.read(Seal::read)?;
    let key = master_key::current(&data)?;
    let fits = |seal: &Seal| key.as_ref().map_or(seal.is_blank(), |key| seal.fits(key));
    let has_key = fits(&seal);
    if matches!(&database, Location::Sqlite(path) if *path == data.database()) {
        data.create()?;
    }
    let place = database.to_string();
    if serve::is_in_use(&database)
        .await
        .map_err(advised)
        .with_context(|| format!("cannot open {place}"))?
    {
        ensure!(
            has_key && fits(&Seal::of(database.clone()).await?),
            "servers are running, and they and the backup are not both under the master key in \
             {KEY_NOTE}; give that key, or stop them first"
        );
    }
    let restore = spawn_blocking(move || {
        transfer::restore(backup, &database, replace, now()).map_err(advised)
    });
    restore.await?.with_context(|| format!("nothing was restored to {place}"))?;
    // A server on SQLite looks for a restore at each sweep, and when it is asked how it is.
    if let Some(url) = data.server_url() {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        let _ = client.get(format!("{url}/health")).send().await;
    }
    if !has_key {
        output::note(&format!("A server needs the backup's master key, in {KEY_NOTE}."));
    }
    output::print(&format!("Restored {held} to {place}.\n"))
}

fn advised(error: impl Into<TransferError>) -> anyhow::Error {
    match error.into() {
        error @ TransferError::Occupied => anyhow!("{error}; pass --replace to lose that"),
        error @ TransferError::Store(StoreError::Damaged(_)) => {
            anyhow!(error).context("it is damaged; move it aside, with its -wal and -shm files")
        }
        other => other.into(),
    }
}

pub async fn relocate(MoveArguments { to, place }: MoveArguments) -> anyhow::Result<()> {
    let (Location::Sqlite(path), Ok(Location::Postgres(url))) =
        (place.find()?.1, serve::database(&to))
    else {
        bail!(
            "a move goes from SQLite --to postgres://...; for any other, use `backup` and `restore`"
        );
    };
    let from = path.display().to_string();
    let moved = spawn_blocking(move || transfer::relocate(&path, url)).await?;
    let contents = moved.map_err(|error| match error {
        TransferError::Store(StoreError::InUse) => anyhow!("a server is using it; stop that first"),
        TransferError::Occupied => anyhow!("the PostgreSQL database is not empty"),
        other => other.into(),
    });
    let contents = contents.with_context(|| format!("nothing was moved from {from}"))?;
    output::print(&format!(
        "Copied {}, and compared every table with its source. {from} is as it was.\n\
         Start each replica with that URL in FLEETBOOK_DATABASE, and the same master key: {KEY_NOTE}.\n",
        summary(&contents)
    ))
}

fn summary(contents: &Contents) -> String {
    let agents = contents.tables.get("agents").map_or(0, |sum| sum.rows);
    let [agents, rows] = [(agents, "agent"), (contents.rows(), "row")]
        .map(|(count, noun)| counted(count as usize, noun));
    format!("{agents} and {rows} in all")
}
