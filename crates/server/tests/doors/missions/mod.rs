//! Missions.

mod access;
mod budgets;
mod control;
mod files;
mod forbidden;
mod journey;
mod replicas;
mod risk;
mod routing;
mod script;
mod unreadable;

use std::{fs, process::Command};

pub use access::RECORDED;
use script::{Say, Script, Turn, plan, report, verdict};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Client, Reply, Setup, TestApp, column, items, text, wait_until};

const SEATS: [&str; 8] = [
    "mission-planner",
    "orchestrator",
    "context-manager",
    "memory-keeper",
    "quality-controller",
    "reviewer",
    "sec-reviewer",
    "agent-evaluator",
];

/// A server with a team, the worker `coder`, and the project `shop`.
struct Team {
    app: TestApp,
    operator: Client,
    model: Script,
    project: TempDir,
}

/// What a test's fleet folder has beside the team. `settings` follow the table of `shop`.
#[derive(Default)]
struct Extra {
    peers: usize,
    settings: &'static str,
    files: Vec<(&'static str, String)>,
}

/// `more` is front matter, whose keys replace the usual ones.
fn fiche(id: &str, tier: &str, more: Value) -> (&'static str, String) {
    let mut keys = json!({
        "id": id, "name": id, "tier": tier, "role": id, "output_format": "json", "domains": ["all"],
        "responsibilities": ["Work."], "limits": ["None."], "quality_criteria": ["Good."],
        "common_mistakes": ["Haste."], "escalate_when": ["Unsure."], "budget": { "default_tokens": 4000 },
        "favorite_skills": ["manners"], "required_skills": ["manners"],
        "permissions": { "fs_write": tier == "B", "shell": false, "network": false },
    });
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    (format!("agents/{id}.md").leak(), format!("---\n{keys}\n---\nYou are <{id}>."))
}

fn skill(id: &str, more: &str) -> (&'static str, String) {
    let text = format!("---\nname: {id}\ndescription: All about {id}.\n{more}\n---\nBODY OF {id}");
    (format!("skills/{id}/SKILL.md").leak(), text)
}

fn policy(text: &str) -> (&'static str, String) {
    ("policy.toml", text.to_owned())
}

/// A task of low risk for `coder`.
fn task(id: &str, more: Value) -> Value {
    let mut task =
        json!({ "id": id, "title": format!("Do {id}"), "risk": "low", "agent": "coder" });
    task.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    task
}

fn write(path: &str, content: &str) -> Say {
    Say::Tool("writeFile", json!({ "path": path, "content": content }))
}

impl Team {
    /// Where `script` says nothing, agents do their part well and change nothing.
    async fn start(script: impl Fn(&Turn) -> Option<Say> + Send + 'static) -> Self {
        Self::with(Extra::default(), script).await
    }

    async fn with(extra: Extra, script: impl Fn(&Turn) -> Option<Say> + Send + 'static) -> Self {
        let (model, project) = (Script::start(script).await, TempDir::new().unwrap());
        let settings = format!(
            "[prices]\ntiny = {{ input = 1, output = 2 }}\n[models.tiny]\nurl = {:?}\n[projects.shop]\npath = {:?}\n{}",
            model.url,
            project.path(),
            extra.settings,
        );
        let mut files = Vec::from(SEATS.map(|id| fiche(id, "A", json!({}))));
        files.extend([fiche("coder", "B", json!({})), skill("manners", "")]);
        files.extend([("fleetbook.toml", settings)].into_iter().chain(extra.files));
        let app = Setup { files, peers: extra.peers, ..Setup::default() }.start().await;
        let status = app.operator().get("/v1/fleet").await.expect(200);
        assert!(!column(&status["problems"], "severity").contains(&"error".into()), "{status}");
        let team = Self { operator: app.operator(), app, model, project };
        team.git(&["init", "--quiet"]);
        team.put("src/price.txt", "one\ntwo\nthree\n");
        team.put("docs/guide.md", "A guide.\n");
        team.put(".gitignore", ".env\n");
        team.put(".env", "TOKEN=hush\n");
        team.git(&["add", "."]);
        team
    }

