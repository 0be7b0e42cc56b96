//! From a request for a tool to a call that is judged and on disk.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    agent::Agent,
    budget::{Account, Spend},
    call::{Door, usage::Tally},
    gate::{Act, Approver, Gate, Permit, Ruling, Verdict},
    journal::Facts,
    mail::{Approval, Letter},
    scrub,
    text::abridged,
    tools::{
        self, Pass, Reach, Reason, ServerSlug, Tool, ToolCall, ToolCallState, ToolOutcome,
        ToolRefusal,
    },
};
use fleetbook_outbound::mcp::Client;
use serde_json::{Map, Value, json};

use super::Entry;
use crate::{Error, draft::Draft, state::State};

/// What a door asks for.
pub struct ToolOrder {
    pub wanted: Wanted,
    /// Whole, as `tools/call` or the method has them. They are judged as they will be sent.
    pub params: Map<String, Value>,
    pub client: Client,
    pub door: Door,
    /// How long a call that was made before, and still waits for approval, waits for it now.
    pub patience: Duration,
}

#[derive(Debug, Clone)]
pub enum Wanted {
    /// A tool's name on `/mcp`.
    Exposed(String),
    /// `server.tool`.
    Dotted(String),
    /// Any other method of a server, such as `resources/read`. It takes all of that server.
    Method { server: ServerSlug, method: String },
}

impl Wanted {
    /// The server that it is for, if that can be told.
    pub(super) fn server<'a>(&'a self, state: &'a State) -> Option<&'a str> {
        match self {
            Self::Exposed(name) => state.exposed(name).map(|tool| &*tool.server),
            Self::Dotted(name) => name.split_once('.').map(|(server, _)| server),
            Self::Method { server, .. } => Some(server),
        }
    }
}

/// An order as the writer sees it.
pub(super) struct Ticket {
    pub wanted: Wanted,
    /// A tool's arguments, or a method's parameters.
    pub arguments: Value,
    pub door: Door,
}

/// A call that may be sent.
pub(super) struct Admitted {
    pub permit: Permit<(Entry, Option<Arc<Tool>>)>,
    /// What to give back if the tool turns out to have done nothing.
    pub pass: Option<Arc<Pass>>,
    pub debit: Option<(Vec<Account>, Spend)>,
}

pub(super) struct Refused {
    pub refusal: ToolRefusal,
    pub outcome: ToolOutcome,
    /// Whether it waits for an approval that an earlier call asked for.
    pub is_repeat: bool,
}

/// Why not, before it is recorded.
struct No {
    reason: Reason,
    detail: String,
    wait: Option<Duration>,
}

fn no(reason: Reason, detail: impl Into<String>) -> No {
    No { reason, detail: detail.into(), wait: None }
}

fn not_allowed() -> No {
    no(Reason::NotAllowed, "You have no such tool.")
}

impl State {
    fn exposed(&self, name: &str) -> Option<&Arc<Tool>> {
        self.servers.tool(name).filter(|tool| tool.exposed == name)
    }

    /// What only an agent that has the tool on its list may learn.
    fn tool_source(
        &self,
        call: &ToolCall,
        tool: Option<&Arc<Tool>>,
        is_method: bool,
    ) -> Result<&Entry, No> {
        let (slug, name) = (&call.server, &call.tool);
        let entry = self
            .servers
            .get(slug)
            .ok_or_else(|| no(Reason::ServerNotFound, format!("There is no server `{slug}`.")))?;
        if !entry.server.is_enabled {
            return Err(no(Reason::ServerDisabled, format!("The server `{slug}` is disabled.")));
        }
        if !entry.server.allows(if is_method { "*" } else { name }) {
            return Err(not_allowed());
        }
        match tool {
            _ if is_method => Ok(entry),
            Some(tool) if tool.offered().is_some() => Ok(entry),
            Some(tool) if tool.is_withheld() => Err(no(
                Reason::Withheld,
                format!("`{name}` has changed, and is withheld until an operator accepts that."),
            )),
            None if entry.catalogue.is_none() => Err(no(
                Reason::ServerFailed,
                format!("The server `{slug}` has not listed its tools."),
            )),
            _ => {
                Err(no(Reason::ToolNotFound, format!("The server `{slug}` has no tool `{name}`.")))
            }
        }
    }
}

