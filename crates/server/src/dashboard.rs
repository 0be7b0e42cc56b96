//! The dashboard's files, which are built into the binary.

use axum::{
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use rust_embed::Embed;

use crate::failure::Failure;

#[derive(Embed)]
#[folder = "../../web/dist"]
struct Files;

/// Only our own files may run or style, so markup that slipped into a page could do nothing.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; \
    frame-ancestors 'none'";

pub async fn file(method: Method, uri: Uri, request: HeaderMap) -> Result<Response, Failure> {
    let path = Some(uri.path().trim_start_matches('/'))
        .filter(|path| !is_page(path))
        .unwrap_or("index.html");
    let file = matches!(method, Method::GET | Method::HEAD).then(|| Files::get(path)).flatten();
    let file = file.ok_or_else(|| Failure::no_route(&method, uri.path()))?;
    let tag = format!("\"{}\"", hex::encode(&file.metadata.sha256_hash()[..16]));
    let mime = file.metadata.mimetype();
    let kind =
        if mime.starts_with("text/") { format!("{mime}; charset=utf-8") } else { mime.to_owned() };
    let headers = [
        (header::CONTENT_TYPE, kind.as_str()),
        (header::ETAG, &tag),
        // File names are fixed, so a browser must ask whether its copy is still right.
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    if request.get(header::IF_NONE_MATCH).is_some_and(|held| *held == tag) {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    Ok((headers, file.data).into_response())
}

/// The first parts of the paths that the app itself reads.
const PAGES: [&str; 18] = [
    "",
    "agents",
    "approvals",
    "audit-log",
    "board",
    "budgets",
    "calls",
    "canvas",
    "credentials",
    "flows",
    "keys",
    "library",
    "message-log",
    "missions",
    "plan",
    "studio",
    "switches",
    "tools",
];

fn is_page(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| PAGES.contains(&first))
}
