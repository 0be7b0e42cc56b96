//! A signed JWT, taken apart. The OIDC library does so only for ID tokens.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use fleetbook_model::sso::{Claims, SsoFault, SsoRefusal};
use openidconnect::{
    JsonWebKey, JsonWebKeyId,
    core::{CoreJsonWebKey, CoreJsonWebKeySet, CoreJwsSigningAlgorithm as Algorithm},
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

/// Only asymmetric ones: whoever can check a shared secret's signature can also make one.
pub(super) const ALGORITHMS: [Algorithm; 9] = [
    Algorithm::RsaSsaPkcs1V15Sha256,
    Algorithm::RsaSsaPkcs1V15Sha384,
    Algorithm::RsaSsaPkcs1V15Sha512,
    Algorithm::RsaSsaPssSha256,
    Algorithm::RsaSsaPssSha384,
    Algorithm::RsaSsaPssSha512,
    Algorithm::EcdsaP256Sha256,
    Algorithm::EcdsaP384Sha384,
    Algorithm::EdDsa,
];

/// Nothing in it can be trusted before [`Provider::verify`](super::Provider::verify).
pub struct Jwt<'a> {
    pub claims: Claims,
    /// The part that the signature covers.
    pub signed: &'a str,
    header: Header,
    signature: Vec<u8>,
}

/// Keys and addresses of keys in a header are never used.
#[derive(Deserialize)]
struct Header {
    alg: Algorithm,
    kid: Option<JsonWebKeyId>,
    typ: Option<String>,
    crit: Option<IgnoredAny>,
}

impl<'a> Jwt<'a> {
    /// Whether `text` is meant as a JWT, rather than as a key.
    pub fn is_like(text: &str) -> bool {
        text.starts_with("ey") && text.contains('.')
    }

    pub fn parse(text: &'a str) -> Result<Self, SsoFault> {
        let parts = || {
            let (signed, signature) = text.rsplit_once('.')?;
            let (header, claims) = signed.split_once('.')?;
            let signature = URL_SAFE_NO_PAD.decode(signature).ok()?;
            Some(Self { claims: decode(claims)?, signed, header: decode(header)?, signature })
        };
        let token = parts().filter(|it| it.header.crit.is_none()).ok_or(SsoRefusal::Malformed)?;
        if !ALGORITHMS.contains(&token.header.alg) {
            return Err(SsoRefusal::Signature.because("its algorithm is not accepted"));
        }
        Ok(token)
    }

    /// The header's `typ`.
    pub fn kind(&self) -> Option<&str> {
        self.header.typ.as_deref()
    }

    pub(super) fn is_signed_by(&self, keys: &CoreJsonWebKeySet) -> bool {
        let (algorithm, message) = (&self.header.alg, self.signed.as_bytes());
        self.among(keys)
            .any(|key| key.verify_signature(algorithm, message, &self.signature).is_ok())
    }

    pub(super) fn names_one_of(&self, keys: &CoreJsonWebKeySet) -> bool {
        self.among(keys).next().is_some()
    }

    fn among<'k>(&self, keys: &'k CoreJsonWebKeySet) -> impl Iterator<Item = &'k CoreJsonWebKey> {
        let id = self.header.kid.as_ref();
        keys.keys().iter().filter(move |key| id.is_none() || key.key_id() == id)
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    fleetbook_model::input::decode(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}
