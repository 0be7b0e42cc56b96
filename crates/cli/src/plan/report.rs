//! A plan in words, for a terminal and for a pull request.

use fleetbook_model::{
    gate::Ruling,
    plan::{ChangeDirection, Counts, Plan, Rejudged},
    text::{abridged, counted},
};

use crate::text;

/// GitHub takes comments of up to 65,536 characters.
const MAX_IN_COMMENT: usize = 30;
const MAX_LINE_IN_COMMENT: usize = 280;

struct Section {
    title: &'static str,
    sign: char,
    /// It may be more than the lines.
    count: usize,
    lines: Vec<String>,
}

fn sections(plan: &Plan) -> impl Iterator<Item = Section> {
    let Counts { gain, review, loss, route, other } = plan.counts;
    let changes = [
        (ChangeDirection::Gain, "Gains", '+', gain),
        (ChangeDirection::Review, "To review, since they may be gains", '!', review),
        (ChangeDirection::Loss, "Losses", '-', loss),
        (ChangeDirection::Route, "Routes", '~', route),
        (ChangeDirection::Other, "Other changes", '~', other),
    ];
    let changes = changes.map(|(direction, title, sign, count)| {
        let own = plan.changes.iter().filter(|it| it.direction == direction);
        let lines = own.map(|it| {
            it.agent.as_ref().map_or(it.text.clone(), |id| format!("`{id}` {}", it.text))
        });
        Section { title, sign, count, lines: lines.collect() }
    });
    let lines: Vec<_> = plan.rejudged.iter().map(rejudged).collect();
    let acts = Section {
        title: "Recorded acts that would fare differently",
        sign: '~',
        count: lines.len(),
        lines,
    };
    changes.into_iter().chain([acts]).filter(|section| section.count > 0)
}

fn rejudged(Rejudged { agent, name, before, after, detail, count, latest }: &Rejudged) -> String {
    let word = |ruling: Ruling| match ruling {
        Ruling::Allow => "allowed",
        Ruling::Escalate => "escalated",
        Ruling::AskHuman => "held for a person",
        Ruling::Deny => "denied",
    };
    let fate = match after {
        Some(after) if after == before => "routed otherwise".to_owned(),
        after => format!("{} → {}", word(*before), after.map_or("unknown", word)),
    };
    format!(
        "`{agent}` `{name}`, {}, last in entry {latest}: {fate}; {detail}",
        counted(*count as usize, "time")
    )
}

fn summary(plan: &Plan) -> String {
    let verdict = match (plan.errors.len(), plan.widens) {
        (0, true) if plan.counts.gain == 0 && plan.counts.review > 0 => {
            "Someone may gain by this change.".to_owned()
        }
        (0, true) => "Someone would gain by this change.".to_owned(),
        (0, false) if plan.changes.is_empty() => "Nothing would change.".to_owned(),
        (0, false) => "Nobody would gain anything.".to_owned(),
        (count, _) => format!(
            "The files have {}, and those files would stay as they are in force.",
            counted(count, "error")
        ),
    };
    format!(
        "{verdict} Of {}, {} would fare differently.",
        counted(plan.acts as usize, "recorded act"),
        plan.acts_changed
    )
}

pub fn terminal(plan: &Plan) -> String {
    let mut report = text::problem_reports(&plan.errors);
    for section in sections(plan) {
        report += &format!("{}\n", section.title);
        section.shown(usize::MAX).for_each(|line| report += &format!("  {}\n", text::line(&line)));
        report.push('\n');
    }
    report + &summary(plan) + "\n"
}

/// All that the files say stands in fenced blocks, on lines that begin with a sign. So none of it
/// can close its fence, mention anyone, or become a link.
pub fn markdown(plan: &Plan) -> String {
    let lines: Vec<_> = plan.errors.iter().map(|it| it.brief()).collect();
    let errors = Section { title: "Errors", sign: '!', count: lines.len(), lines };
    let mut report = format!("### Fleetbook plan\n\n{}\n", summary(plan));
    for section in Some(errors).filter(|it| it.count > 0).into_iter().chain(sections(plan)) {
        report += &format!("\n**{}** ({})\n\n```diff\n", section.title, section.count);
        let lines = section.shown(MAX_IN_COMMENT);
        lines
            .for_each(|line| report += &(abridged(&text::line(&line), MAX_LINE_IN_COMMENT) + "\n"));
        report += "```\n";
    }
    report
}

impl Section {
    fn shown(&self, most: usize) -> impl Iterator<Item = String> {
        let left = self.count - self.lines.len().min(most);
        let lines = self.lines.iter().take(most).map(|line| format!("{} {line}", self.sign));
        lines.chain((left > 0).then(|| format!("… and {left} more")))
    }
}