impl Draft<'_, '_> {
    /// Whatever comes of it has an entry in the journal, and a row.
    pub(super) fn tool_admit(
        &mut self,
        ticket: &Ticket,
    ) -> Result<(ToolCall, Result<Admitted, Refused>), Error> {
        self.touch_own()?;
        let (state, under) = (self.state().clone(), self.under());
        let (asker, grant) =
            (state.sender(self.actor(), None)?, under.as_ref().map(|it| &it.grant));
        let (gate, is_method) =
            (state.gate().under(grant), matches!(ticket.wanted, Wanted::Method { .. }));
        let (name, tool) = match &ticket.wanted {
            Wanted::Exposed(name) => state
                .exposed(name)
                .map_or((format!(".{name}"), None), |it| (it.dotted.clone(), Some(it))),
            Wanted::Dotted(name) if name.contains('.') => (name.clone(), state.servers.tool(name)),
            Wanted::Dotted(name) => (format!(".{name}"), None),
            Wanted::Method { server, method } => (format!("{server}.{method}"), None),
        };
        let name = if name.len() > 200 { abridged(&name, 200) } else { name };
        let (server, bare) = name.split_once('.').unwrap_or(("", &name));
        let mut call = ToolCall {
            number: self.entry_number(),
            at: self.now,
            door: ticket.door,
            caller: self.actor().name().to_owned(),
            agent: asker.map(|it| it.id.clone()),
            agent_uuid: asker.map(|it| it.uuid),
            agent_slug: asker.map(|it| it.slug.clone()),
            call: under.as_ref().map(|it| it.id),
            server: server.into(),
            server_uuid: state.servers.get(server).map(|it| it.server.uuid),
            tool: bare.to_owned(),
            approval: None,
            arguments: gate
                .policy
                .keeps_arguments(&name)
                .then(|| scrub::kept_value(&ticket.arguments)),
        };
        let uses = if is_method { format!("{server}.*") } else { name.clone() };
        let is_read_only = match tool.and_then(|it| it.offered()) {
            Some(definition) => definition.is_read_only,
            None => is_method && matches!(bare, "resources/read" | "prompts/get"),
        };
        let is_reached = !server.is_empty() && Reach::of(asker, grant).covers(&uses);
        let act = gate.tool_act(asker, [name, uses], is_read_only, &ticket.arguments);
        let source =
            if is_reached { state.tool_source(&call, tool, is_method) } else { Err(not_allowed()) };
        let deed = source.as_ref().ok().map(|entry| ((*entry).clone(), tool.cloned()));
        let digest = || {
            let definition = tool.and_then(|it| it.offered()).map(|it| &it.digest);
            tools::digest(json!([
                call.agent_uuid,
                call.server_uuid,
                call.tool,
                definition,
                ticket.arguments
            ]))
        };

        let (mut verdict, mut permit) = match deed {
            Some(deed) => {
                let (verdict, permit) = gate.admit(deed, &act, asker, None, self.now);
                (verdict, Some(permit))
            }
            None => (gate.judge(&act, asker), None),
        };
        let (mut pass, mut asked) = (None, None);
        if let Some(Err(deed)) =
            permit.take_if(|permit| permit.is_err() && verdict.ruling != Ruling::Deny)
        {
            let digest = digest();
            pass = state.servers.passes.get(&digest).filter(|pass| self.now < pass.expires_at);
            let approver = pass.and_then(|pass| match &pass.approver {
                Some((id, uuid)) => state.same_agent(id, *uuid).ok().map(Approver::Agent),
                None => Some(Approver::Human),
            });
            let (again, lifted) = gate.admit(deed, &act, asker, approver, self.now);
            (verdict, permit, asked) = (again, Some(lifted), Some(digest));
        }

        let mut is_repeat = false;
        let leave = match (source, permit, asker.zip(asked)) {
            (Err(no), ..) => Err(no),
            (Ok(entry), Some(Ok(permit)), _) => {
                self.tool_limits_take(entry, asker).map(|()| permit)
            }
            (.., Some((asker, digest))) if verdict.ruling != Ruling::Deny => {
                let pending = state
                    .post
                    .pending_by(asker.uuid)
                    .find(|it| it.tool_call.as_ref() == Some(&digest));
                (call.approval, is_repeat) =
                    (Some(pending.map_or(call.number, |it| it.id)), pending.is_some());
                let number = call.approval.unwrap_or_default();
                let refusal = format!(
                    "It needs approval {number}, since {}. Once that is given, call it again with the same arguments.",
                    verdict.cause()
                );
                let refused = self.tool_refuse(
                    &call,
                    no(Reason::NeedsApproval, refusal),
                    &act,
                    &verdict,
                    asker.into(),
                );
                if !is_repeat {
                    self.tool_ask(gate, asker, &call, (act, &verdict), digest, &ticket.arguments)?;
                }
                return Ok((call, Err(Refused { is_repeat, ..refused })));
            }
            _ => Err(no(Reason::Denied, format!("Denied: {}.", verdict.cause()))),
        };
        let permit = match leave {
            Ok(permit) => permit,
            Err(no) => {
                let refused = self.tool_refuse(&call, no, &act, &verdict, asker);
                return Ok((call, Err(Refused { is_repeat, ..refused })));
            }
        };

        call.approval = pass.map(|pass| pass.approval);
        let (credentials, debit) =
            (state.vault.ids_for(&*permit.deed().0.server), act.spend().zip(asker));
        let detail = pass.map(|pass| format!("approved by `{}`", pass.by));
        self.journal(
            "tool.called",
            Facts { detail, credentials, ..state.tool_facts(&call, act, verdict) },
        );
        self.tx.tool_call_insert(&call);
        pass.into_iter().for_each(|pass| self.pass_delete(&pass.digest));
        let debit = debit.map(|(spend, asker)| {
            let accounts = gate.accounts([asker]);
            self.accounts_settle(&accounts, Spend::default(), spend);
            (accounts, spend)
        });
        Ok((call, Ok(Admitted { permit, pass: pass.cloned(), debit })))
    }

