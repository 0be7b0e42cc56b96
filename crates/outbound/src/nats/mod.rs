//! NATS: where it is, one connection to it, and the set-up that keeps agents apart on it.

mod address;
mod link;
mod setup;

pub use address::Address;
use fleetbook_model::identity::{AgentId, Slug};
pub use link::{Link, Outbox, Parcel};
pub use setup::Setup;

const OUTBOX_STREAM: &str = "FLEETBOOK_OUTBOX";
const INBOX_STREAM: &str = "FLEETBOOK_INBOX";

/// An agent's word in subjects, which also names its user.
///
/// It is the id if that is plain, and otherwise `~` and the slug. No plain id holds a `~`, and no
/// two agents share a slug, so no two share a token.
pub fn token(id: &AgentId, slug: &Slug) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if id.bytes().all(is_plain) { id.to_string() } else { format!("~{slug}") }
}

fn inbox_subject(token: &str) -> String {
    format!("agents.{token}.inbox")
}

/// Where an inbox is stored. A UUID names it, and its consumer, so what a deleted agent's account
/// imports never holds a namesake's mail.
fn copy_subject(agent: impl std::fmt::Display) -> String {
    format!("fleetbook.inbox.{agent}")
}

fn outbox_subject(token: &str) -> String {
    format!("agents.{token}.outbox")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_id_makes_a_wildcard_or_takes_another_agents_token() {
        let (mut slugs, mut tokens) = (Vec::new(), Vec::new());
        for id in ["Johnny 5", "johnny-5", "~johnny-5", "a.b", "*", ">", "VP_trading"] {
            let slug = Slug::choose(&id.into(), |slug| slugs.contains(slug));
            tokens.push(token(&id.into(), &slug));
            slugs.push(slug);
        }
        assert_eq!([&tokens[0], &tokens[1], &tokens[6]], ["~johnny-5", "johnny-5", "VP_trading"]);
        for (place, token) in tokens.iter().enumerate() {
            assert!(!token.contains(['.', '*', '>', ' ']) && !tokens[..place].contains(token));
        }
    }
}
