//! Which step each kind of node becomes, and the fields of the simpler ones.

use serde_json::{Value, json};

use super::{
    draft::{Draft, one_or_many},
    html,
    inputs::{is_on, is_set, text},
};

const QUESTION: &str = "{{ question }}";
const OPERATIONS: [(&str, &str); 13] = [
    ("equal", "equal"),
    ("notEqual", "not_equal"),
    ("contains", "contains"),
    ("notContains", "not_contains"),
    ("startsWith", "starts_with"),
    ("endsWith", "ends_with"),
    ("regex", "matches"),
    ("larger", "greater"),
    ("largerEqual", "at_least"),
    ("smaller", "less"),
    ("smallerEqual", "at_most"),
    ("isEmpty", "empty"),
    ("notEmpty", "not_empty"),
];

impl Draft<'_> {
    pub fn fill(&mut self) {
        let (kind, fill): (_, fn(&mut Self)) = match self.node.kind {
            "start" => ("start", Self::start),
            "llm" | "agent" => ("model", Self::model),
            "conditionAgent" => ("choose", Self::choose),
            "condition" => ("condition", Self::condition),
            "tool" => ("tool", Self::tool),
            "http" => ("http", Self::http),
            "loop" => ("loop", Self::loop_back),
            "iteration" => ("each", Self::each),
            "humanInput" => ("human", Self::human),
            "retriever" => ("notes", Self::notes),
            "executeFlow" => ("call", Self::call),
            "directReply" => ("reply", Self::reply),
            "stickyNote" => ("comment", Self::comment),
            _ => ("tool", Self::lacking),
        };
        self.put("type", kind);
        fill(self);
    }

    /// Writes a field whose default is the caller's message.
    pub fn put_prompt(&mut self, key: &str, prompt: String) {
        if prompt != QUESTION {
            self.put(key, prompt);
        }
    }

    fn start(&mut self) {
        let fields = self.inputs.take("formInputTypes");
        // These only decorate the form.
        self.inputs.take_any(&["formTitle", "formDescription"]);
        match &*text(self.take_own("InputType")) {
            "" | "chatInput" => {}
            "formInput" => {
                let form = self.form(fields);
                self.put("form", form);
            }
            other => self.error(format!("we lack the start `{other}`; call the flow as an agent")),
        }
        let state = self.take_own("State");
        let state = self.pairs(state, "key", "value", |_, value| match value {
            Value::Null | Value::String(_) => html::plain(&text(value)).into(),
            _ => value.clone(),
        });
        self.put("state", state);
        if is_on(self.take_own("EphemeralMemory")) {
            self.put("memory", false);
        }
        if is_on(self.take_own("PersistState")) {
            self.put("keepState", true);
        }
    }

    fn condition(&mut self) {
        let rows = self.inputs.take("conditions");
        let rows = self.list(rows);
        let cases = rows.iter().enumerate().map(|(index, row)| self.case(index, row));
        let (cases, otherwise): (Vec<_>, _) = (cases.collect(), self.branch(Some(rows.len())));
        self.put("cases", cases);
        self.put("else", otherwise);
    }

    fn case(&mut self, index: usize, row: &Value) -> Value {
        let operation = text(&row["operation"]);
        let known = OPERATIONS.iter().find(|(theirs, _)| *theirs == operation);
        let is = known.map_or(&*operation, |(_, ours)| ours);
        match is {
            _ if known.is_none() => self.error(format!("we lack the comparison `{operation}`")),
            "greater" | "at_least" | "less" | "at_most" => {
                self.warn("a value that is no number fails the run, where it used to count as 0");
            }
            _ => {}
        }
        let mut side = |key: &str| match row["type"].as_str() {
            Some("number") if !is_set(&row[key]) => "0".into(),
            Some("boolean") if !is_set(&row[key]) => "false".into(),
            _ => self.plain(&row[key]),
        };
        let mut case = json!({"value": side("value1"), "is": is});
        if !matches!(is, "empty" | "not_empty") {
            case["to"] = side("value2").into();
        }
        self.with_next(case, index)
    }

    /// Adds to a case the steps that its branch leads to.
    pub fn with_next(&mut self, mut case: Value, branch: usize) -> Value {
        let next = self.branch(Some(branch));
        if !next.is_null() {
            case["next"] = next;
        }
        case
    }

    fn loop_back(&mut self) {
        // This is `<id>-<label>`.
        let to = text(self.inputs.take("loopBackToNode"));
        if let Some(id) = to.split('-').next().filter(|id| !id.is_empty()) {
            self.put("to", self.graph.step(id));
        }
        let max = self.inputs.take("maxLoopCount");
        match self.number(max, "`maxLoopCount`") {
            Value::Null => self.put("max", 5),
            max if max == 10 => {}
            max => self.put("max", max),
        }
        let fallback = self.inputs.take("fallbackMessage");
        let fallback = self.prose(fallback);
        self.put("text", fallback);
    }

    fn each(&mut self) {
        let input = self.take_own("Input");
        match self.structure(input) {
            Some(items) => self.put_data("items", items),
            None => self.error("the iteration's input is neither JSON nor a single variable"),
        }
        let body = self.node.body.iter().map(|&index| self.graph.nodes[index].step.clone());
        self.put("do", one_or_many(body.collect()));
    }

    fn human(&mut self) {
        let fixed = self.take_own("Description");
        let mut prompt = if self.take_own("DescriptionType") == "dynamic" {
            self.warn(
                "a model no longer words the question; add a `model` step before, if need be",
            );
            String::new()
        } else {
            self.prose(fixed)
        };
        if prompt.is_empty() {
            prompt = "Go on?".into();
        }
        // There the latest message is shown too, and without it a person would approve blindly.
        let sources: Vec<_> = self.node.sources.iter().map(|&it| &self.graph.nodes[it]).collect();
        match sources[..] {
            [source] if matches!(source.kind, "llm" | "agent" | "executeFlow") => {
                prompt = format!("{{{{ {} }}}}\n\n{prompt}", source.step);
            }
            _ => self.warn("the person sees only `prompt`; add to it what they are to approve"),
        }
        self.put("prompt", prompt);
        // There it is the person in the chat who answers.
        self.put("by", "caller");
        for suffix in ["Model", "ModelConfig", "ModelPrompt", "EnableFeedback"] {
            self.take_own(suffix);
        }
        for (branch, key) in ["next", "else"].into_iter().enumerate() {
            let steps = self.branch(Some(branch));
            self.put(key, steps);
        }
    }

    fn notes(&mut self) {
        self.take_own("KnowledgeDocumentStores");
        self.inputs.take("outputFormat");
        self.warn("this step searches the board's notes, not the document store");
        let query = self.take_own("Query");
        let query = self.plain(query);
        self.put_prompt("query", query);
    }

    fn call(&mut self) {
        let (node, flow) = (self.node, text(self.take_own("SelectedFlow")));
        match self.mapped(&[node.id, &node.step, &flow]) {
            Some(agent) => self.put("agent", agent),
            None => self.unmapped(
                Self::gap,
                &format!("it runs the flow `{flow}`; import that too, then"),
                format!("{}=AGENT", node.step),
            ),
        }
        self.take_own("ReturnResponseAs");
        let prompt = self.take_own("Input");
        let prompt = self.prose(prompt);
        self.put_prompt("prompt", prompt);
    }

    fn reply(&mut self) {
        let message = self.take_own("Message");
        let message = self.prose(message);
        self.put("text", message);
    }

    fn comment(&mut self) {
        let note = html::markdown(&text(self.inputs.take("note")));
        self.put("text", note);
    }
}
