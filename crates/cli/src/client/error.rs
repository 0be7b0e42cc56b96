//! Why a request got no useful answer, in one line.

use std::{error::Error, iter, path::PathBuf};

use fleetbook_server::api::Problem;
use reqwest::StatusCode;

use super::target::KeyOrigin;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(
        "no server is running on the data folder {}; start one with `fleetbook serve`, or name another with --data or --url",
        .0.display()
    )]
    NoServer(PathBuf),
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("{message} ({status} {code})")]
    Refused { status: u16, code: String, message: String },
    #[error("{url} answered {status}, but not as a Fleetbook server does")]
    Foreign { url: String, status: StatusCode },
    #[error("the reply from {url} is not what this version of Fleetbook expects: {cause}")]
    Unreadable { url: String, cause: serde_json::Error },
    #[error("{0:?} cannot be used as an id in a URL")]
    NotASegment(String),
}

impl ClientError {
    /// Keeps the innermost cause, since the layers around it only repeat the URL.
    pub(super) fn transport(url: &str, error: &reqwest::Error) -> Self {
        let causes = iter::successors(Some(error as &dyn Error), |&error| error.source());
        let cause = match causes.last() {
            Some(cause) if !error.is_timeout() => cause.to_string(),
            _ => "it did not answer in time".to_owned(),
        };
        Self::Unreachable { url: url.to_owned(), cause }
    }

    /// The server's own words, except where they speak of what the person never wrote.
    pub(super) fn refused(problem: Problem, key: &KeyOrigin) -> Self {
        let Problem { status, code, detail, facts, .. } = problem;
        const REMEDY: &str = "an operator makes one with `fleetbook key create NAME --role ROLE`";
        let message = match (code.as_str(), key) {
            ("key_missing", KeyOrigin::Variable) => {
                format!("this server needs a key in FLEETBOOK_KEY; {REMEDY}")
            }
            ("key_invalid", KeyOrigin::Variable) => {
                format!("the key in FLEETBOOK_KEY is unknown, expired or revoked; {REMEDY}")
            }
            ("key_missing" | "key_invalid", KeyOrigin::DataFolder(folder)) => format!(
                "the operator key in {} is missing or revoked; the server makes another when it starts",
                folder.display()
            ),
            ("invalid_request", _) if detail == "`agent` is required" => {
                "this key belongs to no agent; name the one that acts with --as ID".to_owned()
            }
            ("ambiguous_id_prefix", _) => {
                let candidates = facts.get("candidates").and_then(|all| all.as_array());
                let ids = candidates.into_iter().flatten().filter_map(|it| it["id"].as_str());
                format!("{}: {}", detail.trim_end_matches('.'), crate::text::list(ids))
            }
            _ if let Some(request) = facts.get("request_id") => {
                let cause = detail.rsplit_once(" (Request ").map_or(&*detail, |(cause, _)| cause);
                format!("tool call {request}: {}", cause.trim_end_matches('.'))
            }
            _ => match facts.get("execution").and_then(|id| id.as_str()) {
                Some(id) => format!("execution {id}: {}", call_failure(&detail, id)),
                None => detail.trim_end_matches('.').to_owned(),
            },
        };
        Self::Refused { status, code, message }
    }

    /// The server's stable name for a refusal.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Refused { code, .. } => Some(code),
            _ => None,
        }
    }

    /// Whether the server is down or busy, so that the same request may work later.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::NoServer(_) | Self::Unreachable { .. } => true,
            Self::Refused { status, .. } => *status >= 500 || *status == 429,
            Self::Foreign { status, .. } => status.is_server_error(),
            Self::Unreadable { .. } | Self::NotASegment(_) => false,
        }
    }
}

/// Why the call `id` failed, from the server's sentence, which may begin by naming it.
pub fn call_failure<'a>(detail: &'a str, id: &str) -> &'a str {
    detail.strip_prefix(&format!("Call {id}: ")).unwrap_or(detail).trim_end_matches('.')
}
