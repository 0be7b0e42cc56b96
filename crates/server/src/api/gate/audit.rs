//! The audit log.

use axum::{
    Extension,
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use fleetbook_core::{AuditOrder, Page, Recorded, Window};
use fleetbook_formats::audit;
use fleetbook_model::{
    access::Ability,
    board,
    identity::{AgentId, CredentialId},
    journal::{Entry, Filter, Verification},
    refusal::Refusal,
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::{
        extract::{Answer, Asking, ok},
        query::{Named, Paging, Queries},
    },
    failure::Failure,
    veil::Veiled,
};

const EXPORTED_AT_ONCE: usize = 2000;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// Such as `message.denied`, or `message` for all of that family.
    kind: Option<String>,
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    /// Such as a message's id.
    subject: Option<String>,
    /// The name of a key.
    actor: Option<String>,
    /// From this ISO 8601 time on.
    since: Option<String>,
    /// Before this ISO 8601 time.
    until: Option<String>,
    /// Only acts outside their agent's declared capabilities.
    flagged: bool,
    /// Only the uses of, and changes to, the credential with this id.
    credential: Option<CredentialId>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Export {
    /// `jsonl` by default.
    #[param(inline)]
    format: Option<ExportFormat>,
    /// For an operator: the entries as they are stored, with nothing redacted.
    exact: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ExportFormat {
    Jsonl,
    Csv,
}

impl Named for Export {
    const NAMES: &'static [&'static str] = &["format", "exact"];
}

impl TryFrom<AuditQuery> for Filter {
    type Error = Refusal;

    fn try_from(query: AuditQuery) -> Result<Self, Refusal> {
        let AuditQuery { kind, agent, subject, actor, since, until, flagged, credential } = query;
        let (since, until) =
            (board::time("since", since.as_deref())?, board::time("until", until.as_deref())?);
        Ok(Self { kind, agent, subject, actor, since, until, is_flagged: flagged, credential })
    }
}

/// List the audit log
///
/// A page reads 200,000 entries at most, so it may be short or empty and have a `next`.
#[utoipa::path(get, path = "/v1/audit", tag = "audit", params(Paging<String>, AuditQuery), responses((status = OK, description = "A page of entries, newest first.", body = Page<Entry>)))]
pub async fn audit_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, AuditQuery>,
) -> Answer<Page<Entry>> {
    let (filter, window) = (query.try_into()?, paging.into());
    let Page { items, next } =
        app.fleet.audit_list(&caller, &filter, AuditOrder::NewestFirst, &window).await?;
    ok(Page { items: items.into_iter().map(|recorded| recorded.entry).collect(), next })
}

/// Export the audit log
///
/// Oldest first, and redacted. With `exact`, each line of JSON Lines is the very text that the next one's `previous` is the
/// SHA-256 of. A failure halfway breaks the connection, so a cut export cannot pass for a whole one.
#[utoipa::path(get, path = "/v1/audit/export", tag = "audit", params(Export, AuditQuery), responses((status = OK, description = "Every entry that matches.", content((String = "application/jsonl"), (String = "text/csv")))))]
pub async fn audit_export(
    Asking { app, caller }: Asking,
    Queries(export, query): Queries<Export, AuditQuery>,
) -> Result<Response, Failure> {
    let is_csv = export.format == Some(ExportFormat::Csv);
    let veil = match export.exact {
        Some(true) => caller.actor().require(Ability::Manage).map(|()| None)?,
        _ => app.fleet.veil(),
    };
    // It ends at today's last entry, however fast the log grows.
    let (filter, last) = (Filter::try_from(query)?, app.fleet.audit_end(&caller)?);
    let parts = stream::try_unfold(Some(0), move |after| {
        let (app, caller, filter, veil) =
            (app.clone(), caller.clone(), filter.clone(), veil.clone());
        async move {
            let Some(after) = after.filter(|after| *after < last) else { return Ok(None) };
            let window = Window { cursor: Some(after.to_string()), limit: EXPORTED_AT_ONCE };
            let mut page =
                app.fleet.audit_list(&caller, &filter, AuditOrder::OldestFirst, &window).await?;
            if let Some(veil) = &veil {
                page.items.iter_mut().try_for_each(|recorded| recorded.veil(veil))?;
            }
            let items = page.items.iter().filter(|recorded| recorded.entry.number <= last);
            let line = |recorded: &Recorded| format!("{}\n", recorded.text);
            let bytes = match is_csv {
                true => audit::csv_rows(items.map(|recorded| &recorded.entry)),
                false => items.map(line).collect::<String>().into(),
            };
            Ok::<_, fleetbook_core::Error>(Some((
                bytes,
                page.next.and_then(|next| next.parse().ok()),
            )))
        }
    });
    let (media, head) = match is_csv {
        true => ("text/csv; charset=utf-8", audit::csv_header()),
        false => ("application/jsonl", Vec::new()),
    };
    let headers = [(header::CONTENT_TYPE, media), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, Extension(Veiled), Body::from_stream(stream::iter([Ok(head)]).chain(parts)))
        .into_response())
}

/// Check the audit log's hash chain
#[utoipa::path(get, path = "/v1/audit/verification", tag = "audit", responses((status = OK, description = "What was checked, and the first fault if there is one.", body = Verification)))]
pub async fn audit_verify(Asking { app, caller }: Asking) -> Answer<Verification> {
    ok(app.fleet.audit_verify(&caller).await?)
}
