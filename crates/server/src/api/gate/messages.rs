//! Sending a message, and asking why it met its fate.

use axum::{
    extract::{Request, State},
    http::StatusCode,
};
use fleetbook_core::Explanation;
use fleetbook_model::{
    access::Ability,
    mail::{Letter, Receipt},
};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, Ref, RefOr, Schema, schema::AnyOfBuilder},
};

use crate::{
    api::extract::{Answer, Asking, Reply, Segments, Writing, ok},
    front::Shared,
    request,
};

/// The schema of a letter in either of its forms.
pub struct Sending;

impl PartialSchema for Sending {
    fn schema() -> RefOr<Schema> {
        let about = "Any of a letter's fields, where `message_id` means `id`.";
        let envelope = ObjectBuilder::new().description(Some(about));
        let wrapped = ObjectBuilder::new().property("envelope", envelope).required("envelope");
        let forms = AnyOfBuilder::new().item(Ref::from_schema_name(Letter::name())).item(wrapped);
        Schema::AnyOf(forms.build()).into()
    }
}

impl ToSchema for Sending {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((Letter::name().into(), Letter::schema()));
        Letter::schemas(schemas);
    }
}

/// Send a message
///
/// It is judged against its sender's card, routed, and recorded before the reply. One that is
/// denied gets 403, with the gate's `objections` and the `number` of the verdict.
#[utoipa::path(post, path = "/v1/messages", tag = "messages", request_body = Sending, responses((status = ACCEPTED, description = "It is in its inboxes, waits for approval, or was sent before.", body = Receipt)))]
pub async fn message_send(State(app): State<Shared>, request: Request) -> Answer<Receipt> {
    let Writing { caller, body, .. } = Writing::unparsed(request, &app, |caller| {
        caller.actor().require(Ability::Mail)?;
        Ok(request::MAX_BODY_MIB)
    })
    .await?;
    match request::json(&body) {
        Ok(letter) => {
            Ok(Reply(StatusCode::ACCEPTED, app.fleet.message_send(&caller, &letter).await?))
        }
        Err(failure) => {
            app.fleet
                .attempt_record(&caller, &String::from_utf8_lossy(&body), &failure.detail)
                .await?;
            Err(failure)
        }
    }
}

/// Explain a verdict
///
/// An agent may ask about its own.
#[utoipa::path(get, path = "/v1/why/{number}", tag = "messages", params(("number" = i64, Path, description = "A message's number, an approval's id, or any entry in the audit log.")), responses((status = OK, description = "The checks made, the rule that matched, and the card's lines.", body = Explanation)))]
pub async fn why(
    Segments(number): Segments<i64>,
    Asking { app, caller }: Asking,
) -> Answer<Explanation> {
    ok(app.fleet.why(&caller, number).await?)
}

/// Explain what would become of a message
///
/// Nothing is sent or recorded.
#[utoipa::path(post, path = "/v1/why", tag = "messages", request_body = Sending, responses((status = OK, description = "The checks made, the rule that matched, and the card's lines.", body = Explanation)))]
pub async fn why_if(Writing { app, caller, body }: Writing) -> Answer<Explanation> {
    ok(app.fleet.why_if(&caller, &body).await?)
}
