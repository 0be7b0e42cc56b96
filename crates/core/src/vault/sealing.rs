//! Secrets that we hold. Each is encrypted under the master key, and bound to its name and origin.

use chacha20poly1305::{
    ChaCha20Poly1305, Nonce,
    aead::{Aead, KeyInit, Payload},
};
use fleetbook_store::tables::SealedSecret;

use hmac::{Hmac, Mac};
use sha2::Sha256;

/// A key that seals. It cannot be printed.
#[derive(Clone)]
pub struct SealingKey([u8; 32]);

impl From<[u8; 32]> for SealingKey {
    fn from(key: [u8; 32]) -> Self {
        Self(key)
    }
}

impl SealingKey {
    /// `context` is not stored, and must be the same to open it.
    pub(crate) fn seal(&self, msg: &[u8], context: &[u8]) -> Vec<u8> {
        let nonce: [u8; 12] = rand::random();
        let sealed = self.cipher().encrypt(&Nonce::from(nonce), Payload { msg, aad: context });
        [&nonce[..], &sealed.expect("it is far below the cipher's limit")].concat()
    }

    pub(crate) fn open(&self, sealed: &[u8], context: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_first_chunk::<12>()?;
        self.cipher().decrypt(&Nonce::from(*nonce), Payload { msg, aad: context }).ok()
    }

    pub(crate) fn secret_seal(&self, name: &str, origin: String, secret: &[u8]) -> SealedSecret {
        let sealed = self.seal(secret, format!("{name} {origin}").as_bytes());
        SealedSecret { name: name.to_owned(), origin, sealed }
    }

    pub(crate) fn secret_open(&self, secret: &SealedSecret) -> Option<Vec<u8>> {
        self.open(&secret.sealed, format!("{} {}", secret.name, secret.origin).as_bytes())
    }

    /// A key for another `purpose`, which tells nothing of this one.
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        let mac =
            <Hmac<Sha256> as hmac::KeyInit>::new_from_slice(&self.0).expect("any length will do");
        mac.chain_update(purpose).finalize().into_bytes().into()
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&self.0.into())
    }
}