    /// Neither limit is charged for a call that the other refuses.
    fn tool_limits_take(
        &self,
        Entry { server, link, .. }: &Entry,
        asker: Option<&Agent>,
    ) -> Result<(), No> {
        let (now, spec, state) = (self.shared.clocks.running(), &server.spec, self.state());
        let later = |reason, what: String| move |wait| No { wait: Some(wait), ..no(reason, what) };
        let owner =
            asker.and_then(|it| state.roster.get(&state.gate().chart.lineage(it).last()?.id));
        let own = owner.and_then(|it| Some((&it.pulse, it.agent.card()?.tool_calls_per_minute?)));
        let own = own.map(|(pulse, limit)| {
            let taken =
                pulse.tool_bucket().after(Some(limit), None, now).map(|bucket| (pulse, bucket));
            taken.map_err(|wait| {
                later(
                    Reason::RateLimited,
                    format!("Your limit of {limit} tool calls a minute has been reached."),
                )(wait)
            })
        });
        let (own, mut limits) = (own.transpose()?, link.limits.lock());
        let bucket = limits.0.after(spec.calls_per_minute, spec.burst, now);
        let bucket = bucket.map_err(|wait| {
            later(Reason::RateLimited, "The server's rate limit has been reached.".into())(wait)
        })?;
        let admitted = limits.1.admit(spec, now);
        admitted.map_err(|wait| {
            later(
                Reason::CircuitOpen,
                "The server keeps failing, and is being given a rest.".into(),
            )(wait)
        })?;
        limits.0 = bucket;
        own.into_iter().for_each(|(pulse, bucket)| pulse.tool_bucket_set(bucket));
        Ok(())
    }

