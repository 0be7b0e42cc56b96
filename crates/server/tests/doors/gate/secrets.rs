//! Secrets stay out of the database, the audit log and replies.

use base64::{Engine, engine::general_purpose::STANDARD};
use fleetbook_core::Location;
use serde_json::json;

use super::{Firm, note, trade, webhook::Receiver, with};
use crate::support::{seconds, text};

#[tokio::test]
async fn a3_no_marked_secret_is_stored_recorded_or_told() {
    let mut firm = Firm::start().await;
    let receiver = Receiver::start().await;
    receiver.answer_with(500);
    let url = json!({ "url": receiver.url.replace("/hook", "/hook?t=markedpath") });
    let set = firm.operator.header("idempotency-key", "k").put("/v1/webhook", url).await;
    let signing = text(&set.expect(200)["secret"])["whsec_".len()..].to_owned();
    let key = text(&firm.app.key_create("spare", "viewer").await["secret"]);

    let leak = json!({ "payload": { "password": "markedword", "log": format!("used {key}") } });
    let id = firm.overreach(90_000).await;
    let decision = json!({ "approve": false, "reason": format!("see {key}") });
    let switch =
        json!({ "scope": "agent", "target": "feed", "reason": format!("it leaked {key}") });
    let denied = json!({ "modifies": ["ledger"], "id": key, "action": key });
    let mut told = vec![
        firm.trader.mail(with(trade(-1), leak.clone())).await.text,
        firm.trader.mail(with(with(note("scout"), denied), leak)).await.text,
        firm.trader.send("POST", "/v1/messages", format!("Authorization: Bearer {key}")).await.text,
        firm.operator.post(&format!("/v1/approvals/{id}/decision"), decision).await.text,
        firm.operator.post("/v1/switches", switch).await.text,
        firm.operator.put("/v1/webhook", json!({ "url": "ftp://localhost/markedpath" })).await.text,
    ];
    firm.app.advance(seconds(1)).await;
    for path in ["webhook", "audit/export", "audit/export?format=csv", "agents/trader/inbox"] {
        told.push(firm.operator.get(&format!("/v1/{path}")).await.text);
    }

    let mut found = told.concat().into_bytes();
    match firm.app.database.location() {
        // Closing a file drops this process's locks on it, so nothing may use the database after.
        Location::Sqlite(path) => path.parent().unwrap().read_dir().unwrap().for_each(|file| {
            found.extend(std::fs::read(file.unwrap().path()).unwrap());
        }),
        Location::Postgres(_) => {
            let tables = firm.app.database.texts(
                "SELECT query_to_xml(format('SELECT t::text FROM %I t', tablename), false, false, '')::text
                    FROM pg_tables WHERE schemaname = 'public'",
            );
            found.extend(tables.concat().into_bytes());
        }
    }
    let holds = |part: &[u8]| found.windows(part.len()).any(|window| window == part);
    assert!(holds(b"approval.settled"), "the search reads what is stored");
    let raw = STANDARD.decode(&signing).unwrap();
    for secret in
        [&b"markedpath"[..], b"markedword", &key.as_bytes()[4..], signing.as_bytes(), &raw]
    {
        let forms = [secret.to_vec(), hex::encode(secret).into(), STANDARD.encode(secret).into()];
        assert!(!forms.iter().any(|form| holds(form)), "{}", String::from_utf8_lossy(secret));
    }
}
