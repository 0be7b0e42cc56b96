//! The audit log as CSV.

use fleetbook_model::journal::Entry;

const COLUMNS: [&str; 16] = [
    "number",
    "at",
    "kind",
    "actor",
    "agent",
    "subject",
    "action",
    "to",
    "amount_usd",
    "risk",
    "ruling",
    "route",
    "recipients",
    "approval",
    "detail",
    "excerpt",
];

pub fn csv_header() -> Vec<u8> {
    csv_of([COLUMNS.map(str::to_owned)])
}

pub fn csv_rows<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    csv_of(entries.map(row))
}

fn row(Entry { number, at, kind, actor, facts, .. }: &Entry) -> [String; COLUMNS.len()] {
    fn text(value: Option<impl ToString>) -> String {
        value.map(|it| it.to_string()).unwrap_or_default()
    }
    let (act, verdict) = (facts.act.as_ref(), facts.verdict.as_ref());
    let recipients = facts.recipients.iter().flatten().map(|id| &**id);
    let cause = verdict.map(|it| it.cause()).filter(|cause| !cause.is_empty());
    let notes = [facts.detail.clone(), cause, verdict.and_then(|it| it.flag.clone())];
    [
        number.to_string(),
        at.to_string(),
        kind.clone(),
        actor.clone(),
        text(facts.agent.as_ref()),
        text(facts.subject.as_ref()),
        text(act.map(|act| act.names.join(" "))),
        text(facts.to.as_ref()),
        text(act.and_then(|act| act.amount_usd).map(|amount| serde_json::json!(amount))),
        text(act.map(|act| act.risk)),
        text(verdict.map(|it| it.ruling)),
        text(facts.route.as_ref()),
        recipients.collect::<Vec<_>>().join(", "),
        text(facts.approval),
        notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
        text(facts.excerpt.as_ref()),
    ]
}

/// A spreadsheet would run a cell that starts like a formula, so such a cell gets a `'` in front.
pub fn csv_of<const WIDTH: usize>(rows: impl IntoIterator<Item = [String; WIDTH]>) -> Vec<u8> {
    let inert = |cell: String| match cell.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{cell}"),
        false => cell,
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(inert)).expect("memory takes every write");
    }
    writer.into_inner().expect("memory takes every write")
}