    fn tool_refuse(
        &mut self,
        call: &ToolCall,
        No { reason, detail, wait }: No,
        act: &Act,
        verdict: &Verdict,
        asker: Option<&Agent>,
    ) -> Refused {
        let uses = act.uses.as_deref().unwrap_or_default();
        let is_unlisted = |it: &&Agent| {
            !call.server.is_empty() && !it.card().is_some_and(|card| card.lists_tool(uses))
        };
        let error = match reason {
            Reason::NotAllowed if call.server.is_empty() => "no tool has that name".to_owned(),
            Reason::NotAllowed if verdict.ruling == Ruling::Deny => verdict.cause(),
            Reason::NotAllowed => "it is not in the server's `allowed_tools`".to_owned(),
            _ => detail.clone(),
        };
        let outcome = ToolOutcome {
            reason: Some(reason),
            error: Some(error.clone()),
            hint: asker
                .filter(is_unlisted)
                .and_then(|it| ToolOutcome::hint(it.card().map_or(&it.id, |card| &card.id), uses)),
            ..ToolOutcome::of(ToolCallState::Refused)
        };
        // An agent may read the verdicts on its own acts, and this one would show which tools exist.
        let facts = match reason {
            Reason::NotAllowed => Facts {
                act: None,
                verdict: None,
                ..self.state().tool_facts(call, act.clone(), Verdict::default())
            },
            _ => self.state().tool_facts(call, act.clone(), verdict.clone()),
        };
        let kind = if reason == Reason::NeedsApproval { "tool.escalated" } else { "tool.refused" };
        let hint =
            outcome.hint.as_ref().map(|hint| format!(". To allow it: {hint}")).unwrap_or_default();
        let subject = Some(format!("{}.{}", call.server, call.tool));
        self.journal(kind, Facts { subject, detail: Some(error + &hint), ..facts });
        self.tx.tool_call_insert(call);
        self.tx.tool_outcome_insert(call.number, &outcome);
        let retry_seconds = wait.map(|wait| wait.as_millis().div_ceil(1000) as u64);
        let refusal = ToolRefusal::Call {
            request: call.number,
            reason,
            detail,
            approval: call.approval,
            retry_seconds,
        };
        Refused { refusal, outcome, is_repeat: false }
    }

    fn tool_ask(
        &mut self,
        gate: Gate,
        asker: &Agent,
        call: &ToolCall,
        (act, verdict): (Act, &Verdict),
        digest: String,
        arguments: &Value,
    ) -> Result<(), Error> {
        let letter = Letter {
            subtype: act.names.concat(),
            risk: act.risk,
            payload: scrub::own_keys_in(arguments).into(),
            ..Letter::default()
        };
        let manager = gate.manager_to_ask(&act, asker, verdict);
        let approval = Approval::new(call.number, asker, letter, act, verdict.cause(), self.now);
        Ok(self.approval_open(Approval { tool_call: Some(digest), ..approval }, manager)?)
    }

    /// Counts the amount of a call that has run.
    pub(super) fn tool_amount_count(&mut self, call: &ToolCall, spend: Spend) {
        if let Some(agent) = &call.agent {
            let team =
                self.state().roster.get(agent).and_then(|it| it.agent.team()).map(str::to_owned);
            self.tally(
                agent.clone(),
                team,
                Tally { amount_usd: Some(spend.usd), ..Tally::default() },
            );
        }
    }
}

impl State {
    fn tool_facts(&self, call: &ToolCall, act: Act, verdict: Verdict) -> Facts {
        Facts {
            agent: call.agent.clone(),
            call: call.call,
            approval: call.approval,
            revision: self.revision.as_ref().map(|revision| revision.number),
            act: Some(act),
            verdict: Some(verdict),
            ..Facts::default()
        }
    }
}
