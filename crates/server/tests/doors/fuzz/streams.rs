//! An agent's reply on the wire, however its bytes are split.

use std::sync::Mutex;

use axum::body::Bytes;
use fleetbook_model::call::{Fault, Protocol::Chat};
use fleetbook_outbound::{Agents, Guard, Sink, Target};
use fleetbook_wire::reply_text;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::{
    dice::{Dice, cases},
    folding::{answer, transcript},
};

#[derive(Default)]
struct Pieces(Mutex<Vec<Bytes>>);

impl Sink for Pieces {
    async fn send(&self, piece: Bytes) {
        self.0.lock().unwrap().push(piece);
    }
}

/// Calls an agent that sends each of `chunks` as one chunk of HTTP, which is how it is then read.
/// Gives the answer's text, and the pieces that were passed on.
async fn call(chunks: &[&[u8]]) -> (Result<String, Fault>, Vec<Bytes>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let target = Target {
        protocol: Chat,
        url: format!("http://{}", listener.local_addr().unwrap()),
        headers: Vec::new(),
        secrets: Vec::new(),
        model: None,
        extra: Vec::new(),
        context: String::new(),
        remote_task: None,
    };
    let mut reply = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n".to_vec();
    for chunk in chunks.iter().copied().filter(|it| !it.is_empty()).chain([&b""[..]]) {
        reply.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, &b"\r\n"[..]].concat());
    }
    let agent = async {
        let mut stream = listener.accept().await.unwrap().0;
        stream.read_u8().await.unwrap();
        stream.write_all(&reply).await.unwrap();
        stream
    };
    let agents = Agents::new(Guard::new("127.0.0.1:1".parse().unwrap()));
    let ((prompt, transcript), pieces) = (transcript(Chat), Pieces::default());
    let (_open, outcome) = tokio::join!(agent, agents.call(&target, &prompt, &transcript, &pieces));
    let text = outcome.map(|()| reply_text(Chat, &transcript.reply().unwrap()));
    (text, pieces.0.into_inner().unwrap())
}

/// An answer as events, in any of the forms that they may have, and its text.
fn events(dice: &mut Dice) -> (String, String) {
    let (chunks, text) = answer(dice, Chat);
    let mut stream = dice.pick(&["", "\u{feff}", "\n", " \n"]).to_owned();
    for chunk in chunks {
        stream += &dice.text(&[": idle\n", "\n", "id: é\n", "retry: 5\n", "event: ping\n\n"], 2);
        let data = if dice.one_in(3) { format!("{chunk:#}") } else { chunk.to_string() };
        let field = dice.pick(&["data:", "data: "]);
        stream.extend(data.lines().flat_map(|line| [field, line, "\n"]).chain(["\n"]));
    }
    stream += dice.pick(&["", "data: [DONE]", "data: [DONE]\n\n"]);
    (stream.replace('\n', dice.pick(&["\n", "\r\n", "\r"])), text)
}

#[tokio::test]
async fn a_stream_gives_the_same_answer_or_fault_however_it_is_split() {
    for mut dice in cases(30) {
        let (stream, text) = events(&mut dice);
        assert_eq!(call(&dice.split(stream.as_bytes())).await.0, Ok(text), "{stream:?}");
        let mut spoilt = dice.spoil_text(&stream).into_bytes();
        if dice.one_in(4) {
            spoilt.truncate(dice.below(spoilt.len()));
        }
        let (whole, split) = (call(&[&spoilt[..]]).await, call(&dice.split(&spoilt)).await);
        assert_eq!(split, whole, "{:?}", String::from_utf8_lossy(&spoilt));
    }
}

#[tokio::test]
async fn a_stream_may_start_with_a_byte_order_mark_or_a_space_in_any_pieces() {
    let event = r#"data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}"#;
    for start in ["\u{feff}", " "] {
        let stream = format!("{start}{event}");
        for size in [1, 3, 100] {
            let chunks: Vec<_> = stream.as_bytes().chunks(size).collect();
            assert_eq!(call(&chunks).await.0, Ok("hi".into()), "{start:?} by {size}");
        }
    }
}
