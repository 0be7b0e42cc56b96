//! Why a message met its fate, or would.

use fleetbook_model::{
    access::{Ability, Actor},
    card::HeldCard,
    gate::{Chart, Finding, Verdict},
    journal::Facts,
    mail::{Letter, MailRefusal},
    refusal::Refusal,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Recorded;
use crate::{Caller, Error, Fleet, state::State};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    /// The entry in the audit log. A message that was only imagined has none.
    pub number: Option<i64>,
    pub kind: String,
    #[serde(flatten)]
    pub facts: Facts,
    /// Each check that the gate made, in order.
    pub checks: Vec<Finding>,
    /// The parts of the sender's card that bear on the verdict, as they are now.
    pub card_lines: Vec<CardLine>,
    /// The fleet's revision now. If the verdict's is another, the card may have changed since.
    pub current_revision: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CardLine {
    /// A JSON pointer into the card.
    pub field: String,
    #[schema(value_type = Value)]
    pub value: Value,
    /// The file that the card comes from.
    pub path: Option<String>,
    /// Absent if the card leaves the field at its default, or has no file.
    pub line: Option<usize>,
}

impl Fleet {
    /// Explains an entry in the audit log. An agent may ask about its own, and an approver about an approval's.
    pub async fn why(&self, caller: &Caller, number: i64) -> Result<Explanation, Error> {
        let (state, actor) = (self.read(caller, Ability::ApprovalRead)?, caller.actor());
        let link = self.0.reader.read(move |tx| tx.journal(number..=number)).await?.pop();
        let entry = link.map(Recorded::read).transpose()?.map(|it| it.entry).filter(|entry| {
            let Some(id) = actor.agent() else {
                let is_its_business = actor.may(Ability::Oversee) || entry.facts.approval.is_some();
                return is_its_business && entry.facts.is_shown_to(actor);
            };
            // An earlier agent may have had the same id.
            let is_since = state.agent_as_of(id, entry.at).is_some();
            entry.facts.agent.as_ref() == Some(id) && entry.facts.verdict.is_some() && is_since
        });
        let entry = entry.ok_or(Refusal::from(MailRefusal::EntryNotFound(number)))?;
        Ok(self.explain(&state, actor, Some(number), entry.kind, entry.facts).await)
    }

    /// Explains what would become of a message. Nothing is sent or recorded.
    pub async fn why_if(&self, caller: &Caller, body: &Value) -> Result<Explanation, Error> {
        let state = self.read(caller, Ability::MailRead)?;
        let letter = Letter::read(body)?;
        let sender = state.sender(caller.actor(), letter.from.as_ref())?;
        let request = match letter.reply_to {
            Some(number) => self.0.reader.read(move |tx| tx.message(number)).await?,
            None => None,
        };
        let (kind, facts) = {
            let under = caller.grant().and_then(|id| state.calls.running(id));
            let envelope =
                state.envelope(caller.actor(), &letter, sender, request.as_ref())?.under(under);
            state.facts(envelope, &state.plan(envelope, None, self.now()))
        };
        Ok(self.explain(&state, caller.actor(), None, kind.to_owned(), facts).await)
    }

    async fn explain(
        &self,
        state: &State,
        actor: Actor<'_>,
        number: Option<i64>,
        kind: String,
        facts: Facts,
    ) -> Explanation {
        let mut card_lines = Vec::new();
        if let Some(held) =
            facts.agent.as_ref().and_then(|id| state.seen(actor, id).ok()?.agent.card.as_deref())
        {
            // An instance runs under the card in its parent's file.
            let origin = state.agent(&held.card.id).and_then(|agent| agent.declared_card());
            let card = json!(held.card);
            for field in facts.card_fields(held.card.org.reports_to.as_ref()) {
                let key = field.split('/').nth(1).unwrap_or_default();
                let path = origin.and_then(|held| HeldCard::path_of(held, key));
                let line = self.0.folders.line_of(path.as_deref(), &field).await;
                let value = card.pointer(&field).cloned().unwrap_or_default();
                card_lines.push(CardLine { field, value, path, line });
            }
        }
        let checks = facts.verdict.as_ref().map(Verdict::findings).unwrap_or_default();
        let current_revision = state.revision_number();
        Explanation { number, kind, facts, checks, card_lines, current_revision }
    }
}
