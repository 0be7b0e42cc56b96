//! From a request for a tool to a call that is judged and on disk.

use std::sync::Arc;

use fleetbook_model::{
    agent::Agent,
    budget::{Account, Spend},
    call::{Call, CallId},
    gate::{Act, Approver, Gate, Permit, Ruling, Verdict},
    identity::AgentNumber,
    journal::Facts,
    redact::Stored,
    scrub,
    text::abridged,
    time::RunningTime,
    tools::{self, Pass, Reason, Server, Tool, ToolCall},
};
use serde_json::json;

use super::{
    Entry,
    order::Ticket,
    refuse::{No, Refused},
};
use crate::{Error, draft::Draft, mirror::Item, state::State};

/// Longer than any slug or tool's name, so only a name that leads nowhere is cut.
const MAX_NAME: usize = 200;

type Deed = (Entry, Option<Arc<Tool>>);

/// A request while it is judged.
pub(super) struct Case<'a> {
    /// The run of a built-in agent that makes it.
    run: Option<CallId>,
    pub ticket: &'a Ticket,
    pub gate: Gate<'a>,
    pub asker: Option<&'a Agent>,
    pub tool: Option<&'a Arc<Tool>>,
    pub call: ToolCall,
    pub act: Act,
}

/// A call that may be sent.
pub(super) struct Admitted {
    pub call: ToolCall,
    pub permit: Permit<Deed>,
    pub stake: Option<Stake>,
}

/// The approval and the money that a call has used.
pub(super) struct Stake {
    /// As [`Case::digest`].
    pub digest: String,
    pub pass: Option<Arc<Pass>>,
    pub debit: Option<(Vec<Account>, Spend)>,
}

impl Draft<'_, '_> {
    /// Whatever comes of it has an entry in the journal, and a row.
    pub(super) fn tool_admit(
        &mut self,
        ticket: &Ticket,
    ) -> Result<Result<Admitted, Refused>, Error> {
        self.touch_own()?;
        let (state, under) = (self.state().clone(), self.under());
        let mut case = self.tool_case(&state, under.as_deref(), ticket)?;
        let (gate, asker, tool, now) = (case.gate, case.asker, case.tool, self.now);
        let entry = match state.tool_source(&case) {
            Ok(entry) => entry,
            Err(no) => {
                let verdict = gate.judge(&case.act, asker);
                return Ok(Err(self.tool_refuse(case, verdict, no)));
            }
        };
        let admit = |act: &Act, approver| {
            gate.admit((entry.clone(), tool.cloned()), act, asker, approver, now)
        };
        let (mut verdict, mut permit) = admit(&case.act, None);

        // Most calls need no pass, and are spared the digest.
        let digest =
            (permit.is_err() || case.act.spend().is_some()).then(|| case.digest(&entry.server));
        let key = digest.as_ref().map(|it| Pass::key(it, ticket.state.as_ref()));
        let pass = key.as_ref().and_then(|it| state.servers.passes.get(it));
        let pass = pass.filter(|it| now < it.expires_at);
        if let Some(pass) = pass {
            case.act.amount_usd.take_if(|_| pass.is_paid);
            (verdict, permit) = admit(&case.act, state.approver_of(pass));
        }

        let permit = match (permit, asker.zip(key)) {
            (Ok(permit), _) => self.tool_limits_take(entry, asker).map(|()| permit),
            (_, Some((asker, key))) if verdict.ruling != Ruling::Deny => {
                return Ok(Err(self.tool_escalate(case, verdict, asker, key)?));
            }
            _ => Err(No::new(Reason::Denied, format!("Denied: {}.", verdict.cause()))),
        };
        Ok(match permit {
            Ok(permit) => {
                let stake = digest.map(|digest| self.tool_stake(&mut case, digest, pass));
                Ok(self.tool_start(case, verdict, permit, stake))
            }
            Err(no) => Err(self.tool_refuse(case, verdict, no)),
        })
    }

