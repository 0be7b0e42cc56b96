//! A server that is our child: a message on each line of its input and output.

use std::{
    path::Path,
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::message::Message;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStderr, ChildStdin, ChildStdout},
    sync::mpsc,
    time::timeout,
};

use super::{
    bounds,
    child::{Child, Pipes},
    link::{Link, Plan, Way},
};

const QUEUE: usize = 64;
const STDERR_KEPT: usize = 16 * 1024;
const STDERR_SHOWN: usize = 300;
/// How long the pipes of a program that has exited may take to empty.
const LAST_PATIENCE: Duration = Duration::from_millis(500);
/// How much of each end of a line that is too long is searched for its id.
const EDGE: usize = 64;

pub fn open(
    plan: Plan<'_>,
    command: &str,
    args: &[String],
    env: &[(String, String)],
    cwd: Option<&Path>,
) -> Result<Arc<Link>, Fault> {
    let (child, pipes) = Child::start(command, args, env, cwd)?;
    let (sender, lines) = mpsc::channel(QUEUE);
    let link = plan.by(Way::Stdio(sender));
    tokio::spawn(supervise(Arc::clone(&link), child, pipes, lines));
    Ok(link)
}

async fn supervise(link: Arc<Link>, mut child: Child, pipes: Pipes, lines: mpsc::Receiver<Bytes>) {
    let mut errors = tokio::spawn(tail(pipes.errors));
    let mut reading = pin!(read(&link, pipes.output));
    let broken = tokio::select! {
        () = link.closed.cancelled() => None,
        broken = &mut reading => Some(broken),
        () = write(pipes.input, lines) => Some(timeout(LAST_PATIENCE, reading).await.ok().flatten()),
        () = child.exited() => Some(timeout(LAST_PATIENCE, reading).await.ok().flatten()),
    };
    link.is_retired.store(true, Relaxed);
    let age = child.age();
    let status = child.end().await;
    let said = timeout(LAST_PATIENCE, &mut errors).await.ok().and_then(Result::ok);
    errors.abort();
    let mut why =
        broken.clone().flatten().unwrap_or_else(|| format!("its program ended ({status})"));
    let mut said = String::from_utf8_lossy(&said.unwrap_or_default()).into_owned();
    link.server.secrets.text(&mut said);
    let said = said.trim();
    if !said.is_empty() {
        why = format!(
            "{why}: {}",
            &said[said.ceil_char_boundary(said.len().saturating_sub(STDERR_SHOWN))..]
        );
    }
    if broken.is_some() {
        link.server.restarts.note(age, &why);
    }
    link.inbox.close(Fault::Garbled(why));
}

async fn write(mut input: ChildStdin, mut lines: mpsc::Receiver<Bytes>) {
    while let Some(line) = lines.recv().await {
        if input.write_all(&[&line, &b"\n"[..]].concat()).await.is_err() {
            return;
        }
    }
}

/// Reads until the output ends, or says why it gave up.
async fn read(link: &Arc<Link>, output: ChildStdout) -> Option<String> {
    let mut output = BufReader::with_capacity(64 * 1024, output);
    loop {
        let mut line = piece(&mut output).await?;
        if !is_cut(&line) {
            // Many programs print other things too.
            for (message, size) in Message::read_all(&line) {
                link.receive(message, size);
            }
            tokio::task::coop::consume_budget().await;
            continue;
        }
        let (mut size, mut is_open) = (line.len(), true);
        while is_open {
            if size >= bounds::STREAM_MIB << 20 {
                return Some(format!("a line is over the limit of {} MiB", bounds::STREAM_MIB));
            }
            line.drain(EDGE..line.len() - EDGE);
            let more = piece(&mut output).await?;
            (size, is_open) = (size + more.len(), is_cut(&more));
            line.extend(more);
        }
        link.receive(Message::Response(id_at_edge(&line), Err(bounds::long_message())), 0);
    }
}

/// A line, or as much of it as a message may have.
async fn piece(output: &mut BufReader<ChildStdout>) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    output.take((bounds::MESSAGE_MIB << 20) as u64).read_until(b'\n', &mut line).await.ok()?;
    Some(line).filter(|line| !line.is_empty())
}

fn is_cut(line: &[u8]) -> bool {
    line.len() == bounds::MESSAGE_MIB << 20 && !line.ends_with(b"\n")
}

/// Finds which request a line was for, so that only that one fails. Libraries write the id either
/// before the result or as the last member.
fn id_at_edge(line: &[u8]) -> Option<u64> {
    let (head, tail) = (&line[..EDGE], &line[line.len() - EDGE..]);
    let (head, tail) = (String::from_utf8_lossy(head), String::from_utf8_lossy(tail));
    let first = || {
        let (before, rest) = head.split_once(r#""id":"#)?;
        rest.split_once(',').filter(|_| before.matches('{').count() == 1)?.0.trim().parse().ok()
    };
    let last = || tail.trim_end().strip_suffix('}')?.rsplit_once(r#""id":"#)?.1.trim().parse().ok();
    first().or_else(last)
}

/// The last of what a program writes to its standard error.
async fn tail(mut errors: ChildStderr) -> Vec<u8> {
    let (mut kept, mut chunk) = (Vec::new(), vec![0; 4096]);
    while let Ok(count @ 1..) = errors.read(&mut chunk).await {
        kept.extend_from_slice(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(STDERR_KEPT));
    }
    kept
}
