use std::sync::Arc;

use axum::{Json, Router, http::StatusCode, response::IntoResponse, routing};
use fleetbook_model::call::Fault;
use fleetbook_outbound::mcp::{Address, Client, Era, Lane, NoPeer, Request, Response};
use futures_util::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::{
    Heard, SECRET, able_to, call,
    mock::{Mock, Seen, event, events, serve},
    request, until, upstream, value,
};

#[tokio::test]
async fn a_result_comes_back_as_it_was_written() {
    const RESULT: &str = r#"{ "content": [], "odd": 1e400 }"#;
    for era in [Era::Legacy, Era::Modern] {
        let answer = |_: &Seen| format!(r#"{{"id":1,"result":{RESULT}}}"#).into_response();
        let (mock, upstream) = Mock::start(era, answer).await;
        for _ in 0..2 {
            let response = upstream.request(request(json!({}), Client::default()), &NoPeer).await;
            assert!(matches!(response, Ok(Response::Result { json, .. }) if json.get() == RESULT));
        }
        assert_eq!(mock.seen("server/discover").len(), 1);
        assert_eq!(mock.seen("initialize").len(), usize::from(era == Era::Legacy));
    }
}

#[tokio::test]
async fn a_modern_server_gets_headers_that_match_the_body_and_hears_of_no_roots() {
    let (mock, upstream) = Mock::start(Era::Modern, |seen| seen.reply(json!({}))).await;
    let marked = |name| json!({ "type": "string", "x-mcp-header": name });
    let properties = json!({ "city": marked("City"), "zone": marked("Zone") });
    let tool = json!({ "inputSchema": { "properties": properties } });
    let given = ["mcp-param-city", "mcp-param-zone", "mcp-param-other", "cookie"];
    let headers = given.map(|name| (name.into(), "given".into())).into();
    let params = json!({
        "name": "find",
        "arguments": { "city": "Köln" },
        "inputResponses": { "wide": { "roots": [{ "uri": "file:///" }] } },
    });
    let request = request(params, Client { headers, ..able_to(&["roots", "sampling"]) });
    upstream.request(Request { definition: Some(&tool), ..request }, &NoPeer).await.unwrap();

    let Seen { headers, body, .. } = &mock.seen("tools/call")[0];
    let sent = given.map(|name| headers.get(name).map(|it| it.to_str().unwrap()));
    assert_eq!(sent, [Some("=?base64?S8O2bG4=?="), None, Some("given"), None]);
    assert_eq!([&headers["mcp-method"], &headers["mcp-name"]], ["tools/call", "find"]);
    let capabilities = &body["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"];
    assert_eq!(*capabilities, json!({ "sampling": {} }));
    assert_eq!(body["params"]["inputResponses"], json!({}));
}

#[tokio::test]
async fn only_a_request_that_certainly_did_not_run_is_sent_again() {
    let (mock, upstream) =
        Mock::start(Era::Legacy, |seen| match seen.body["params"]["name"].as_str() {
            _ if seen.headers["mcp-session-id"] == "1" => StatusCode::NOT_FOUND.into_response(),
            Some("dropped") => events(stream::empty()),
            Some("broken") => StatusCode::BAD_GATEWAY.into_response(),
            _ => seen.reply(json!({ "ran": true })),
        })
        .await;
    assert_eq!(call(&upstream, "any").await, Ok(json!({ "ran": true })));
    assert!(matches!(call(&upstream, "dropped").await, Err(Fault::Garbled(_))));
    assert!(matches!(call(&upstream, "broken").await, Err(Fault::Status { status: 502, .. })));
    assert_eq!([mock.seen("tools/call").len(), mock.seen("initialize").len()], [4, 2]);
}

#[tokio::test]
async fn a_list_is_read_to_its_end_or_to_a_bound() {
    let (_, upstream) = Mock::start(Era::Modern, |seen| match seen.body["params"].get("cursor") {
        None => seen.reply(json!({ "tools": [{ "name": "a", "new": 1 }], "nextCursor": "" })),
        Some(_) => seen.reply(json!({ "tools": [{ "name": "b" }] })),
    })
    .await;
    assert_eq!(
        upstream.tools().await.unwrap(),
        [json!({ "name": "a", "new": 1 }), json!({ "name": "b" })]
    );

    let fault = async |answer| {
        Mock::start(Era::Modern, answer).await.1.tools().await.unwrap_err().to_string()
    };
    let repeats = fault(|seen| seen.reply(json!({ "tools": [], "nextCursor": "same" }))).await;
    assert!(repeats.ends_with("repeats a cursor"), "{repeats}");
    let endless =
        fault(|seen| seen.reply(json!({ "tools": [], "nextCursor": seen.body["id"].to_string() })));
    assert!(endless.await.ends_with("limit of 1000 pages"));
    let wide = fault(|seen| seen.reply(json!({ "tools": vec![json!({}); 10_001] })));
    assert!(wide.await.ends_with("limit of 10000 tools"));
}

#[tokio::test]
async fn a_flood_meets_a_bound() {
    let (_, upstream) =
        Mock::start(Era::Modern, |seen| match seen.body["params"]["name"].as_str() {
            Some("body") => " ".repeat(17 << 20).into_response(),
            Some("event") => events(stream::repeat("data: ".repeat(1 << 16))),
            _ => {
                events(stream::repeat(event(json!({ "method": "x", "pad": " ".repeat(1 << 20) }))))
            }
        })
        .await;
    for (name, limit) in [("body", "16 MiB"), ("event", "16 MiB"), ("stream", "64 MiB")] {
        let fault = call(&upstream, name).await.unwrap_err().to_string();
        assert!(fault.ends_with(limit), "{name}: {fault}");
    }
}

#[tokio::test]
async fn a_hung_call_holds_up_no_other_and_is_cancelled_when_dropped() {
    let (mock, upstream) =
        Mock::start(Era::Legacy, |seen| match seen.body["params"]["name"].as_str() {
            Some("hang") => events(stream::pending()),
            _ => seen.reply(json!({})),
        })
        .await;
    let other = async {
        until(|| !mock.seen("tools/call").is_empty()).await;
        call(&upstream, "quick").await.unwrap();
    };
    tokio::select! {
        outcome = call(&upstream, "hang") => panic!("{outcome:?}"),
        () = other => until(|| !mock.seen("notifications/cancelled").is_empty()).await,
    }
    let cancelled = &mock.seen("notifications/cancelled")[0].body["params"]["requestId"];
    assert_eq!(*cancelled, mock.seen("tools/call")[0].body["id"]);
}

#[tokio::test]
async fn progress_keeps_the_clients_token_and_a_question_reaches_only_a_client_that_can_answer() {
    let (mock, upstream) = Mock::start(Era::Legacy, |seen| {
        let progress =
            json!({ "method": "notifications/progress", "params": seen.body["params"]["_meta"] });
        let asked = |id, method| event(json!({ "id": id, "method": method }));
        let frames = [event(progress), asked("a", "elicitation/create"), asked("b", "roots/list")];
        events(stream::iter(frames).chain(stream::pending()))
    })
    .await;
    let (heard, params) = (Heard::default(), json!({ "_meta": { "progressToken": "mine" } }));
    tokio::select! {
        outcome = upstream.request(request(params, able_to(&["elicitation", "roots"])), &heard) => panic!("{outcome:?}"),
        () = until(|| mock.seen("response").len() == 2) => {}
    }
    let heard = heard.0.into_inner();
    assert_eq!(heard[0].params["progressToken"], "mine");
    assert_eq!(heard[1..].iter().map(|it| &it.method).collect::<Vec<_>>(), ["elicitation/create"]);
    assert!(mock.seen("tools/call")[0].body["params"]["_meta"]["progressToken"].is_u64());
    for Seen { body, .. } in mock.seen("response") {
        assert_eq!(body["result"]["action"] == "accept", body["id"] == "a", "{body}");
    }
}

#[tokio::test]
async fn a_legacy_client_is_asked_for_what_a_modern_server_needs() {
    let (_, upstream) = Mock::start(Era::Modern, |seen| {
        let params = &seen.body["params"];
        seen.reply(match params.get("inputResponses") {
            Some(given) => json!({ "got": [given["sure"]["action"], params["requestState"]] }),
            None => json!({
                "resultType": "input_required",
                "inputRequests": { "sure": { "method": "elicitation/create" } },
                "requestState": "state",
            }),
        })
    })
    .await;
    let ask = async |client| {
        upstream.request(request(json!({}), client), &Heard::default()).await.unwrap()
    };
    assert_eq!(value(ask(able_to(&["elicitation"])).await), json!({ "got": ["accept", "state"] }));
    assert_eq!(value(ask(Client::default()).await)[0], -32021);
    let modern = ask(Client { era: Era::Modern, ..Client::default() }).await;
    assert!(matches!(modern, Response::Result { needs_input: true, .. }));
}

#[tokio::test]
async fn a_lane_has_its_own_session_which_ends_with_it() {
    let answer =
        |seen: &Seen| seen.reply(json!({ "in": seen.headers["mcp-session-id"].to_str().ok() }));
    let (mock, upstream) = Mock::start(Era::Legacy, answer).await;
    let lane = Lane::default();
    for (lane, session) in [(Some(&lane), "2"), (None, "1"), (Some(&lane), "2")] {
        let request = request(json!({}), Client { lane: lane.cloned(), ..Client::default() });
        assert_eq!(value(upstream.request(request, &NoPeer).await.unwrap())["in"], session);
    }
    drop(lane);
    until(|| mock.seen("DELETE").len() == 1).await;
    assert_eq!(mock.seen("DELETE")[0].headers["mcp-session-id"], "2");
    drop(upstream);
    until(|| mock.seen("DELETE").len() == 2).await;
}

#[tokio::test]
async fn a_secret_is_cut_out_of_every_kind_of_failure() {
    let (_, upstream) = Mock::start(Era::Modern, |seen| {
        let said = json!([SECRET, json!({ "key": SECRET }).to_string()]);
        let error = json!({ "id": seen.body["id"], "error": { "code": 1, "message": SECRET, "data": said } });
        match seen.body["params"]["name"].as_str() {
            Some("result") => seen.reply(json!({ "isError": true, "content": said })),
            Some("error") => Json(error).into_response(),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, said[1].as_str().unwrap().to_owned()).into_response(),
        }
    })
    .await;
    for name in ["result", "error", "status"] {
        let shown = format!("{:?}", call(&upstream, name).await);
        assert!(shown.contains("[REDACTED]") && !shown.contains("hunter"), "{shown}");
    }
}

