//! An identity provider that says whatever a test tells it to.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
};
use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub const CLIENT: &str = "dashboard";
pub const SECRET: &str = "s3cret";

pub struct Issuer {
    pub url: String,
    books: Arc<Mutex<Books>>,
    _serving: AbortOnDropHandle<()>,
}

pub struct Books {
    /// The one that it publishes.
    pub key: SigningKey,
    pub is_down: bool,
    /// Whether it says that its replies have `iss`.
    pub names_itself: bool,
    pub user_info: Value,
    /// The paths that were asked for.
    pub asked: Vec<String>,
    /// Each unused code's PKCE challenge and ID token.
    codes: HashMap<String, (String, String)>,
}

pub struct SigningKey {
    id: &'static str,
    pair: EcdsaKeyPair,
}

impl SigningKey {
    pub fn new(id: &'static str) -> Self {
        Self { id, pair: EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap() }
    }

    pub fn sign(&self, kind: &str, claims: &Value) -> String {
        let signed = unsigned(json!({ "alg": "ES256", "kid": self.id, "typ": kind }), claims);
        let signature = self.pair.sign(&SystemRandom::new(), signed.as_bytes()).unwrap();
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))
    }

    fn public(&self) -> Value {
        let point = &self.pair.public_key().as_ref()[1..];
        let [x, y] = [&point[..32], &point[32..]].map(|it| URL_SAFE_NO_PAD.encode(it));
        json!({ "kty": "EC", "crv": "P-256", "use": "sig", "kid": self.id, "x": x, "y": y })
    }
}

pub fn unsigned(header: Value, claims: &Value) -> String {
    [&header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".")
}

impl Issuer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let books = Arc::new(Mutex::new(Books {
            key: SigningKey::new("first"),
            is_down: false,
            names_itself: false,
            user_info: json!({ "sub": "ada" }),
            asked: Vec::new(),
            codes: HashMap::new(),
        }));
        let router = Router::new().fallback(answer).with_state((url.clone(), Arc::clone(&books)));
        let serving = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, books, _serving: AbortOnDropHandle::new(serving) }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    pub fn sign(&self, kind: &str, claims: &Value) -> String {
        self.books().key.sign(kind, claims)
    }

    /// A code that gets `id_token`, once, for whoever can answer `challenge`.
    pub fn code(&self, challenge: &str, id_token: String) -> String {
        let code = hex::encode(rand::random::<[u8; 8]>());
        self.books().codes.insert(code.clone(), (challenge.to_owned(), id_token));
        code
    }
}

async fn answer(
    State((url, books)): State<(String, Arc<Mutex<Books>>)>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let mut books = books.lock().unwrap();
    books.asked.push(uri.path().to_owned());
    let refusal =
        |error| (StatusCode::BAD_REQUEST, Json(json!({ "error": error }))).into_response();
    let reply = match uri.path() {
        _ if books.is_down => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
        "/.well-known/openid-configuration" => json!({
            "issuer": url,
            "authorization_endpoint": format!("{url}/authorize"),
            "token_endpoint": format!("{url}/token"),
            "userinfo_endpoint": format!("{url}/me"),
            "jwks_uri": format!("{url}/keys"),
            "authorization_response_iss_parameter_supported": books.names_itself,
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["ES256"],
        }),
        "/keys" => json!({ "keys": [books.key.public()] }),
        "/me" if headers["authorization"] == "Bearer opaque" => books.user_info.clone(),
        "/token" => {
            let login = format!("Basic {}", STANDARD.encode(format!("{CLIENT}:{SECRET}")));
            if headers["authorization"] != login {
                return refusal("invalid_client");
            }
            let form: HashMap<_, _> = form_urlencoded::parse(body.as_bytes()).collect();
            let proof = URL_SAFE_NO_PAD.encode(Sha256::digest(&*form["code_verifier"]));
            let Some((_, token)) = books.codes.remove(&*form["code"]).filter(|it| it.0 == proof)
            else {
                return refusal("invalid_grant");
            };
            json!({ "access_token": "opaque", "token_type": "Bearer", "id_token": token })
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    Json(reply).into_response()
}
