//! Lines in and out. Each stream has a thread, so that a client that stalls holds up no heartbeat.

use std::{
    io::{BufRead, Read, Write, stdin, stdout},
    thread,
};

use tokio::sync::{mpsc, oneshot};

/// Far above the server's limit, so that a request that is too large is refused under its own id.
pub const MAX_LINE_MIB: usize = 16;
const MAX_LINE_BYTES: usize = MAX_LINE_MIB * 1024 * 1024;

pub struct Input(mpsc::Receiver<Vec<u8>>);

impl Input {
    pub fn open() -> Self {
        let (sender, receiver) = mpsc::channel(1);
        thread::spawn(move || {
            let mut input = stdin().lock();
            while let Some(line) = read_line(&mut input) {
                if !line.trim_ascii().is_empty() && sender.blocking_send(line).is_err() {
                    return;
                }
            }
        });
        Self(receiver)
    }

    /// The next line that is not blank, until the input ends.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        self.0.recv().await
    }
}

/// Whether only the start of this line was kept.
pub fn is_cut(line: &[u8]) -> bool {
    line.len() == MAX_LINE_BYTES && !line.ends_with(b"\n")
}

fn read_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).ok()?;
    if is_cut(&line) {
        input.skip_until(b'\n').ok()?;
    }
    Some(line).filter(|line| !line.is_empty())
}

/// Its queue holds a line for each request under way, and the relay bounds those.
pub struct Output(mpsc::UnboundedSender<(Vec<u8>, oneshot::Sender<()>)>);

impl Output {
    pub fn open() -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Vec<u8>, _)>();
        thread::spawn(move || {
            while let Some((line, _done)) = receiver.blocking_recv() {
                if stdout().write_all(&line).and_then(|()| stdout().flush()).is_err() {
                    return;
                }
            }
        });
        Self(sender)
    }

    /// Writes a JSON text as one line. Dropping this never leaves half a line.
    pub async fn write(&self, mut json: Vec<u8>) {
        // In JSON, a line break can only be white space.
        json.retain(|byte| !b"\r\n".contains(byte));
        json.push(b'\n');
        let (done, written) = oneshot::channel();
        let _ = self.0.send((json, done));
        let _ = written.await;
    }

    /// Waits until a write finds that nobody reads.
    pub async fn closed(&self) {
        self.0.closed().await;
    }
}
