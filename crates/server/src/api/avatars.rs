//! Avatars.

use axum::{http::header, response::IntoResponse};
use fleetbook_core::Avatar;
use fleetbook_model::{avatar::Emblem, identity::AgentId};

use super::extract::{Asking, Segments};
use crate::failure::Failure;

/// The image has been cleaned already. Opened by itself, it can still run and load nothing.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";

/// Get an agent's avatar
///
/// It is the card's own SVG image, without scripts and outside links, or else an emblem for the
/// agent's domain. Library agents have one too.
#[utoipa::path(get, path = "/v1/agents/{id}/avatar", tag = "agents", params(("id" = String, Path)), responses((status = OK, description = "The image.", body = String, content_type = "image/svg+xml")))]
pub async fn agent_avatar(
    Asking { app, caller }: Asking,
    Segments(id): Segments<AgentId>,
) -> Result<impl IntoResponse, Failure> {
    let image = match app.fleet.agent_avatar(&caller, &id).await? {
        Avatar::Own(image) => image,
        Avatar::Default(emblem) => drawn(emblem),
    };
    let headers = [
        (header::CONTENT_TYPE, "image/svg+xml"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::CACHE_CONTROL, "private, max-age=60"),
    ];
    Ok((headers, image))
}

fn drawn(emblem: Emblem) -> String {
    let (hue, strokes) = match emblem {
        Emblem::General => (220, "M9 13h14v10H9zM16 13V9M13 17v1M19 17v1M6 17v2M26 17v2"),
        Emblem::Engineering => (
            212,
            "M16 10a6 6 0 1 0 .01 0M16 14.5a1.5 1.5 0 1 0 .01 0M16 7v3M16 22v3M7 16h3M22 16h3M9.6 9.6l2.1 2.1M20.3 20.3l2.1 2.1M9.6 22.4l2.1-2.1M20.3 11.7l2.1-2.1",
        ),
        Emblem::Design => (
            320,
            "M16 7a9 9 0 0 0 0 18c3 0 1-5 4-5h2c5 0 4-13-6-13M11.5 17h.01M13 12.5h.01M18 11.5h.01M21 15h.01",
        ),
        Emblem::Testing => (150, "M13 8h6M14 8v6l-5 9 1 1h12l1-1-5-9V8M12 19h8"),
        Emblem::Security => (4, "M16 7l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9v-6zM13 16l2 2 4-4"),
        Emblem::Data => (190, "M8 24h16M11 20v-4M16 20V9M21 20v-8"),
        Emblem::Writing => (265, "M9 23l1-5L20 8l4 4-10 10zM18 10l4 4"),
        Emblem::Marketing => (24, "M8 14v4h4l10 5V9l-10 5zM12 18l1 6M25 15v2"),
        Emblem::Finance => (95, "M20 12c-1-3-8-3-8 1s8 2 8 6-7 4-8 1M16 7v18"),
        Emblem::Support => (172, "M8 10h16v10h-8l-4 4v-4H8zM12 15h8"),
        Emblem::Planning => (40, "M11 25V8h12l-3 4 3 4H11"),
    };
    let saturation = if emblem == Emblem::General { 12 } else { 48 };
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="hsl({hue},{saturation}%,44%)"/><path d="{strokes}" fill="none" stroke="white" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>"#
    )
}
