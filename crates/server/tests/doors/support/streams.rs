//! The client's ends of the event stream and of the WebSocket.

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{Error, Message, client::IntoClientRequest},
};

use super::{Client, in_time};

pub struct EventStream {
    response: reqwest::Response,
    unread: Vec<u8>,
    /// The last `id` that the server sent, which is where a client resumes.
    pub last_id: String,
}

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    pub async fn stream(&self, path: &str) -> EventStream {
        let response = self.open("GET", path, "".into()).await;
        assert_eq!(response.status(), 200);
        EventStream { response, unread: Vec::new(), last_id: String::new() }
    }

    /// Posts `body`, and reads the reply as a stream. OpenAI's `[DONE]` comes as text.
    pub async fn stream_post(&self, path: &str, body: Value) -> EventStream {
        let response = self.open("POST", path, body.to_string().into()).await;
        assert_eq!(response.status(), 200);
        EventStream { response, unread: Vec::new(), last_id: String::new() }
    }

    /// Watches the events from now on.
    pub async fn watch(&self) -> EventStream {
        self.watch_after("").await
    }

    pub async fn watch_after(&self, cursor: &str) -> EventStream {
        let mut stream = self.stream(&format!("/v1/events?after={cursor}")).await;
        assert_eq!(stream.message().await, Some(None), "a stream opens with a cursor alone");
        stream
    }

    /// Opens MCP's `/sse`, and returns it with the path to post to.
    pub async fn mcp_stream(&self) -> (EventStream, String) {
        let mut stream = self.stream("/sse").await;
        let opening = in_time("the endpoint", stream.frame()).await.unwrap();
        (stream, opening.strip_prefix("event: endpoint\ndata: ").unwrap().trim().to_owned())
    }

    /// Opens a WebSocket, or returns the status with which the upgrade was refused.
    pub async fn socket(&self, path: &str) -> Result<Socket, u16> {
        let mut request = self.url("ws", path).into_client_request().unwrap();
        request.headers_mut().extend(self.headers.clone());
        match in_time("the upgrade", connect_async(request)).await {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }
}

impl EventStream {
    pub async fn next(&mut self) -> Value {
        self.next_or_end().await.expect("the stream is open")
    }

    /// Everything that comes before the server ends the stream.
    pub async fn rest(mut self) -> Vec<Value> {
        let mut events = Vec::new();
        while let Some(event) = self.next_or_end().await {
            events.push(event);
        }
        events
    }

    /// A message that has a name gets it as the member `event`.
    pub async fn next_or_end(&mut self) -> Option<Value> {
        let reading = async {
            loop {
                if let Some(data) = self.message().await? {
                    return Some(data);
                }
            }
        };
        in_time("the next event", reading).await
    }

    async fn frame(&mut self) -> Option<String> {
        let end = loop {
            match self.unread.windows(2).position(|pair| pair == b"\n\n") {
                Some(end) => break end + 2,
                None => self.unread.extend(self.response.chunk().await.unwrap()?),
            }
        };
        Some(String::from_utf8(self.unread.drain(..end).collect()).unwrap())
    }

    async fn message(&mut self) -> Option<Option<Value>> {
        let message = self.frame().await?;
        let field = |name| message.lines().find_map(|line| line.strip_prefix(name));
        if let Some(id) = field("id: ") {
            self.last_id = id.to_owned();
        }
        let mut data = field("data: ").map(|data| match data {
            "[DONE]" => Value::from(data),
            _ => serde_json::from_str(data).unwrap(),
        });
        if let (Some(data), Some(name)) = (&mut data, field("event: ")) {
            data["event"] = name.into();
        }
        Some(data)
    }
}

impl Socket {
    pub async fn send(&mut self, text: &str) {
        self.0.send(Message::text(text)).await.unwrap();
    }

    /// The next message, or the code with which the server closed.
    pub async fn next(&mut self) -> Result<Value, u16> {
        loop {
            match in_time("the next message", self.0.next()).await.unwrap().unwrap() {
                Message::Text(text) => return Ok(serde_json::from_str(&text).unwrap()),
                Message::Close(frame) => return Err(frame.unwrap().code.into()),
                _ => {}
            }
        }
    }
}
