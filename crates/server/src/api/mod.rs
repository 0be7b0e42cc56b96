//! The native API under `/v1`, and the OpenAPI document that is generated from it.

mod agents;
mod avatars;
mod board;
mod body;
mod calls;
mod cards;
mod enlisting;
mod events;
mod extract;
mod fleet;
mod flows;
mod gate;
mod imports;
mod instances;
mod keys;
mod library;
mod missions;
mod plan;
mod problem;
mod prompt;
mod query;
mod redaction;
mod reports;
mod routing;
mod search;
mod session;
mod skills;
mod spawns;
mod sso;
mod tools;

use std::sync::LazyLock;

pub use agents::AgentList;
use axum::{Router, http::header, routing::get};
pub use board::{AgentArchived, AgentMerged, ClaimNext, IdleArchived, NoteSummary};
pub(crate) use extract::{Answer, Asking, Reply, Writing, ok};
pub use gate::{Acknowledged, Acknowledgement};
pub use instances::InstanceStarted;
pub use keys::KeyList;
pub use problem::Problem;
pub(crate) use problem::method_not_allowed;
pub(crate) use query::{Query, comma_list};
pub use redaction::Redacted;
pub use search::SearchResults;
use serde_json::{Value, json};
pub use session::SignInLink;
use utoipa::{
    OpenApi, PartialSchema, ToSchema,
    openapi::{
        self, Content, Ref, ResponseBuilder,
        path::{Operation, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use self::routing::{Routes, routes};
use crate::front::Shared;

#[derive(OpenApi)]
#[openapi(
    info(title = "Fleetbook", description = "The registry and control plane for a fleet of AI agents."),
    security(("key" = [])),
    components(schemas(Problem))
)]
struct Document;

fn routes() -> Routes {
    routes![
        agents::agent_list,
        reports::agent_register,
        agents::agent_get,
        reports::agent_deregister,
        reports::agent_heartbeat,
        agents::last_seen_list,
        agents::presence_list,
        avatars::agent_avatar,
        search::search,
        library::library_list,
        library::library_get,
        library::library_activate,
        library::library_deactivate,
        skills::skill_list,
        skills::skill_get,
        imports::veritas_import,
        imports::veritas_export,
        imports::board_import,
        enlisting::a2a_import,
        cards::card_put,
        cards::card_delete,
        instances::instance_start,
        instances::instance_end,
        spawns::spawn,
        spawns::spawn_sequence_reset,
        events::event_watch,
        fleet::fleet_get,
        fleet::fleet_apply,
        fleet::replica_list,
        keys::key_list,
        keys::key_create,
        keys::key_revoke,
        keys::key_collect,
        keys::key_rotate,
        keys::enrolment_create,
        keys::enrol,
        session::session_get,
        session::session_open,
        session::session_close,
        session::sign_in_link_create,
        redaction::redaction_try,
    ]
    .merge(sso::routes())
    .merge(board::routes())
    .merge(gate::routes())
    .merge(calls::routes())
    .merge(tools::routes())
    .merge(flows::routes())
    .merge(missions::routes())
    .merge(plan::routes())
}

pub(crate) fn router() -> Router<Shared> {
    static TEXT: LazyLock<String> = LazyLock::new(openapi_json);
    let document = async |_: Asking| ([(header::CONTENT_TYPE, "application/json")], TEXT.as_str());
    routes().router.route("/openapi.json", get(document))
}

pub fn openapi_json() -> String {
    let mut document = routes().described_in(Document::openapi());
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", bearer);
    for path in document.paths.paths.values_mut() {
        path.get.iter_mut().for_each(add_problem);
        let writes = [&mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        for operation in writes.into_iter().flatten() {
            add_problem(operation);
            if operation.security.is_none() {
                add_idempotency_key(operation);
            }
        }
    }
    let mut document = json!(document);
    add_what_is_taken(&mut document);
    format!("{document:#}\n")
}

/// Says what the annotations cannot: that an optional parameter of a query may be empty, and that
/// an unsigned number may be larger than a signed one.
fn add_what_is_taken(part: &mut Value) {
    let is_text = |schema: &Value| *schema == json!({ "type": "string" });
    let takes_any = is_text(&part["schema"]) || is_text(&part["schema"]["items"]);
    if part["in"] == "query" && part["required"] != true && !takes_any {
        part["allowEmptyValue"] = true.into();
    }
    if let Some(format @ ("int32" | "int64")) = part["format"].as_str()
        && part["minimum"].is_u64()
    {
        part["format"] = format!("u{format}").into();
    }
    match part {
        Value::Array(items) => items.iter_mut().for_each(add_what_is_taken),
        Value::Object(members) => members.values_mut().for_each(add_what_is_taken),
        _ => {}
    }
}

fn add_problem(operation: &mut Operation) {
    let content = Content::new(Some(Ref::from_schema_name(Problem::name())));
    let problem =
        ResponseBuilder::new().description("An error.").content(problem::MEDIA_TYPE, content);
    operation.responses.responses.insert("default".to_owned(), problem.build().into());
}

fn add_idempotency_key(operation: &mut Operation) {
    let parameter = ParameterBuilder::new()
        .name("Idempotency-Key")
        .parameter_in(ParameterIn::Header)
        .required(openapi::Required::False)
        .description(Some(
            "For 24 hours, the same request under this key gets the first reply again.",
        ))
        .schema(Some(String::schema()));
    operation.parameters.get_or_insert_default().push(parameter.build().into());
}
