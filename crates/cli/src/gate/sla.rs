//! `fleetbook sla`.

use fleetbook_model::sla::SlaReport;

use crate::{
    session::{Limit, Plain},
    table, text,
};

pub async fn run(options: Plain) -> anyhow::Result<()> {
    let show = |reports: Vec<SlaReport>| {
        let headings = ["AGENT", "STATE", "UPTIME", "TARGET", "LATE REPLIES", "REPLY WITHIN"];
        table::print(headings, 2, reports.iter().map(row), "No card has an `sla`.")
    };
    options.open()?.list((&["sla"], Vec::new()), Limit::NONE, show).await
}

fn row(report: &SlaReport) -> [String; 6] {
    let faults = [
        (report.is_down, "down"),
        (report.is_uptime_breached, "short of uptime"),
        (report.is_response_time_breached, "slow"),
    ];
    let faults = text::list(faults.into_iter().filter_map(|(is, word)| is.then_some(word)));
    [
        report.agent.to_string(),
        if faults.is_empty() { "kept".to_owned() } else { faults },
        // Rounded down, so that a miss never looks like the target.
        format!("{:.3}%", (report.uptime * 1000.0).floor() / 1000.0),
        format!("{}%", report.uptime_target),
        format!("{} of {}", report.late_replies, report.replies),
        format!("{} ms", report.response_time_ms),
    ]
}