    fn tool_case<'a>(
        &mut self,
        state: &'a State,
        under: Option<&'a Call>,
        ticket: &'a Ticket,
    ) -> Result<Case<'a>, Error> {
        let asker = state.sender(self.actor(), None)?;
        let gate = state.gate().under(under.map(|it| &it.grant));
        let (server, bare, tool) = ticket.wanted.find(&state.servers);
        let [server, bare] = [server, bare]
            .map(|it| if it.len() > MAX_NAME { abridged(it, MAX_NAME) } else { it.to_owned() });
        let name = format!("{server}.{bare}");
        let (uses, is_read_only) = match ticket.wanted.is_method() {
            true => (format!("{server}.*"), matches!(&*bare, "resources/read" | "prompts/get")),
            false => {
                (name.clone(), tool.and_then(|it| it.offered()).is_some_and(|it| it.is_read_only))
            }
        };
        let call = ToolCall {
            number: self.entry_number(),
            at: self.now,
            door: ticket.door,
            caller: self.actor().name().to_owned(),
            agent: asker.map(|it| it.id.clone()),
            agent_uuid: asker.map(|it| it.uuid),
            agent_slug: asker.map(|it| it.slug.clone()),
            call: under.map(|it| it.id),
            server_uuid: state.servers.get(&server).map(|it| it.server.uuid),
            server: server.as_str().into(),
            tool: bare,
            approval: None,
            arguments: gate.policy.keeps_arguments(&name).then(|| {
                let mut kept = scrub::kept_value(&ticket.arguments);
                state
                    .redactor_for_storing(Stored::ToolCalls)
                    .into_iter()
                    .for_each(|it| _ = it.data(&mut kept));
                kept
            }),
        };
        let act = gate.tool_act(asker, [name, uses], is_read_only, &ticket.arguments);
        Ok(Case { ticket, gate, asker, tool, call, act, run: under.and_then(Call::run_id) })
    }

    /// Neither limit is charged for a call that the other refuses.
    fn tool_limits_take(
        &mut self,
        Entry { server, link, .. }: &Entry,
        asker: Option<&Agent>,
    ) -> Result<(), No> {
        let (now, spec, state) = (self.shared.clocks.running(), &server.spec, self.state());
        let owner = asker.and_then(|it| state.roster.get(&state.gate().chart.owner(it).id));
        let own = owner.and_then(|it| Some((&it.pulse, it.agent.card()?.tool_calls_per_minute?)));
        let limited = owner.filter(|_| own.is_some()).map(|it| it.agent.number);
        let own =
            own.map(|(pulse, limit)| match pulse.tool_bucket().after(Some(limit), None, now) {
                Ok(bucket) => Ok((pulse, bucket)),
                Err(wait) => {
                    let detail =
                        format!("Your limit of {limit} tool calls a minute has been reached.");
                    Err(No::new(Reason::RateLimited, detail).until(wait))
                }
            });
        let (own, (bucket, breaker)) = (own.transpose()?, &mut *link.limits.lock());
        let taken = bucket.after(spec.calls_per_minute, spec.burst, now).map_err(|wait| {
            No::new(Reason::RateLimited, "The server's rate limit has been reached.").until(wait)
        })?;
        breaker.admit(spec, now).map_err(|wait| {
            let detail = "The server keeps failing, and is being given a rest.";
            No::new(Reason::CircuitOpen, detail).until(wait)
        })?;
        *bucket = taken;
        own.into_iter().for_each(|(pulse, bucket)| pulse.tool_bucket_set(bucket));
        if limited.is_some() || spec.calls_per_minute.is_some() {
            self.share(Item::Rate(self.entry_number(), server.slug.clone(), limited));
        }
        Ok(())
    }

    fn tool_start(
        &mut self,
        Case { call, act, .. }: Case,
        verdict: Verdict,
        permit: Permit<Deed>,
        stake: Option<Stake>,
    ) -> Admitted {
        let leave = stake.as_ref().and_then(|it| it.pass.as_ref()?.leave.as_ref());
        let facts = Facts {
            detail: leave.map(|it| format!("approved by `{}`", it.by)),
            credentials: self.state().vault.ids_for(&*permit.deed().0.server),
            ..self.state().tool_facts(&call, act, verdict)
        };
        self.journal("tool.called", facts);
        self.tx.tool_call_insert(&call);
        // Last, since a budget's warning takes a number in the journal.
        if let Some((accounts, spend)) = stake.as_ref().and_then(|it| it.debit.as_ref()) {
            self.accounts_settle(accounts, Spend::default(), *spend);
        }
        Admitted { call, permit, stake }
    }

    /// Uses up `pass`, and says who pays.
    fn tool_stake(&mut self, case: &mut Case, digest: String, pass: Option<&Arc<Pass>>) -> Stake {
        if let Some(pass) = pass {
            case.call.approval = pass.leave.as_ref().map(|it| it.approval);
            self.pass_delete(&pass.digest);
        }
        let debit = case.asker.zip(case.act.spend());
        let debit = debit.map(|(asker, spend)| (case.gate.accounts([asker]), spend));
        Stake { digest, pass: pass.cloned(), debit }
    }
}

