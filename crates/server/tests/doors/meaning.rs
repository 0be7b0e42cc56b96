//! Search by meaning, against an embeddings endpoint of the test's own.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::Redirect,
    routing::post,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::{Setup, TestApp, column, items, text, wait_until};

/// A model with one dimension for money and one for plants. It refuses any text with `xxl` in it.
struct Model {
    port: u16,
    texts: Arc<Mutex<Vec<String>>>,
}

impl Model {
    async fn start() -> Self {
        let texts = Arc::<Mutex<Vec<String>>>::default();
        let seen = Arc::clone(&texts);
        let embed = async move |headers: HeaderMap, Json(request): Json<Value>| {
            assert_eq!(
                (&request["model"], headers["authorization"].as_bytes()),
                (&json!("tiny"), &b"Bearer model-key"[..])
            );
            let input: Vec<String> = items(&request["input"]).iter().map(text).collect();
            if input.iter().any(|text| text.contains("xxl")) {
                return Err(StatusCode::BAD_REQUEST);
            }
            seen.lock().unwrap().extend(input.clone());
            let data = input.iter().enumerate().rev().map(|(index, text)| {
                let about = |words: [&str; 2]| f32::from(words.iter().any(|word| text.contains(word)));
                json!({ "index": index, "embedding": [about(["invoice", "bill"]), about(["rose", "garden"]), 0.1] })
            });
            Ok(Json(json!({ "data": data.collect::<Vec<_>>() })))
        };
        let routes = Router::new()
            .route("/v1/embeddings", post(embed))
            .route("/moved/embeddings", post(async || Redirect::temporary("/v1/embeddings")));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { port, texts }
    }

    async fn fleet(&self, base: &str) -> TestApp {
        let card = |id, description| json!({ "id": id, "description": description }).to_string();
        let files = vec![
            ("a.json", card("heron", "Pays invoices")),
            ("b.json", card("newt", "Prunes roses")),
            ("c.json", card("toad", "Sells xxl hats")),
        ];
        let embeddings_url = Some(format!("http://localhost:{}/{base}", self.port));
        Setup { files, embeddings_url, ..Setup::default() }.start().await
    }

    fn count(&self, part: &str) -> usize {
        self.texts.lock().unwrap().iter().filter(|text| text.contains(part)).count()
    }
}

async fn search(app: &TestApp, words: &str) -> String {
    let page = app.operator().get(&format!("/v1/search?q={words}")).await.expect(200);
    format!("{}: {}", text(&page["ranking"]), column(&page["items"], "id").join(" "))
}

#[tokio::test]
async fn meaning_finds_what_words_miss_and_no_text_is_embedded_twice() {
    let model = Model::start().await;
    let mut app = model.fleet("v1/").await;
    assert_eq!(search(&app, "bills").await, "words: ");
    for _ in 0..2 {
        let upkeep = app.upkeep_in_background();
        wait_until("the vectors are in", async || search(&app, "bills").await == "hybrid: heron")
            .await;
        assert_eq!(search(&app, "garden").await, "hybrid: newt");
        assert_eq!(
            search(&app, "xxl").await,
            "words: toad",
            "what the model refuses is still found"
        );
        drop(upkeep);
        app.restart().await;
    }
    assert_eq!((model.count("Pays invoices"), model.count("Prunes roses")), (1, 1));
}

#[tokio::test]
async fn b4_a_private_note_is_never_sent_to_the_model() {
    let model = Model::start().await;
    let app = model.fleet("v1").await;
    let otter = app.user("otter", "agent").await;
    for (title, scope) in [("Stash", "agent_private"), ("Dams", "shared")] {
        let note = json!({ "title": title, "content": "Mud", "access_scope": scope });
        otter.tool("lithos_write", note).await;
        // A search brings the catalogue up to date, which puts the private note first in line.
        search(&app, "mud").await;
    }
    let _upkeep = app.upkeep_in_background();
    wait_until("the shared note is sent", async || model.count("Dams") > 0).await;
    assert_eq!(model.count("Stash"), 0);
}

#[tokio::test]
async fn g1_a_redirect_is_not_followed_and_search_goes_on_by_words() {
    let model = Model::start().await;
    let app = model.fleet("moved").await;
    assert_eq!(search(&app, "invoice").await, "words: heron");
    assert_eq!(model.count(""), 0);
}

#[tokio::test]
async fn g1_a_name_that_leads_to_our_own_listener_is_not_dialled() {
    let model = Model::start().await;
    let guard = fleetbook_outbound::Guard::new(([127, 0, 0, 1], model.port).into());
    let embedder = |host| {
        let url = format!("http://{host}:{}/v1", model.port).parse().unwrap();
        fleetbook_outbound::Embedder::new(url, "tiny".to_owned(), Some("model-key".into()), guard)
    };
    let by_name =
        embedder("localhost").unwrap().embed(&["bill"], crate::support::seconds(30)).await;
    for error in [by_name.unwrap_err(), embedder("127.0.0.1").err().unwrap()] {
        assert_eq!(
            error.to_string(),
            "127.0.0.1 is this server's own address, which Fleetbook never dials"
        );
    }
    assert_eq!(model.count(""), 0);
}
