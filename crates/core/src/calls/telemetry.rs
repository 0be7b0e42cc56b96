//! What monitoring learns of the calls that end: totals, and a span for each.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    Word,
    call::{Call, CallState, Outcome, usage::Tally},
    tools::ToolCallState,
};
use fleetbook_outbound::Collector;
use parking_lot::Mutex;
use tokio::{sync::mpsc, task::JoinHandle, time::timeout};
use tokio_util::sync::CancellationToken;

const MAX_QUEUED: usize = 16_384;
const MAX_BATCH: usize = 512;
/// How long a span waits for others to go with.
const LINGER: Duration = Duration::from_millis(500);
const FLUSH_PATIENCE: Duration = Duration::from_secs(5);

type Ended = (Arc<Call>, Outcome);

/// Since the server started.
#[derive(Clone)]
pub struct CallTotals {
    /// For each state that a call can end in.
    pub by_state: Vec<(CallState, u64)>,
    pub tally: Tally,
    /// For each state that a tool call is seen to end in.
    pub tools_by_state: Vec<(ToolCallState, u64)>,
    /// The spans that found the queue full, or that the collector did not take.
    pub spans_dropped: u64,
}

pub(crate) struct Telemetry {
    totals: Arc<Mutex<CallTotals>>,
    queue: Option<mpsc::Sender<Ended>>,
    exporting: Mutex<Option<JoinHandle<()>>>,
    closing: CancellationToken,
}

impl Telemetry {
    pub fn start(collector: Option<Collector>) -> Self {
        let ends = CallState::ALL.iter().filter(|state| !state.is_open());
        let by_state = ends.map(|state| (*state, 0)).collect();
        let is_end =
            |it: &&ToolCallState| !matches!(it, ToolCallState::Running | ToolCallState::Unknown);
        let tools_by_state = ToolCallState::ALL.iter().filter(is_end).map(|it| (*it, 0)).collect();
        let totals =
            CallTotals { by_state, tools_by_state, tally: Tally::default(), spans_dropped: 0 };
        let (totals, closing) = (Arc::new(Mutex::new(totals)), CancellationToken::new());
        let started = collector.map(|collector| {
            let (sender, queue) = mpsc::channel(MAX_QUEUED);
            (sender, tokio::spawn(export(collector, queue, Arc::clone(&totals), closing.clone())))
        });
        let (queue, exporting) = started.unzip();
        Self { totals, queue, exporting: Mutex::new(exporting), closing }
    }

    /// It runs on the writer's thread, so it never waits for the collector.
    pub fn record(&self, ended: Vec<Ended>) {
        for (call, outcome) in ended {
            let mut totals = self.totals.lock();
            totals.tally += Tally::of_call(&call, &outcome);
            totals.by_state.iter_mut().filter(|it| it.0 == outcome.state).for_each(|it| it.1 += 1);
            let is_sampled = call.trace.as_ref().is_none_or(|trace| trace.is_sampled);
            if let Some(queue) = self.queue.as_ref().filter(|_| is_sampled) {
                totals.spans_dropped += u64::from(queue.try_send((call, outcome)).is_err());
            }
        }
    }

    pub fn tool_count(&self, state: ToolCallState) {
        let mut totals = self.totals.lock();
        totals.tools_by_state.iter_mut().filter(|it| it.0 == state).for_each(|it| it.1 += 1);
    }

    pub fn totals(&self) -> CallTotals {
        self.totals.lock().clone()
    }

    /// Sends the spans that wait.
    pub async fn close(&self) {
        self.closing.cancel();
        let Some(exporting) = self.exporting.lock().take() else { return };
        if timeout(FLUSH_PATIENCE, exporting).await.is_err() {
            tracing::warn!(
                "The last spans are lost, since the collector did not take them in time"
            );
        }
    }
}

async fn export(
    collector: Collector,
    mut queue: mpsc::Receiver<Ended>,
    totals: Arc<Mutex<CallTotals>>,
    closing: CancellationToken,
) {
    let mut is_failing = false;
    loop {
        let first = tokio::select! {
            biased;
            Some(first) = queue.recv() => first,
            () = closing.cancelled() => return,
        };
        if queue.len() < MAX_BATCH {
            closing.run_until_cancelled(tokio::time::sleep(LINGER)).await;
        }
        let rest = std::iter::from_fn(|| queue.try_recv().ok());
        let batch: Vec<_> = [first].into_iter().chain(rest).take(MAX_BATCH).collect();
        let sent = collector.export(&batch).await;
        if let Err(failure) = &sent {
            totals.lock().spans_dropped += batch.len() as u64;
            if !is_failing {
                tracing::warn!("Spans are being dropped, since the collector {failure}");
            }
        }
        is_failing = sent.is_err();
    }
}
