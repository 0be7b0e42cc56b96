//! A task in a mission, and its way from being planned to being done.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Artifact, Brief, Judgement, Mode, ProjectPath, Review, Seat};
use crate::{
    Word,
    authority::RiskTier,
    board::TaskId,
    call::CallId,
    identity::AgentId,
    mail::{Approval, ApprovalState},
    text::abridged,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct MissionTask {
    /// Its place in the mission. A task comes after those that it depends on.
    pub number: usize,
    /// As the plan names it. The dispatcher's own begin with `@`.
    pub key: String,
    pub duty: Duty,
    #[serde(flatten)]
    pub brief: Brief,
    pub depends_on: Vec<usize>,
    /// The task that delegated it, and those that it has delegated.
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub stage: Stage,
    /// The one that it was routed to.
    pub assignee: Option<AgentId>,
    /// The skills whose summaries that agent is given, and those whose bodies have been asked for.
    pub skills: Vec<String>,
    pub hydrated: Vec<String>,
    /// The call of the turn that is under way.
    pub turn: Option<CallId>,
    /// What it waits for.
    pub approval: Option<i64>,
    /// The approval that lets it past the risk gate.
    pub leave: Option<i64>,
    pub validations: Vec<Validation>,
    /// Those who have yet to pass it, in order, and what reviewers have said.
    pub reviewers: Vec<AgentId>,
    pub reviews: Vec<Review>,
    /// How often its work has been sent back, and how many turns in a row have come to nothing.
    pub retries: usize,
    pub slips: usize,
    /// Why it was sent back, and what was wrong with the last turn.
    pub feedback: Option<String>,
    pub slip: Option<String>,
    pub outputs: Vec<Artifact>,
    /// The files that it changes.
    pub files: Vec<ProjectPath>,
    /// The number of the event after which it began to change files, or once it is done, finished.
    pub since: Option<i64>,
    pub block: Option<Block>,
    /// Its place on the board.
    pub board_task: Option<TaskId>,
}

words! {
    /// What a task is for. `advice` is delegated by one who only reads, so it changes nothing.
    #[derive(Default)]
    Duty {
        Context = "context",
        Plan = "plan",
        #[default] Work = "work",
        Advice = "advice",
        Evaluate = "evaluate",
        Remember = "remember",
        Summarise = "summarise",
    }
}

words! {
    /// A task that the mission can do without is `skipped` where another would be `blocked`.
    #[derive(Default)]
    Stage {
        #[default] Route = "route",
        Gate = "gate",
        Work = "work",
        Review = "review",
        Done = "done",
        Skipped = "skipped",
        Blocked = "blocked",
        Cancelled = "cancelled",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Block {
    pub reason: String,
    pub suggested_next: String,
}

/// An action that an agent has asked leave for.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Validation {
    pub action: String,
    pub approval: i64,
    /// `null` while it is pending.
    pub approved: Option<bool>,
    pub reason: Option<String>,
}

impl Duty {
    /// Who does it, unless it is routed.
    pub fn seat(self) -> Option<Seat> {
        Some(match self {
            Self::Work | Self::Advice => return None,
            Self::Context => Seat::ContextManager,
            Self::Plan => Seat::Planner,
            Self::Evaluate => Seat::Evaluator,
            Self::Remember => Seat::MemoryKeeper,
            Self::Summarise => Seat::Orchestrator,
        })
    }

    fn is_needed(self) -> bool {
        matches!(self, Self::Plan | Self::Work | Self::Advice)
    }
}

impl Stage {
    pub fn is_over(self) -> bool {
        self >= Self::Done
    }
}

const RESUME: &str = "then resume the mission";

impl MissionTask {
    pub const MAX_CHILDREN: usize = 10;
    pub const MAX_DEPTH: usize = 2;
    pub const MAX_VALIDATIONS: usize = 10;
    pub const MAX_HYDRATED: usize = 7;
    pub const MAX_FILES: usize = 500;

    /// One of the dispatcher's own, which comes after `depends_on`.
    pub fn of_duty(number: usize, duty: Duty, depends_on: Vec<usize>) -> Self {
        let title = match duty {
            Duty::Context => "Sum up the project",
            Duty::Plan => "Plan the mission",
            Duty::Evaluate => "Evaluate the agents' work",
            Duty::Remember => "Decide what to remember",
            _ => "Sum up the mission",
        };
        let brief = Brief { title: title.to_owned(), ..Brief::default() };
        Self {
            number,
            key: format!("@{duty}"),
            duty,
            brief,
            depends_on,
            stage: Stage::Work,
            ..Self::default()
        }
    }

    /// Whether the agent whose turn it is may change files.
    pub fn is_writing(&self) -> bool {
        (self.duty, self.stage) == (Duty::Work, Stage::Work)
    }

    /// An action that a person has not allowed.
    pub fn refused(&self) -> Option<&str> {
        self.validations.iter().find(|it| it.approved == Some(false)).map(|it| &*it.action)
    }

    pub fn awaited(&self) -> Option<i64> {
        self.approval.or(self.pending_validation())
    }

    pub fn pending_validation(&self) -> Option<i64> {
        self.validations.iter().find(|it| it.approved.is_none()).map(|it| it.approval)
    }

    /// The start of what it has produced, for the tasks after it.
    pub fn outcome(&self, characters: usize) -> String {
        let texts: Vec<_> = self.outputs.iter().map(|it| &*it.content).collect();
        crate::text::prefix(&texts.join("\n\n"), characters).to_owned()
    }

    /// What kind of answer its turn takes.
    pub fn turn_name(&self) -> &'static str {
        if self.stage == Stage::Work { self.duty.word() } else { self.stage.word() }
    }

    /// Once it has ended, its `TaskResult`, for the one that delegated it.
    pub fn result(&self, mode: Mode) -> Option<Value> {
        let outputs = json!([{ "kind": "report", "content": self.outcome(mode.hand_off()) }]);
        match (&self.block, self.stage) {
            (_, Stage::Done) => {
                Some(json!({ "kind": "done", "outputs": outputs, "files": self.files }))
            }
            (Some(Block { reason, suggested_next }), _) => Some(
                json!({ "kind": "blocked", "reason": reason, "suggested_next": suggested_next }),
            ),
            _ => None,
        }
    }

    /// Each change returns a line for the log. This one ends a turn that has come to something.
    pub fn enter(&mut self, stage: Stage, text: String) -> String {
        (self.stage, self.turn, self.approval, self.slips, self.slip) =
            (stage, None, None, 0, None);
        text
    }

    /// Its turn goes on once `approval` is decided.
    pub fn wait_for(&mut self, approval: i64) -> String {
        self.approval = Some(approval);
        format!("waits for approval {approval}")
    }

    /// Its turn is taken again, once it has what it asked for.
    pub fn set_aside(&mut self) -> String {
        (self.turn, self.approval) = (None, self.pending_validation());
        "is set aside until it has what it asked for".to_owned()
    }

    pub fn block(&mut self, reason: &str, suggested_next: &str) -> String {
        let [reason, suggested_next] = [reason, suggested_next].map(|it| abridged(it, 2000));
        let stage = if self.duty.is_needed() { Stage::Blocked } else { Stage::Skipped };
        let text = format!("{stage}: {reason}");
        self.block = Some(Block { reason, suggested_next });
        self.enter(stage, text)
    }

    /// A turn has failed, or its answer cannot be read. It is taken again, up to `retries` times.
    pub fn slip(&mut self, why: &str, retries: usize) -> String {
        let (why, call) = (abridged(why, 1000), self.turn.take());
        (self.approval, self.slips) = (None, self.slips + 1);
        if self.slips > retries {
            let look = call
                .map(|id| format!("read `fleetbook executions show {id}`, and "))
                .unwrap_or_default();
            return self
                .block(&why, &format!("{look}mend the cause or give it more budget; {RESUME}"));
        }
        self.slip = Some(why.clone());
        format!("tries again: {why}")
    }

    /// A turn has ended through no fault of its own, and may have had its effects. So any leave that
    /// it had is asked for anew.
    pub fn interrupt(&mut self, why: &str) -> String {
        if self.is_writing() && self.leave.take().is_some() {
            self.stage = Stage::Gate;
        }
        self.validations.retain(|it| it.approved != Some(true));
        (self.turn, self.approval, self.slip) = (None, None, Some(abridged(why, 1000)));
        format!("will be taken again: {}", abridged(why, 1000))
    }

    /// Its work is done again, up to `retries` times.
    pub fn send_back(&mut self, why: &str, retries: usize) -> String {
        self.retries += 1;
        if self.retries > retries {
            let next = format!(
                "split it, or start a mission with a clearer objective; or {RESUME} to try afresh"
            );
            return self.block(
                &format!("it was sent back {} times, last since {why}", self.retries),
                &next,
            );
        }
        self.redo(why)
    }

    pub fn redo(&mut self, why: &str) -> String {
        (self.feedback, self.reviewers) = (Some(why.to_owned()), Vec::new());
        self.enter(Stage::Work, format!("is sent back, since {}", abridged(why, 500)))
    }

    /// Takes the word of the first of its `reviewers`.
    pub fn reviewed(&mut self, review: Review, retries: usize) -> String {
        let Review { by, verdict, reasons } = review.clone();
        self.reviews.push(review);
        match verdict {
            Judgement::Pass => {
                self.reviewers.retain(|it| *it != by);
                self.enter(Stage::Review, format!("is passed by `{by}`"))
            }
            Judgement::NeedsWork => {
                self.send_back(&format!("`{by}` asks for changes: {reasons}"), retries)
            }
            Judgement::Block => self.block(
                &format!("`{by}` blocks it: {reasons}"),
                "start a mission with an objective that meets the objection",
            ),
        }
    }

    /// Takes a person's decision. A refusal ends the task, unless its agent is still at work and so
    /// hears of it.
    pub fn decided(&mut self, approval: &Approval) -> String {
        let is_approved = approval.state == ApprovalState::Approved;
        for validation in self.validations.iter_mut().filter(|it| it.approval == approval.id) {
            (validation.approved, validation.reason) = (Some(is_approved), approval.reason.clone());
        }
        if self.approval == Some(approval.id) && self.turn.is_none() {
            if !is_approved {
                return self
                    .block(&approval.end(), "resume the mission to be asked again, or cancel it");
            }
            self.approval = None;
            self.leave = if self.stage == Stage::Gate { Some(approval.id) } else { self.leave };
        }
        format!("has approval {} {}", approval.id, approval.state)
    }

    /// A blocked task, as it begins afresh.
    pub fn reset(&mut self) -> String {
        (self.retries, self.leave, self.reviewers) = (0, None, Vec::new());
        self.feedback =
            self.block.take().map(|it| format!("an earlier try was blocked: {}", it.reason));
        (self.validations, self.files, self.since) = Default::default();
        self.enter(
            if self.duty.seat().is_some() { Stage::Work } else { Stage::Route },
            "begins afresh".into(),
        )
    }

    pub fn raise(&mut self, risk: RiskTier) {
        self.brief.risk = self.brief.risk.max(risk);
    }
}
