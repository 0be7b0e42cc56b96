//! The URL of a NATS server.

use std::{fmt, net::SocketAddr, str::FromStr};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{DialError, Guard};

const DEFAULT_PORT: u16 = 4222;

/// It prints without its user and password.
#[derive(Clone)]
pub struct Address {
    pub(super) is_tls: bool,
    /// An IPv6 address keeps its brackets.
    pub(super) host: String,
    pub(super) port: u16,
    /// With no password, this is a token.
    pub(super) user: String,
    pub(super) password: Option<String>,
}

impl Address {
    pub(super) fn scheme(&self) -> &'static str {
        if self.is_tls { "tls" } else { "nats" }
    }

    pub(super) fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    pub(super) async fn resolve(&self, guard: Guard) -> Result<Vec<SocketAddr>, DialError> {
        let found = tokio::net::lookup_host((self.bare_host(), self.port)).await;
        let found = Vec::from_iter(found.map_err(|it| DialError::Unreachable(it.to_string()))?);
        guard.admit(&found)?;
        Ok(found)
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "nats" | "tls"))?;
            // An unescaped `/`, `?` or `#` in a password would leave its start in the host or port.
            if url.path().len() > 1 || url.query().is_some() || url.fragment().is_some() {
                return None;
            }
            let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
            Some(Self {
                is_tls: url.scheme() == "tls",
                host: url.host_str()?.to_owned(),
                port: url.port().unwrap_or(DEFAULT_PORT),
                user: decode(url.username()),
                password: url.password().map(decode),
            })
        };
        read().ok_or("--nats takes nats://USER:PASSWORD@HOST:PORT, or the same with tls://")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}:{}", self.scheme(), self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_decoded_and_never_printed() {
        let address: Address = "tls://me:p%40ss@[::1]".parse().unwrap();
        assert_eq!(address.password.as_deref(), Some("p@ss"));
        assert_eq!(address.to_string(), "tls://[::1]:4222");
        for text in ["http://host", "host:4222", "nats://me:12/34@host", "nats://"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    /// Nothing is dialled.
    #[tokio::test]
    async fn g1_the_guard_judges_the_address() {
        let guard = Guard::new("127.0.0.1:3001".parse().unwrap());
        let address: Address = "nats://127.0.0.1:3001".parse().unwrap();
        assert!(matches!(address.resolve(guard).await, Err(DialError::Barred(..))));
    }
}
