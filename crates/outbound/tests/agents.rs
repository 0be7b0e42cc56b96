//! Calls to agents that are played on loopback.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use bytes::Bytes;
use fleetbook_model::call::{Fault, Protocol};
use fleetbook_outbound::{Agents, Guard, Sink, Target};
use fleetbook_wire::{Labels, Prompt, Transcript, reply_text};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    time::timeout,
};

const COMPLETION: &str = r#"{ "choices": [{"message": {"content": "hi"}}], "odd": 1e400 }"#;
const CHUNK: &str = r#"data: {"choices":[{"delta":{"content":"hi"}}]}"#;

/// Gives its replies in order, each as a status and a body, and keeps the requests.
struct Mock {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    async fn start(replies: &[(u16, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let head = "connection: close\r\nlocation: /there/\r\nretry-after: 7";
        let written = |(status, body): &_| format!("HTTP/1.1 {status} X\r\n{head}\r\n\r\n{body}");
        let (replies, requests): (Vec<_>, _) =
            (replies.iter().map(written).collect(), mock.requests.clone());
        tokio::spawn(async move {
            for reply in replies {
                let mut stream = BufReader::new(listener.accept().await.unwrap().0);
                let request = read_request(&mut stream).await;
                requests.lock().push(request);
                drop(stream.write_all(reply.as_bytes()).await);
            }
        });
        mock
    }
}

async fn read_request(stream: &mut BufReader<TcpStream>) -> String {
    let mut head = String::new();
    while stream.read_line(&mut head).await.unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or_default()];
    stream.read_exact(&mut body).await.unwrap();
    head + str::from_utf8(&body).unwrap()
}

#[derive(Default)]
struct Pieces(Mutex<Vec<Bytes>>);

impl Sink for Pieces {
    async fn send(&self, piece: Bytes) {
        self.0.lock().push(piece);
    }
}

fn agents() -> Agents {
    Agents::new(Guard::new("127.0.0.1:1".parse().unwrap()))
}

fn target(protocol: Protocol, address: SocketAddr) -> Target {
    Target {
        protocol,
        url: format!("http://{address}"),
        headers: vec![("X-Key".into(), "early".into()), ("x-key".into(), "hunter".into())],
        secrets: vec!["hunter".into()],
        model: None,
        extra: Vec::new(),
        context: "context".into(),
        remote_task: None,
    }
}

/// The reply, and how many pieces were passed on.
async fn call(agents: &Agents, target: &Target, streams: bool) -> Result<(Bytes, usize), Fault> {
    send(agents, target, Prompt::of_text("hello", streams)).await
}

async fn send(agents: &Agents, target: &Target, prompt: Prompt) -> Result<(Bytes, usize), Fault> {
    let pieces = Pieces::default();
    let [call, task, session, agent] = ["call", "task", "session", "slug"].map(String::from);
    let transcript = Transcript::new(&prompt, Labels { call, task, session, agent, created: 1 });
    sendable(agents.call(target, &prompt, &transcript, &pieces)).await?;
    Ok((transcript.reply().unwrap(), pieces.0.into_inner().len()))
}

fn sendable<F: Future + Send>(future: F) -> F {
    future
}

/// What came of a call, in a line.
async fn outcome(mock: &Mock, protocol: Protocol, streams: bool) -> String {
    match call(&agents(), &target(protocol, mock.address), streams).await {
        Ok((reply, pieces)) => format!("{} in {pieces}", reply_text(Protocol::Chat, &reply)),
        Err(fault) => fault.to_string(),
    }
}

#[tokio::test]
async fn a_chat_reply_is_the_agents_own_bytes() {
    let mock = Mock::start(&[(200, COMPLETION)]).await;
    let reply = call(&agents(), &target(Protocol::Chat, mock.address), false).await;
    assert_eq!(reply, Ok((COMPLETION.into(), 0)));
    let request = mock.requests.lock().remove(0);
    assert!(request.starts_with("POST /v1/chat/completions "), "{request}");
    assert!(request.contains("x-key: hunter") && !request.contains("early"), "{request}");
    assert!(request.ends_with(r#","model":"slug"}"#), "{request}");
}

#[tokio::test]
async fn each_kind_of_chat_reply_has_its_outcome_and_none_is_retried() {
    let stop = r#"data: {"choices":[{"delta":{},"finish_reason":"stop"}]}"#;
    for (streams, status, body, expected) in [
        (true, 200, r#"{"choices":[{"message":{"content":"hi"}}]}"#, "hi in 1"),
        (true, 200, &format!(": wait\n\n{CHUNK}\r\n\r\n{CHUNK}\n\ndata: [DONE]"), "hihi in 2"),
        (false, 200, &format!("{CHUNK}\n\n{stop}\n\n"), "hi in 0"),
        (true, 200, CHUNK, "ended before its answer did"),
        (true, 200, "data: [DONE]\n\n", "held no answer"),
        (true, 200, &format!("{CHUNK}\n\nevent: error\ndata: no hunter"), "failed: no [REDACTED]"),
        (false, 200, r#"{"error":{"message":"no"}}"#, "failed: no"),
        (false, 200, "<html>", "not a JSON object"),
        (false, 200, "{}", "no list of `choices`"),
        (false, 200, "", "it is empty"),
        (false, 200, &"x".repeat((64 << 20) + 1), "over the limit of 64 MiB"),
        (false, 429, r#"{"error":{"message":"slow, hunter"}}"#, "answered 429: slow, [REDACTED]"),
        (false, 401, "bad key hun", "answered 401: Unauthorized"),
        (false, 400, r#"[{"error":{"message":"no"}}]"#, "answered 400: no"),
        (false, 302, "", "answered 302: a redirect"),
        (false, 307, "", "never followed; the URL may lack a `/`"),
    ] {
        let mock = Mock::start(&[(status, body), (200, COMPLETION)]).await;
        let outcome = outcome(&mock, Protocol::Chat, streams).await;
        assert!(outcome.contains(expected), "{outcome} is not {expected}");
        assert_eq!(mock.requests.lock().len(), 1);
    }
}

#[tokio::test]
async fn dropping_a_call_closes_its_connection() {
    for start in [String::new(), format!("HTTP/1.1 200 OK\r\n\r\n{CHUNK}\n\n")] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (agents, target) = (agents(), target(Protocol::Chat, listener.local_addr().unwrap()));
        let agent = async {
            let mut stream = BufReader::new(listener.accept().await.unwrap().0);
            read_request(&mut stream).await;
            stream.write_all(start.as_bytes()).await.unwrap();
            tokio::time::sleep(Duration::from_millis(50)).await;
            stream
        };
        let mut stream = tokio::select! {
            stream = agent => stream,
            outcome = call(&agents, &target, true) => panic!("{outcome:?}"),
        };
        assert!(timeout(Duration::from_secs(3), stream.read_u8()).await.unwrap().is_err());
    }
}

#[tokio::test]
async fn g1_our_own_listener_is_not_dialled_by_address_or_by_name() {
    let mock = Mock::start(&[(200, COMPLETION)]).await;
    let agents = Agents::new(Guard::new(mock.address));
    for host in ["127.0.0.1", "localhost"] {
        let fault = agents.get(&format!("http://{host}:{}", mock.address.port()), &[]).await;
        assert!(matches!(fault, Err(Fault::Unreachable(why)) if why.contains("never dials")));
    }
    assert!(mock.requests.lock().is_empty());
}

/// Nothing is dialled.
#[test]
fn g1_a_url_is_checked_before_it_is_set() {
    for url in ["ftp://a", "a:80", "http://me:pass@a", "http://[fe80::1]", "http://0x7f.1:1"] {
        assert!(agents().check(url).is_err(), "{url}");
    }
    assert!(agents().check("https://agent.example/v1?a=b").is_ok());
}

#[tokio::test]
async fn an_agent_with_no_card_is_tried_in_both_versions_and_polled() {
    let task = |rest| format!(r#"{{"result":{{"kind":"task","id":"far",{rest}}}}}"#);
    let done = r#""status":{"state":"completed"},"artifacts":[{"parts":[{"text":"hi"}]}]"#;
    let mock = Mock::start(&[
        (404, ""),
        (200, r#"{"error":{"code":-32601}}"#),
        (200, &task(r#""status":{"state":"working"}"#)),
        (503, ""),
        (200, &task(done)),
    ])
    .await;
    assert_eq!(outcome(&mock, Protocol::A2a, false).await, "hi in 0");
    let marks = ["agent-card.json", "SendMessage", r#""blocking":true"#, "tasks/get", "far"];
    for (request, mark) in mock.requests.lock().iter().zip(marks) {
        assert!(request.contains(mark), "{request}");
    }
}

#[tokio::test]
async fn each_kind_of_a2a_reply_has_its_outcome_and_none_is_retried() {
    let card = r#"{"supportedInterfaces":[{"url":"/rpc"}],"capabilities":{"streaming":true}}"#;
    let event = |state| {
        let status = format!(r#"{{"state":"{state}","message":{{"parts":[{{"text":"why"}}]}}}}"#);
        format!(r#"data: {{"result":{{"task":{{"id":"far-task","status":{status}}}}}}}"#)
    };
    let error = |code: i64| json!({ "error": { "code": code, "message": "no" } }).to_string();
    for (body, expected) in [
        (&*event("TASK_STATE_INPUT_REQUIRED"), "why in 0"),
        (&event("TASK_STATE_REJECTED"), "failed: its task was rejected: why"),
        (r#"data: {"result":{"task":{"status":{}}}}"#, "ended before its answer did"),
        (&format!("{}\n\ndata: {}", event("TASK_STATE_WORKING"), error(-32602)), "failed: no"),
        (&error(-32005), "answered 400: no"),
        (r#"{"result":{"message":{"parts":[{"text":"hi"}]}}}"#, "hi in 0"),
        (r#"{"error":{"code":-32602,"message":"no"}}"#, "answered 400: no"),
        (r#"{"error":{"code":-32603,"message":"no"}}"#, "failed: no"),
        (r#"{"result":[]}"#, "no task, message or update"),
    ] {
        let mock = Mock::start(&[(200, card), (200, body), (200, body)]).await;
        let outcome = outcome(&mock, Protocol::A2a, false).await;
        assert!(outcome.contains(expected), "{outcome} is not {expected}");
        let requests = mock.requests.lock();
        assert!(requests.len() == 2 && requests[1].contains("SendStreamingMessage"));
    }
}

#[tokio::test]
async fn a_refused_parameter_is_mended_once() {
    let whole = json!({ "choices": [{ "message": { "content": "hi" } }] }).to_string();
    let limit = "'max_tokens' is not supported with this model. Use 'max_completion_tokens'.";
    let body = json!({ "model": "m", "messages": [], "max_tokens": 9 }).to_string();
    let prompt = || Prompt::read(Protocol::Chat, body.clone().into(), Some(true)).unwrap();
    let mock = Mock::start(&[(400, limit), (422, "Unknown: stream_options"), (200, &whole)]).await;
    send(&agents(), &target(Protocol::Chat, mock.address), prompt()).await.unwrap();
    let last = mock.requests.lock().remove(2);
    assert!(last.ends_with(r#"[],"max_completion_tokens":9,"stream":true}"#), "{last}");

    let too_large = "'max_tokens' or 'max_completion_tokens' is too large.";
    for (reply, sent) in [((400, limit), 2), ((400, too_large), 1), ((500, limit), 1)] {
        let mock = Mock::start(&[reply; 3]).await;
        let outcome = send(&agents(), &target(Protocol::Chat, mock.address), prompt()).await;
        assert!(matches!(outcome, Err(Fault::Status { .. })), "{outcome:?}");
        assert_eq!(mock.requests.lock().len(), sent);
    }
}

const STREAMING_CARD: &str = r#"{"url":"/rpc","capabilities":{"streaming":true}}"#;

/// A finished task of 0.3, with an artifact for each text.
fn finished(texts: &[&str]) -> String {
    let artifact = |text| json!({ "artifactId": text, "parts": [{ "text": text }] });
    let task = json!({
        "kind": "task", "id": "far", "status": { "state": "completed" },
        "artifacts": texts.iter().map(artifact).collect::<Value>(),
        "history": [{ "taskId": "far", "parts": [] }],
    });
    json!({ "result": task }).to_string()
}

#[tokio::test]
async fn an_agent_that_calls_a_new_method_an_invalid_request_is_tried_in_the_old_version() {
    let refusal = r#"{"error":{"code":-32600}}"#;
    let mock = Mock::start(&[(404, ""), (200, refusal), (200, &finished(&["hi"]))]).await;
    assert_eq!(outcome(&mock, Protocol::A2a, false).await, "hi in 0");
    assert!(mock.requests.lock()[2].contains("message/send"));
}

#[tokio::test]
async fn a_task_whose_stream_ends_early_is_asked_after() {
    let working = r#"data: {"result":{"kind":"task","id":"far","status":{"state":"working"}}}"#;
    for stream in [working.to_owned(), format!("{working}\n\ndata: {{\"cut")] {
        let replies = [(200, STREAMING_CARD), (200, &stream), (200, &finished(&["hi"]))];
        let mock = Mock::start(&replies).await;
        assert_eq!(outcome(&mock, Protocol::A2a, false).await, "hi in 0");
        assert!(mock.requests.lock()[2].contains("tasks/get"));
    }
}

#[tokio::test]
async fn a_task_that_is_continued_keeps_what_its_earlier_turns_made() {
    let update = r#"data: {"result":{"taskId":"far","status":{"state":"completed"}}}"#;
    let whole = finished(&["early", "late"]);
    for (reply, expected) in [((200, &*whole), "early\n\nlate"), ((500, ""), "")] {
        let mock = Mock::start(&[(200, STREAMING_CARD), (200, update), reply]).await;
        let target =
            Target { remote_task: Some("far".into()), ..target(Protocol::A2a, mock.address) };
        let prompt = Prompt::saying(Protocol::A2a, "m", "more");
        let (reply, _) = send(&agents(), &target, prompt).await.unwrap();
        assert_eq!(reply_text(Protocol::A2a, &reply), expected);
        assert!(!str::from_utf8(&reply).unwrap().contains("far"));
    }
}
