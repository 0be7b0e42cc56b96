//! What a `postgres://` URL asks for, and what holds where it is silent.

use std::{error::Error, net::IpAddr, sync::Arc};

use percent_encoding::percent_decode_str;
use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::StoreError;

pub struct Target {
    pub config: Config,
    /// A PEM file of the authorities to trust, in place of the system's.
    roots: Option<String>,
}

impl Target {
    /// The driver knows only some of libpq's TLS settings, so they are all taken out and read here.
    pub fn read(url: &str) -> Result<Self, StoreError> {
        // A password may hold a `?`.
        let host = url.find('@').unwrap_or(0);
        let end = url[host..].find('?').map_or(url.len(), |place| host + place);
        let pairs = url[end..].trim_start_matches('?').split('&').filter(|it| !it.is_empty());
        let (own, rest): (Vec<_>, Vec<_>) =
            pairs.partition(|it| it.starts_with("sslmode=") || it.starts_with("sslrootcert="));
        let value = |name: &str| {
            let found = own.iter().rev().find_map(|pair| pair.strip_prefix(name))?;
            Some(percent_decode_str(found).decode_utf8_lossy().into_owned())
        };
        let (mode, roots) = (value("sslmode="), value("sslrootcert="));
        let mut config: Config =
            format!("{}?{}", &url[..end], rest.join("&")).parse().map_err(bad)?;
        let uses_tls = match mode.as_deref() {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            // Anyone on the way could say that the server has no TLS, so there is no falling back.
            None | Some("allow" | "prefer") => roots.is_some() || !is_local(&config),
            Some(_) => {
                return Err(bad(
                    "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        config.ssl_mode(if uses_tls { SslMode::Require } else { SslMode::Disable });
        // After a failover, a standby would give stale reads and refuse every write, for good.
        if !rest.iter().any(|pair| pair.starts_with("target_session_attrs=")) {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        Ok(Self { config, roots: roots.filter(|roots| roots != "system") })
    }

    /// It always checks the server's certificate and name.
    pub fn tls(&self) -> Result<Option<MakeRustlsConnect>, StoreError> {
        if self.config.get_ssl_mode() == SslMode::Disable {
            return Ok(None);
        }
        let config = match &self.roots {
            None => ClientConfig::with_platform_verifier().map_err(StoreError::unreachable)?,
            Some(path) => {
                let roots =
                    roots(path).map_err(|why| bad(format!("`sslrootcert` {path}: {why}")))?;
                ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
                    .with_safe_default_protocol_versions()
                    .map_err(StoreError::unreachable)?
                    .with_root_certificates(roots)
                    .with_no_client_auth()
            }
        };
        Ok(Some(MakeRustlsConnect::new(config)))
    }
}

fn roots(path: &str) -> Result<RootCertStore, Box<dyn Error>> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path)? {
        roots.add(certificate?)?;
    }
    if roots.is_empty() { Err("it holds no certificate".into()) } else { Ok(roots) }
}

fn is_local(config: &Config) -> bool {
    let is_own = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        Host::Unix(_) => true,
    };
    match config.get_hostaddrs() {
        [] => config.get_hosts().iter().all(is_own),
        addresses => addresses.iter().all(IpAddr::is_loopback),
    }
}

fn bad(cause: impl Into<Box<dyn Error + Send + Sync>>) -> StoreError {
    StoreError::BadUrl(Arc::from(cause.into()))
}

/// Nothing is dialled.
#[cfg(test)]
mod tests {
    use super::*;

    fn read(rest: &str) -> Config {
        Target::read(&format!("postgres://me:a?b@{rest}")).unwrap().config
    }

    #[test]
    fn what_leaves_the_machine_is_encrypted_unless_the_url_says_not_to() {
        for (rest, uses_tls) in [
            ("db.test/fleet", true),
            ("192.0.2.7?sslmode=prefer", true),
            ("localhost,db.test/fleet", true),
            ("localhost/fleet?hostaddr=192.0.2.7", true),
            ("localhost/fleet?sslmode=verify-full&connect_timeout=3", true),
            ("localhost/fleet?sslrootcert=system", true),
            ("db.test/fleet?sslmode=disable", false),
            ("localhost,127.0.0.1,[::1]:5433/fleet", false),
            ("%2Frun%2Fpostgresql/fleet?sslmode=prefer", false),
        ] {
            let config = read(rest);
            assert_eq!(config.get_ssl_mode() == SslMode::Require, uses_tls, "{rest}");
            assert_eq!(config.get_password(), Some(&b"a?b"[..]));
        }
        assert!(Target::read("postgres://db.test?sslmode=on").is_err());
    }

    #[test]
    fn a_standby_is_used_only_if_the_url_asks_for_one() {
        let wanted = |rest| read(rest).get_target_session_attrs();
        assert_eq!(wanted("one.test,two.test/fleet"), TargetSessionAttrs::ReadWrite);
        assert_eq!(wanted("two.test?target_session_attrs=any"), TargetSessionAttrs::Any);
    }
}
