//! The rules for a flow's steps.
//!
//! Whether a variable is known depends on the whole graph. So the steps are read twice: once in
//! silence to get the graph, and once to report each fault at its field.

use serde_json::Value;

use super::{
    Action, Ask, Fields, Flow, HttpTemplate, Speaker, Start, Step, StepKind, Template, Test, Tree,
    template::{Given, Source, Variable},
};
use crate::{
    Word,
    authority::{ToolPattern, names},
    input::{self, Field, Object},
};

const MAX_TEXT: usize = 200_000;
const MAX_BRANCHES: usize = 50;

/// Reads the step at `place`.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub ids: &'a [String],
    pub place: usize,
    /// What the first reading found.
    pub flow: Option<&'a Flow>,
    pub is_in_set: bool,
}

impl Flow {
    /// Reads a document's `steps` and `maxSteps`.
    pub fn read(document: &Field) -> Self {
        let (field, limit) = (document.get("steps"), document.get("maxSteps"));
        let max_steps = limit.value().map(|_| limit.integer(1..=100_000) as usize);
        let ids = field.members(|id, _| id.to_owned());
        if ids.len() > Self::MAX_LENGTH {
            field.refuse(format!("must have at most {} steps", Self::MAX_LENGTH));
            return Self::new(Vec::new(), 0);
        }
        let read = |field: &Field, flow| {
            let reader = |place| Reader { ids: &ids, place, flow, is_in_set: false };
            ids.iter().enumerate().map(|(place, id)| reader(place).step(&field.get(id))).collect()
        };
        let mut first = Vec::new();
        input::read(field.value().unwrap_or(&Value::Null), |it| first = read(it, None));
        let first = Self::new(first, max_steps.unwrap_or(Self::USUAL_MAX_STEPS));
        if field.value().is_some_and(Value::is_object) && first.graph.entry.is_none() {
            field.refuse("must have a step that runs");
        }
        read(&field, Some(&first));
        first
    }
}