async fn legacy_sse(endpoint: String) -> Address {
    let (sender, receiver) = mpsc::unbounded_channel();
    sender.send(format!("event: endpoint\ndata: {endpoint}\n\n")).unwrap();
    let receiver = Arc::new(Mutex::new(receiver));
    let get =
        async move || events(stream::poll_fn(move |context| receiver.lock().poll_recv(context)));
    let post = async move |Json(body): Json<Value>| {
        let result = json!({ "protocolVersion": "2024-11-05", "to": body["method"] });
        sender.send(event(json!({ "id": body["id"], "result": result }))).unwrap();
        StatusCode::ACCEPTED
    };
    let router = Router::new().route("/mcp", routing::get(get)).route("/in", routing::post(post));
    Address::Sse { url: serve(router).await, headers: Vec::new() }
}

#[tokio::test]
async fn the_old_transport_works_but_leads_to_no_other_origin() {
    let near = upstream(legacy_sse("/in?session=1".into()).await);
    assert_eq!(call(&near, "any").await.unwrap()["to"], "tools/call");
    assert_eq!(near.tools().await, Ok(Vec::new()));

    let far = upstream(legacy_sse(serve(Router::new()).await).await);
    let fault = call(&far, "any").await.unwrap_err();
    assert!(
        matches!(&fault, Fault::Unreachable(why) if why.ends_with("its own origin")),
        "{fault}"
    );
}