    fn git(&self, arguments: &[&str]) {
        let status = Command::new("git").current_dir(&self.project).args(arguments).status();
        assert!(status.unwrap().success());
    }

    fn put(&self, path: &str, text: &str) {
        let path = self.project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.project.path().join(path)).ok()
    }

    /// Starts a mission with the members of `more`, and returns its path.
    async fn begin(&self, more: Value) -> String {
        let mut request = json!({ "objective": "Improve the shop", "project": "shop" });
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let mission = self.operator.post("/v1/missions", request).await.expect(201);
        format!("/v1/missions/{}", mission["id"])
    }

    /// Runs a mission, which must end in `state`.
    async fn run(&self, state: &str) -> String {
        let mission = self.begin(json!({})).await;
        self.ends(&mission, state).await;
        mission
    }

    /// Follows the log until the mission has ended or is paused.
    async fn rests(&self, mission: &str) -> Value {
        let mut cursor = json!(0);
        loop {
            let view = self.get(mission).await;
            let is_active = ["planning", "executing", "review"].contains(&&*text(&view["state"]));
            if !is_active || !view["paused"].is_null() {
                return view;
            }
            let lines = self.list(&format!("{mission}/log?wait=20&cursor={cursor}")).await;
            let Some(last) = lines.last() else {
                panic!("it is stuck: {}", self.log(mission).await)
            };
            cursor = last["number"].clone();
        }
    }

    async fn ends(&self, mission: &str, state: &str) -> Value {
        let view = self.rests(mission).await;
        assert_eq!(view["state"], state, "{}", self.log(mission).await);
        view
    }

    async fn get(&self, path: &str) -> Value {
        self.operator.get(path).await.expect(200)
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        items(&self.get(path).await["items"]).to_vec()
    }

    async fn log(&self, mission: &str) -> String {
        let lines = self.list(&format!("{mission}/log?limit=1000")).await;
        let line =
            |it: &Value| format!("{} {}", it["task"].as_str().unwrap_or("-"), text(&it["text"]));
        lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    async fn task(&self, mission: &str, key: &str) -> Value {
        let tasks = self.list(&format!("{mission}/tasks")).await;
        tasks.into_iter().find(|it| it["key"] == key).unwrap_or_else(|| panic!("no task {key}"))
    }

    /// Asserts that a task is blocked for a reason that has `cause`, and says what to try.
    async fn assert_blocked(&self, mission: &str, key: &str, cause: &str) {
        let task = self.task(mission, key).await;
        assert_eq!(task["stage"], "blocked", "{task}");
        assert!(text(&task["block"]["reason"]).contains(cause), "{task}");
        assert_ne!(text(&task["block"]["suggested_next"]), "");
    }

    async fn steer(&self, mission: &str, verb: &str) -> Reply {
        self.operator.post(&format!("{mission}/{verb}"), json!({})).await
    }

    async fn diff(&self, mission: &str) -> Value {
        self.get(&format!("{mission}/diff")).await
    }

    async fn accept(&self, mission: &str) -> Reply {
        let body = json!({ "digest": self.diff(mission).await["digest"] });
        self.operator.post(&format!("{mission}/accept"), body).await
    }

    /// The approval that is pending, once there is one.
    async fn approval(&self) -> Value {
        let pending = async || self.list("/v1/approvals?state=pending").await;
        wait_until("an approval", async || !pending().await.is_empty()).await;
        pending().await.remove(0)
    }

    async fn decide(&self, approve: bool) -> Value {
        let approval = self.approval().await;
        let path = format!("/v1/approvals/{}/decision", approval["id"]);
        self.operator.post(&path, json!({ "approve": approve, "reason": "So." })).await.expect(200);
        approval
    }

    /// Waits until the model has been asked `count` times for turns called `name`.
    async fn asked(&self, name: &str, count: usize) {
        wait_until(name, async || self.model.turns(name).len() >= count).await;
    }
}
