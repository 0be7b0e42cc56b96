//! Records come back as they were stored.

use std::sync::Arc;

use fleetbook_model::{
    agent::Agent,
    card::{Card, CardSource, HeldCard},
    identity::{AgentId, AgentNumber, AgentUuid, Slug},
    text::Text,
    time::Timestamp,
};
use fleetbook_store::testing::TestDatabase;

use crate::{commit, open};

#[tokio::test]
async fn an_agent_comes_back_whole_whatever_its_id_holds() {
    let database = TestDatabase::default();
    let writer = open(&database).await.unwrap();
    let id = AgentId::from("a\0b '); DROP TABLE agents; -- ?1 $1 🧭");
    let (number, slug) = (AgentNumber(i64::MAX), Slug::choose(&id, |_| false));
    let uuid = AgentUuid(Default::default());
    let mut agent = Agent::new(number, id.clone(), uuid, slug, Timestamp::from_millis(5));
    let card = HeldCard::new(Arc::new(Card { id, ..Card::default() }), CardSource::Api);
    agent.card = Some(Arc::new(card));

    let stored = agent.clone();
    commit(&writer, move |tx| {
        tx.agent_put(&stored);
        tx.card_set(number, stored.card.as_deref());
        tx.last_seen_set(number, Timestamp::from_millis(9));
        Ok(())
    })
    .await;
    let found = commit(&writer, |tx| tx.agents()).await;
    let found: Vec<_> = found.into_iter().map(|it| (it.agent, it.last_seen_at)).collect();
    assert_eq!(found, [(agent, Some(Timestamp::from_millis(9)))]);

    commit(&writer, move |tx| {
        tx.agent_delete(number);
        Ok(())
    })
    .await;
    let left =
        "SELECT number FROM agents UNION SELECT agent FROM cards UNION SELECT agent FROM last_seen";
    assert_eq!(database.integers(left), [0; 0]);
}

#[tokio::test]
async fn a_text_is_stored_once_and_comes_back_whole() {
    let database = TestDatabase::default();
    let writer = open(&database).await.unwrap();
    let text = Text::from("a\0b 🧭".to_owned());
    let (id, body) = (text.id, text.body.clone());
    commit(&writer, move |tx| {
        tx.text_put(&text);
        tx.text_put(&text);
        Ok(())
    })
    .await;
    assert_eq!(commit(&writer, move |tx| tx.text(id)).await, body);
    assert_eq!(database.integers("SELECT count(*) FROM texts"), [1]);
}