#[tokio::test]
async fn a_request_past_our_own_limit_is_no_fault_of_the_servers() {
    let (_mock, upstream) = Mock::start(Era::Legacy, |seen| seen.reply(json!({}))).await;
    // Each is polled once, so all wait for the one handshake.
    let mut held: Vec<_> = (0..4096).map(|_| Box::pin(call(&upstream, "held"))).collect();
    assert!(held.iter_mut().all(|call| call.now_or_never().is_none()));
    assert!(matches!(call(&upstream, "more").await, Err(Fault::Full(_))));
    drop(held);
    call(&upstream, "later").await.unwrap();
}

#[tokio::test]
async fn an_empty_cursor_that_leads_nowhere_ends_a_list() {
    fn last(seen: &Seen, otherwise: Value) -> axum::response::Response {
        match seen.body["params"].get("cursor") {
            None => seen.reply(json!({ "tools": [{ "name": "a" }], "nextCursor": "" })),
            Some(_) => Json(otherwise).into_response(),
        }
    }
    let answers: [fn(&Seen) -> axum::response::Response; 3] = [
        |seen| last(seen, json!({ "result": { "tools": [{ "name": "a" }], "nextCursor": "" } })),
        |seen| last(seen, json!({ "result": { "tools": [], "nextCursor": "" } })),
        |seen| last(seen, json!({ "error": { "code": -32602 } })),
    ];
    for answer in answers {
        let (_mock, upstream) = Mock::start(Era::Legacy, answer).await;
        assert_eq!(upstream.tools().await, Ok(vec![json!({ "name": "a" })]));
    }
}

