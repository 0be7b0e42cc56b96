//! The server's certificate, which follows its files.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

const RELOAD_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("cannot serve TLS with {}: {why}", .file.display())]
pub struct TlsError {
    file: PathBuf,
    why: String,
}

pub struct Tls {
    certificate: PathBuf,
    key: PathBuf,
    /// What the two files held, and what was made of that.
    loaded: Mutex<([Vec<u8>; 2], TlsAcceptor)>,
}

impl Tls {
    /// Both files are PEM. The first has the server's certificate, and then the rest of its chain.
    pub fn load(certificate: PathBuf, key: PathBuf) -> Result<Self, TlsError> {
        let contents = [read(&certificate)?, read(&key)?];
        let acceptor = acceptor([&certificate, &key], &contents)?;
        Ok(Self { certificate, key, loaded: Mutex::new((contents, acceptor)) })
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        self.loaded.lock().1.clone()
    }

    /// Takes up a renewed certificate. While the files are bad, the last good one stays.
    pub(crate) async fn follow(self: Arc<Self>) {
        let mut reported = None;
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let tls = Arc::clone(&self);
            let Ok(outcome) = tokio::task::spawn_blocking(move || tls.reload()).await else {
                return;
            };
            let fault = outcome.err();
            if let Some(error) = fault.as_ref().filter(|_| fault != reported) {
                tracing::warn!(%error, "Kept the last good certificate");
            }
            reported = fault;
        }
    }

    fn reload(&self) -> Result<(), TlsError> {
        let contents = [read(&self.certificate)?, read(&self.key)?];
        if contents != self.loaded.lock().0 {
            let acceptor = acceptor([&self.certificate, &self.key], &contents)?;
            *self.loaded.lock() = (contents, acceptor);
            tracing::info!("Loaded a new certificate");
        }
        Ok(())
    }
}

fn acceptor(
    [certificate_file, key_file]: [&Path; 2],
    [certificate, key]: &[Vec<u8>; 2],
) -> Result<TlsAcceptor, TlsError> {
    let chain = CertificateDer::pem_slice_iter(certificate).collect::<Result<Vec<_>, _>>();
    let chain = chain.ok().filter(|chain| !chain.is_empty());
    let chain = chain.ok_or_else(|| fault(certificate_file, "it holds no PEM certificate"))?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| fault(key_file, "it holds no PEM private key without a passphrase"))?;
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                fault(key_file, "it is another certificate's key")
            }
            rustls::Error::InvalidCertificate(_) => fault(certificate_file, error),
            error => fault(key_file, error),
        })?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

fn read(file: &Path) -> Result<Vec<u8>, TlsError> {
    fs::read(file).map_err(|error| fault(file, error))
}

fn fault(file: &Path, why: impl ToString) -> TlsError {
    TlsError { file: file.to_owned(), why: why.to_string() }
}