impl Reader<'_> {
    fn step(self, field: &Field) -> Step {
        let id = self.ids[self.place].clone();
        check_name(&id, field);
        if Given::WORDS.contains(&&*id) {
            field.refuse("has the name of a variable; give it another");
        } else if id.parse::<u32>().is_ok() {
            field.refuse("is named by a number, which JSON readers put out of order; add a letter");
        }
        let mut object = field.object();
        let (kind, is_known) = object.required("type", |it| it.sound(|it| it.word()));
        // One that gives an output, so that the steps which use that are not blamed too.
        let kind = if is_known { kind } else { StepKind::Model };
        object.nullable("at", |at| at.list(2..=2, |it| it.number(-1_000_000..=1_000_000)));
        let has_next = !matches!(kind, StepKind::Condition | StepKind::Choose | StepKind::Comment);
        let step = Step {
            label: object.nullable("label", |it| it.text(0..=200)),
            todo: object
                .nullable("todo", |it| it.trimmed(0..=MAX_TEXT))
                .filter(|it| !it.is_empty()),
            next: if has_next { self.links(&mut object, "next") } else { Vec::new() },
            set: object.nullable("set", |it| self.set(it)).unwrap_or_default(),
            action: self.action(kind, &mut object),
            id,
            kind,
        };
        if is_known {
            object.deny_unknown();
        }
        self.flow.into_iter().for_each(|flow| self.check_place(flow, kind, field));
        step
    }

    fn check_place(self, Flow { graph, .. }: &Flow, kind: StepKind, field: &Field) {
        if kind == StepKind::Start && graph.entry != Some(self.place) {
            field.refuse("is a second `start`, and a flow has only one");
        } else if graph.straddlers.contains(&self.place) && !graph.leads[self.place][self.place] {
            field.refuse("is in the body of an `each`, and is also reached from outside that");
        } else if kind != StepKind::Comment && !graph.is_reached(self.place) {
            field.warn("never runs, since nothing leads to it");
        }
    }

    fn action(self, kind: StepKind, object: &mut Object) -> Action {
        let count = |object: &mut Object, key, most, usual| {
            object.nullable(key, |it| it.integer(1..=most) as usize).unwrap_or(usual)
        };
        let name = |it: &Field| it.trimmed(0..=300);
        match kind {
            StepKind::Start => Action::Start(Start {
                form: object.nullable("form", Fields::read),
                state: object.nullable("state", state).into_iter().flatten().collect(),
                forgets: object.nullable("memory", |it| it.boolean()) == Some(false),
                keeps_state: object.nullable("keepState", |it| it.boolean()) == Some(true),
            }),
            StepKind::Model => Action::Model(self.ask(object, true)),
            StepKind::Agent => Action::Agent {
                ask: self.ask(object, true),
                tools: object.nullable("tools", |it| it.list(0..=200, tool)).unwrap_or_default(),
                max_turns: count(object, "maxTurns", 200, Flow::USUAL_MAX_TURNS),
            },
            StepKind::Tool => Action::Tool {
                tool: object.nullable("tool", one_tool).unwrap_or_default(),
                arguments: (object.nullable("arguments", |it| self.tree(it)))
                    .unwrap_or(Tree::Object(Vec::new())),
            },
            StepKind::Call => Action::Call {
                agent: object.nullable("agent", name).unwrap_or_default(),
                prompt: self.or_question(object, "prompt"),
            },
            StepKind::Condition => Action::Condition {
                cases: self.cases(object, |case| Test::read(case, self)),
                otherwise: self.links(object, "else"),
            },
            StepKind::Choose => Action::Choose {
                ask: self.ask(object, false),
                cases: self.cases(object, |case| {
                    case.nullable("when", |it| it.trimmed(0..=500)).unwrap_or_default()
                }),
            },
            StepKind::Loop => Action::Loop {
                to: object.nullable("to", |it| self.way_back(it)).flatten(),
                max: count(object, "max", 10_000, 10),
                text: self.text(object, "text"),
            },
            StepKind::Each => Action::Each {
                items: (object.nullable("items", |it| self.tree(it)))
                    .unwrap_or(Tree::Plain(Value::Null)),
                body: self.links(object, "do"),
            },
            StepKind::Http => Action::Http(HttpTemplate::read(object, self)),
            StepKind::Human => Action::Human {
                prompt: (self.text(object, "prompt"))
                    .unwrap_or_else(|| Template::literal("Go on?".into())),
                by: object.nullable("by", |it| it.word()).unwrap_or_default(),
                otherwise: self.links(object, "else"),
            },
            StepKind::Notes => Action::Notes {
                query: self.or_question(object, "query"),
                limit: count(object, "limit", 50, 4),
                tags: object.nullable("tags", names).unwrap_or_default(),
            },
            StepKind::Reply => Action::Reply(self.text(object, "text").unwrap_or_default()),
            StepKind::Comment => {
                object.nullable("text", |it| it.text(0..=MAX_TEXT));
                Action::Comment
            }
        }
    }

    fn ask(self, object: &mut Object, has_output: bool) -> Ask {
        let system = self.text(object, "system").map(|text| (Speaker::System, text));
        let message = |field: &Field| {
            let mut object = field.object();
            let role = object.required("role", |it| it.word());
            let content = self.text(&mut object, "content").unwrap_or_default();
            object.deny_unknown();
            (role, content)
        };
        let rest = object.nullable("messages", |it| it.list(0..=200, message));
        Ask {
            model: object.nullable("model", |it| it.text(1..=200)),
            messages: system.into_iter().chain(rest.into_iter().flatten()).collect(),
            prompt: self.text(object, "prompt"),
            forgets: object.nullable("memory", |it| it.boolean()) == Some(false),
            temperature: object.nullable("temperature", |it| it.number(0..=2)),
            max_tokens: object.nullable("maxTokens", |it| it.integer(1..=10_000_000)),
            output: has_output.then(|| object.nullable("output", Fields::read)).flatten(),
        }
    }

    fn cases<T>(
        self,
        object: &mut Object,
        test: impl Fn(&mut Object) -> T,
    ) -> Vec<(T, Vec<usize>)> {
        let case = |field: &Field| {
            let mut object = field.object();
            let case = (test(&mut object), self.links(&mut object, "next"));
            object.deny_unknown();
            case
        };
        object.nullable("cases", |it| it.list(0..=MAX_BRANCHES, case)).unwrap_or_default()
    }

    fn links(self, object: &mut Object, key: &'static str) -> Vec<usize> {
        let links = object.nullable(key, |field| match field.value() {
            Some(Value::Array(_)) => field.list(0..=MAX_BRANCHES, |it| self.way_on(it)),
            _ => vec![self.way_on(field)],
        });
        links.into_iter().flatten().flatten().collect()
    }

    fn link(self, field: &Field) -> Option<usize> {
        let (id, is_sound) = field.sound(|it| it.text(1..=200));
        let found = self.ids.iter().position(|known| *known == id);
        if is_sound && found.is_none() {
            field.refuse(format!("leads to `{id}`, which is no step"));
        }
        found
    }

    fn way_on(self, field: &Field) -> Option<usize> {
        let to = self.link(field)?;
        let Some(Flow { steps, graph, .. }) = self.flow else { return Some(to) };
        let Step { id, kind, .. } = &steps[to];
        // Every cycle has a link that does not go down the list, and it is shown there.
        if to <= self.place && graph.leads[to][self.place] {
            field.refuse(format!("leads back to `{id}`, which only a `loop` step may do"));
        } else if matches!(kind, StepKind::Start | StepKind::Comment) {
            field.refuse(format!("leads to `{id}`, but nothing may lead to a `{kind}`"));
        }
        Some(to)
    }

    fn way_back(self, field: &Field) -> Option<usize> {
        let (to, place) = (self.link(field)?, self.place);
        if let Some(Flow { graph, .. }) = self.flow.filter(|it| it.graph.is_reached(place)) {
            if !graph.leads[to][place] {
                field.refuse(format!("is `{}`, which does not come before it", self.ids[to]));
            } else if graph.within[to] != graph.within[place] {
                field.refuse("may not lead out of the body of an `each`");
            }
        }
        Some(to)
    }

    fn set(self, field: &Field) -> Vec<(String, Tree)> {
        field.members(|name, value| {
            if self.flow.is_some_and(|flow| !flow.start.state.contains_key(name)) {
                value.refuse("is not in the `state` of a `start` step");
            }
            (name.to_owned(), Self { is_in_set: true, ..self }.tree(value))
        })
    }

    fn text(self, object: &mut Object, key: &'static str) -> Option<Template> {
        let template = object.nullable(key, |it| self.template(it));
        template.filter(|it| it.fixed_start() != ("", true))
    }

    fn or_question(self, object: &mut Object, key: &'static str) -> Template {
        let question = Variable { source: Source::Given(Given::Question), path: Vec::new() };
        let usual = || Template::parse("{{question}}", |_| Some(question.clone()));
        self.text(object, key).unwrap_or_else(usual)
    }

    /// YAML makes a number of `5`, and a map of `{{ a }}` that is not in quotes.
    pub fn template(self, field: &Field) -> Template {
        let text = match field.value() {
            Some(plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string(),
            Some(Value::Object(_)) => {
                field.refuse("must be text; in YAML, put one that begins with `{{` in quotes");
                String::new()
            }
            _ => field.text(0..=MAX_TEXT),
        };
        Template::parse(&text, |name| {
            let found = self.variable(name);
            found.map_err(|why| field.refuse(format!("uses `{}`, {why}", name.join(".")))).ok()
        })
    }

    pub fn tree(self, field: &Field) -> Tree {
        match field.value() {
            Some(Value::String(_)) => Tree::Text(self.template(field)),
            Some(Value::Array(_)) => Tree::List(field.list(0..=10_000, |it| self.tree(it))),
            Some(Value::Object(_)) => {
                Tree::Object(field.members(|key, it| (key.to_owned(), self.tree(it))))
            }
            other => Tree::Plain(other.cloned().into()),
        }
    }
}

fn state(field: &Field) -> Vec<(String, Value)> {
    field.members(|name, value| {
        check_name(name, value);
        (name.to_owned(), value.value().cloned().into())
    })
}

/// A name with no dot is another system's, and has yet to be mapped.
fn tool(field: &Field) -> String {
    let name = field.text(0..=200);
    if name.contains('.') {
        ToolPattern::read(field);
    }
    name
}

fn one_tool(field: &Field) -> String {
    let name = tool(field);
    if name.ends_with(".*") {
        field.refuse("must be one tool");
    }
    name
}

pub(super) fn is_name(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
}

pub(super) fn check_name(name: &str, field: &Field) {
    if !is_name(name) {
        field.refuse("needs a name of up to 100 letters, digits, `_` and `-`");
    }
}
