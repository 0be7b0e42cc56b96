//! A request to an upstream server, as the steps that its client sees.

use fleetbook_outbound::mcp::{Invocation, Peer, Response};
use fleetbook_wire::mcp::message::INTERNAL;
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

/// A client that reads slowly holds back its own request, and nothing else.
const BACKLOG: usize = 8;

pub enum Step {
    Told(Invocation),
    /// Dropping the sender declines it.
    Asked(Invocation, oneshot::Sender<Response>),
    Done(Response),
}

/// Dropping it cancels the request.
pub struct Running {
    work: Option<BoxFuture<'static, ()>>,
    task: Option<AbortOnDropHandle<()>>,
    steps: mpsc::Receiver<Step>,
}

/// How the work speaks to the client.
pub struct Voice(mpsc::Sender<Step>);

impl Running {
    pub fn new<F>(work: impl FnOnce(Voice) -> F) -> Self
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let (sender, steps) = mpsc::channel(BACKLOG);
        let work = work(Voice(sender.clone()));
        let work = Box::pin(async move { drop(sender.send(Step::Done(work.await)).await) });
        Self { work: Some(work), task: None, steps }
    }

    pub async fn next(&mut self) -> Step {
        if let Some(work) = &mut self.work {
            tokio::select! {
                biased;
                () = work => self.work = None,
                Some(step) = self.steps.recv() => {
                    // From here on the client sets the pace, but the work's timeout must still fire.
                    self.task = self.work.take().map(|work| AbortOnDropHandle::new(tokio::spawn(work)));
                    return step;
                }
            }
        }
        let lost = || Step::Done(Response::error(INTERNAL, "The request was lost."));
        self.steps.recv().await.unwrap_or_else(lost)
    }
}

impl Peer for Voice {
    async fn notify(&self, notification: Invocation) {
        let _ = self.0.send(Step::Told(notification)).await;
    }

    async fn ask(&self, request: Invocation) -> Option<Response> {
        let (sender, answer) = oneshot::channel();
        self.0.send(Step::Asked(request, sender)).await.ok()?;
        answer.await.ok()
    }
}