impl Case<'_> {
    /// Of the agent, the server and its address, the tool's definition and the arguments. Each run has
    /// its own, since it is another caller's.
    fn digest(&self, server: &Server) -> String {
        let ToolCall { agent_uuid, tool, .. } = &self.call;
        let definition = self.tool.and_then(|it| it.offered()).map(|it| &it.digest);
        let parts = [
            json!(agent_uuid),
            json!(server.uuid),
            json!(server.place()),
            json!(tool),
            json!(definition),
            json!(self.ticket.arguments),
        ];
        tools::digest(parts.into_iter().chain(self.run.map(|it| json!(it))).collect())
    }
}

impl State {
    /// Counts a tool call that another replica has admitted.
    pub fn rates_follow(&self, server: &str, agent: Option<AgentNumber>, now: RunningTime) {
        if let Some(Entry { server, link, .. }) = self.servers.get(server) {
            let (bucket, spec) = (&mut link.limits.lock().0, &server.spec);
            *bucket = bucket.after(spec.calls_per_minute, spec.burst, now).unwrap_or(*bucket);
        }
        if let Some(entry) = agent.and_then(|number| self.roster.at(number)) {
            let limit = entry.agent.card().and_then(|card| card.tool_calls_per_minute);
            let taken = entry.pulse.tool_bucket().after(limit, None, now);
            taken.into_iter().for_each(|bucket| entry.pulse.tool_bucket_set(bucket));
        }
    }

    /// The server that will be asked. Only an agent that has the tool on its list learns why not.
    fn tool_source(&self, case: &Case) -> Result<&Entry, No> {
        let (slug, name, is_method) =
            (&case.call.server, &case.call.tool, case.ticket.wanted.is_method());
        let uses = case.act.uses.as_deref().unwrap_or_default();
        if slug.is_empty() || !case.gate.reach(case.asker).covers(uses) {
            return Err(No::not_allowed());
        }
        let Some(entry) = self.servers.get(slug) else {
            return Err(No::new(Reason::ServerNotFound, format!("There is no server `{slug}`.")));
        };
        if !entry.server.allows(if is_method { "*" } else { name }) {
            return Err(No::not_allowed());
        }
        let (reason, detail) = match case.tool {
            _ if !entry.server.is_enabled => {
                (Reason::ServerDisabled, format!("The server `{slug}` is disabled."))
            }
            _ if is_method => return Ok(entry),
            Some(tool) if tool.offered().is_some() => return Ok(entry),
            Some(tool) if tool.is_withheld() => (
                Reason::Withheld,
                format!("`{name}` has changed, and is withheld until an operator accepts that."),
            ),
            None if entry.catalogue.is_none() => {
                (Reason::ServerFailed, format!("The server `{slug}` has not listed its tools."))
            }
            _ => (Reason::ToolNotFound, format!("The server `{slug}` has no tool `{name}`.")),
        };
        Err(No::new(reason, detail))
    }

    /// A manager's leave counts only while that manager is there.
    fn approver_of(&self, pass: &Pass) -> Option<Approver<'_>> {
        match &pass.leave.as_ref()?.approver {
            Some((id, uuid)) => self.same_agent(id, *uuid).ok().map(Approver::Agent),
            None => Some(Approver::Human),
        }
    }

    pub(super) fn tool_facts(&self, call: &ToolCall, act: Act, verdict: Verdict) -> Facts {
        Facts {
            agent: call.agent.clone(),
            call: call.call,
            approval: call.approval,
            revision: self.revision_number(),
            act: Some(act),
            verdict: Some(verdict),
            ..Facts::default()
        }
    }
}
