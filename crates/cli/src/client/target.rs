//! Which server a command talks to, and with which key.

use std::{env, path::PathBuf};

use anyhow::{Context, ensure};
use fleetbook_model::{egress, key::KeySecret};
use url::Url;

use super::ClientError;
use crate::data_folder::DataFolder;

#[derive(Clone, clap::Args)]
#[command(
    next_help_heading = "Server (its key is read from FLEETBOOK_KEY, or from the data folder)"
)]
pub struct Connection {
    /// The server's URL [default: the one that runs on the data folder]
    #[arg(long, env = "FLEETBOOK_URL", hide_env_values = true)]
    url: Option<String>,

    /// The local server's data folder [default: your data directory]
    #[arg(long, env = "FLEETBOOK_DATA", value_name = "DIR", hide_env_values = true)]
    data: Option<PathBuf>,
}

pub struct Target {
    /// With no slash at its end.
    pub url: String,
    pub key: Option<KeySecret>,
    pub(super) key_origin: KeyOrigin,
}

impl Target {
    /// Whether nobody gave the key, so that it was taken from the data folder.
    pub fn is_key_found(&self) -> bool {
        matches!(self.key_origin, KeyOrigin::DataFolder(_))
    }
}

/// Where a key came from, which decides what to advise when it is refused.
pub(super) enum KeyOrigin {
    Variable,
    DataFolder(PathBuf),
    Issued,
}

/// Finds the target anew for each request. A long command thus follows a local server that comes
/// back on another port, and sends nothing to whoever has taken the old one.
pub(super) struct Locator {
    url: Option<Url>,
    /// `FLEETBOOK_KEY`, if it is set at all.
    key: Option<KeySecret>,
    data: Option<DataFolder>,
}

impl Locator {
    pub fn new(Connection { url, data }: Connection) -> anyhow::Result<Self> {
        let url = url.as_deref().map(server_url).transpose()?;
        let key = env::var_os("FLEETBOOK_KEY").map(|key| key.to_string_lossy().trim().to_owned());
        ensure!(
            !key.as_ref().is_some_and(|key| key.contains(char::is_control)),
            "FLEETBOOK_KEY holds a line break or another control character"
        );
        let data = DataFolder::new(data);
        let data = if url.is_some() { data.ok() } else { Some(data?) };
        Ok(Self { url, key: key.as_deref().map(KeySecret::from), data })
    }

    /// The server on `data` with that folder's key, whatever the variables say.
    pub fn local(data: DataFolder) -> Self {
        Self { url: None, key: None, data: Some(data) }
    }

    pub fn is_https(&self) -> bool {
        self.url.as_ref().is_some_and(|url| url.scheme() == "https")
    }

    pub fn target(&self) -> Result<Target, ClientError> {
        let local = self.data.as_ref().and_then(|data| data.server_url()?.parse::<Url>().ok());
        let Some(url) = self.url.as_ref().or(local.as_ref()) else {
            let folder = self.data.as_ref().map(|data| data.path().to_owned());
            return Err(ClientError::NoServer(folder.unwrap_or_default()));
        };
        let (key, key_origin) = match (&self.key, &self.data) {
            // Even `localhost` is not the same server: it may lead to another listener, on IPv6.
            (None, Some(data)) if local.as_ref() == Some(url) => {
                (data.operator_key(), KeyOrigin::DataFolder(data.path().to_owned()))
            }
            // An empty variable is no key. `FLEETBOOK_KEY=$(a failed command)` must not make an operator.
            (key, _) => (key.clone().filter(|key| !key.reveal().is_empty()), KeyOrigin::Variable),
        };
        Ok(Target { url: url.as_str().trim_end_matches('/').to_owned(), key, key_origin })
    }
}

/// Not a clap parser, since clap would repeat the value, password and all, in its error.
fn server_url(text: &str) -> anyhow::Result<Url> {
    let is_plain = |url: &Url| {
        egress::is_web(url) && url.as_str() == url.origin().ascii_serialization() + url.path()
    };
    text.parse().ok().filter(is_plain).context(
        "--url or FLEETBOOK_URL must be like http://127.0.0.1:3001, with no user name or query",
    )
}
