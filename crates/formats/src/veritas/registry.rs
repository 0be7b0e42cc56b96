//! `agent-registry.json`: `{"agents": {ID: RECORD}, "lastUpdated": TIME}`.

use fleetbook_model::{
    Word,
    import::ImportedAgent,
    input::{self, Field, IssueKind},
    manifest::Manifest,
    presence::Activity,
    refusal::Refusal,
    report::{self, Registration},
    time::Timestamp,
    view::Sighting,
};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{
    SPELLING,
    record::{OFFLINE, Record},
};

const STATUSES: [&str; 4] = [Activity::WORDS[0], Activity::WORDS[1], Activity::WORDS[2], OFFLINE];

/// The agents in a file, and warnings about it. One bad record refuses the whole.
pub fn read(mut file: Value) -> Result<(Vec<ImportedAgent>, Vec<String>), Refusal> {
    let mut warnings = Vec::new();
    let records = file.get_mut("agents").and_then(Value::as_object_mut).into_iter().flatten();
    for (id, record) in records.filter_map(|(id, record)| Some((id, record.as_object_mut()?))) {
        // Veritas drops a manifest that no longer checks, and keeps its agent.
        let fault = record
            .get(SPELLING.manifest)
            .and_then(|it| input::read_request(it, Manifest::read).err());
        if let Some(fault) = fault {
            warnings.push(format!("The manifest of `{id}` was left out: {fault}"));
            record.shift_remove(SPELLING.manifest);
        }
    }
    let agents = input::read_request(&file, |field| {
        field.object();
        let agents = field.get("agents");
        agents.object();
        let ids = agents.value().and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
        ids.map(|id| agent(id, &agents.get(id))).collect()
    })?;
    Ok((agents, warnings))
}

fn agent(id: &str, field: &Field) -> ImportedAgent {
    let mut object = field.object();
    let (registration, is_sound) =
        field.sound(|_| Registration::read_members(&mut object, &SPELLING));
    if is_sound && *registration.id != *id {
        field
            .get("id")
            .refuse(format!("is `{}`, but the record is filed under `{id}`", registration.id));
    }
    let activity = |status: &Field| {
        let word = status.value().and_then(Value::as_str).filter(|it| STATUSES.contains(it));
        if word.is_none() {
            status.reject(IssueKind::NotOneOf(&STATUSES));
        }
        Activity::from_word(word?).ok()
    };
    ImportedAgent {
        registration,
        activity: object.optional("status", activity).flatten(),
        registered_at: object.required("registeredAt", time),
        last_seen_at: object.required("lastHeartbeat", time),
        task_id: object.optional(SPELLING.task_id, report::task_id).flatten(),
        task_title: object.optional(SPELLING.task_title, report::task_title).flatten(),
        other: object.keep_unknown(),
    }
}

fn time(field: &Field) -> Timestamp {
    field.value().and_then(Value::as_str).and_then(|text| text.parse().ok()).unwrap_or_else(|| {
        field.reject(IssueKind::WrongForm("a time such as 2027-01-01T12:00:00Z"));
        Timestamp::from_millis(0)
    })
}

/// The file for the agents that have reported. One that only has a card was never in a registry.
pub fn write(sightings: &[Sighting], now: Timestamp) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct File<'a> {
        #[serde(serialize_with = "by_id")]
        agents: &'a [Sighting],
        last_updated: Timestamp,
    }

    fn by_id<S: Serializer>(sightings: &[Sighting], serializer: S) -> Result<S::Ok, S::Error> {
        let registered = sightings.iter().filter(|sighting| sighting.agent.profile.is_some());
        serializer
            .collect_map(registered.map(|sighting| (&sighting.agent.id, Record::new(sighting))))
    }

    let file = File { agents: sightings, last_updated: now };
    serde_json::to_string_pretty(&file).expect("records have only text keys")
}
