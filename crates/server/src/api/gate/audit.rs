//! The audit log.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use fleetbook_core::{AuditOrder, Page, Recorded, Window};
use fleetbook_formats::audit;
use fleetbook_model::{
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
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ExportFormat {
    Jsonl,
    Csv,
}

impl Named for Export {
    const NAMES: &'static [&'static str] = &["format"];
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
/// A page looks through 200,000 entries at most, so it may be short or empty and have a `next`.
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
/// Oldest first. In JSON Lines, each line is the very text that the next one's `previous` is the
/// SHA-256 of. A failure halfway breaks the connection, so a cut export cannot pass for a whole one.
#[utoipa::path(get, path = "/v1/audit/export", tag = "audit", params(Export, AuditQuery), responses((status = OK, description = "Every entry that matches.", content((String = "application/jsonl"), (String = "text/csv")))))]
pub async fn audit_export(
    Asking { app, caller }: Asking,
    Queries(export, query): Queries<Export, AuditQuery>,
) -> Result<Response, Failure> {
    let is_csv = export.format == Some(ExportFormat::Csv);
    let (filter, window) = (Filter::try_from(query)?, Window { cursor: None, limit: 1 });
    // It ends at today's last entry, however fast the log grows.
    let newest =
        app.fleet.audit_list(&caller, &Filter::default(), AuditOrder::NewestFirst, &window).await?;
    let last = newest.items.first().map_or(0, |recorded| recorded.entry.number);
    let parts = stream::try_unfold(Some(0), move |after| {
        let (app, caller, filter) = (app.clone(), caller.clone(), filter.clone());
        async move {
            let Some(after) = after.filter(|after| *after < last) else { return Ok(None) };
            let window = Window { cursor: Some(after.to_string()), limit: EXPORTED_AT_ONCE };
            let page =
                app.fleet.audit_list(&caller, &filter, AuditOrder::OldestFirst, &window).await?;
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
    Ok((headers, Body::from_stream(stream::iter([Ok(head)]).chain(parts))).into_response())
}

/// Check the audit log's hash chain
#[utoipa::path(get, path = "/v1/audit/verification", tag = "audit", responses((status = OK, description = "What was checked, and the first fault if there is one.", body = Verification)))]
pub async fn audit_verify(Asking { app, caller }: Asking) -> Answer<Verification> {
    ok(app.fleet.audit_verify(&caller).await?)
}
