//! The A2A door: each agent that can be called is an A2A agent at `/a2a/{slug}`, and is listed in
//! the ARD catalogue.

mod ard;
mod card;
mod exchange;
mod fault;
mod rest;
mod rpc;
mod send;
mod streams;
mod tasks;

use axum::{
    Router,
    routing::{get, post},
};

use crate::front::Shared;

pub fn router() -> Router<Shared> {
    Router::new()
        .route("/a2a/{slug}", post(rpc::handle))
        .route("/a2a/{slug}/.well-known/agent-card.json", get(card::card_get))
        .route("/a2a/{slug}/.well-known/agent.json", get(card::card_get))
        .route("/a2a/{slug}/{*rest}", get(rest::handle).post(rest::handle).delete(rest::handle))
        .route("/.well-known/ard.json", get(ard::catalogue))
        .route("/.well-known/ai-catalog.json", get(ard::catalogue))
        .route("/ard/search", post(ard::search))
}