#[tokio::test]
async fn a_stream_that_a_legacy_server_closes_is_resumed_and_its_request_is_not_sent_again() {
    let (mock, upstream) = Mock::start(Era::Legacy, |seen| {
        let after = seen.headers.get("last-event-id").map(|it| it.to_str().unwrap());
        let frames = match after.and_then(|it| it.split_once('-')) {
            None if seen.body["params"]["name"] == "lost" => "id: lost-0\nretry: 1\n\n".into(),
            None => format!("id: a-{}\nretry: 1\ndata:\n\n", seen.body["id"]),
            Some(("a", id)) => format!("id: b-{id}\n\nid: c-{id}\ndata: {{\"cut"),
            Some(("b", id)) => event(json!({ "id": id, "result": { "ran": true } })),
            Some(_) => return StatusCode::NOT_FOUND.into_response(),
        };
        events(stream::iter([frames]))
    })
    .await;
    assert_eq!(call(&upstream, "slow").await, Ok(json!({ "ran": true })));
    assert!(matches!(call(&upstream, "lost").await, Err(Fault::Garbled(_))));
    assert_eq!(mock.seen("tools/call").len(), 2);
}

#[tokio::test]
async fn each_era_is_asked_to_visit_a_url_in_terms_that_it_has() {
    let (_mock, modern) = Mock::start(Era::Modern, |seen| {
        let asked = json!({ "method": "elicitation/create", "params": { "mode": "url" } });
        seen.reply(match seen.body["params"].get("inputResponses") {
            Some(_) => json!({}),
            None => json!({ "resultType": "input_required", "inputRequests": { "visit": asked } }),
        })
    })
    .await;
    let heard = Heard::default();
    modern.request(request(json!({}), able_to(&["elicitation"])), &heard).await.unwrap();
    assert!(heard.0.into_inner()[0].params["elicitationId"].is_string());

    let (_mock, legacy) = Mock::start(Era::Legacy, |_| {
        Json(json!({ "error": { "code": -32042, "message": "Go.", "data": 1 } })).into_response()
    })
    .await;
    for (era, code) in [(Era::Legacy, -32042), (Era::Modern, -32603)] {
        let request = request(json!({}), Client { era, ..Client::default() });
        assert_eq!(value(legacy.request(request, &NoPeer).await.unwrap()), json!([code, "Go.", 1]));
    }
}

#[tokio::test]
async fn an_event_may_hold_a_batch() {
    let answer = |seen: &Seen| {
        let changed = json!({ "method": "notifications/tools/list_changed" });
        events(stream::iter([event(json!([changed, seen.result(json!({ "a": 1 }))]))]))
    };
    let (_mock, upstream) = Mock::start(Era::Legacy, answer).await;
    assert_eq!(call(&upstream, "any").await, Ok(json!({ "a": 1 })));
    assert!(upstream.take_list_changed());
}
