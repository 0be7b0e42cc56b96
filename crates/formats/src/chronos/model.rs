//! The nodes that ask a model.

use serde_json::{Value, json};

use super::{
    draft::Draft,
    html,
    inputs::{Inputs, is_on, is_set, text},
};

const MAX_TOKENS: [&str; 6] = [
    "maxTokens",
    "maxOutputTokens",
    "maxTokensToSample",
    "maxCompletionTokens",
    "max_tokens_to_sample",
    "numPredict",
];
const ADDRESSES: [&str; 5] = ["basepath", "basePath", "baseUrl", "baseURL", "baseOptions"];
/// The editor fills these in. They change no answer, or only along with a setting that is reported.
const IDLE: [&str; 5] = ["streaming", "keepAlive", "imageResolution", "budgetTokens", "cache"];

impl Draft<'_> {
    pub fn model(&mut self) {
        self.model_settings();
        let tools = self.tools();
        let rows = self.take_own("Messages");
        let (mut system, mut messages) = (Vec::new(), Vec::new());
        for row in self.list(rows) {
            let content = self.prose(&row["content"]);
            let role = match &*text(&row["role"]) {
                "developer" => "system".to_owned(),
                "" => "user".to_owned(),
                role => role.to_owned(),
            };
            match &*role {
                _ if content.is_empty() => {}
                "system" if messages.is_empty() => system.push(content),
                _ => messages.push((role, content)),
            }
        }
        if tools.wants_time {
            system.push("The current date and time is {{ now }}.".into());
        }
        // There the user's message is read only with memory on. Here a step without memory
        // always ends on a `prompt`, so its last message has to be that.
        let (has_memory, own) = (self.memory(), self.take_own("UserMessage"));
        let prompt = if has_memory {
            Some(self.prose(own))
        } else {
            messages.pop_if(|(role, _)| role == "user").map(|(_, content)| content)
        };
        self.put("system", system.join("\n\n"));
        let rows = messages.iter().map(|(role, it)| json!({"role": role, "content": it}));
        self.put("messages", rows.collect::<Value>());
        let is_first = self.node.sources.iter().all(|&it| self.graph.nodes[it].kind == "start");
        match prompt {
            Some(prompt) if has_memory => self.put("prompt", prompt),
            Some(prompt) => self.put_prompt("prompt", prompt),
            None if is_first && messages.is_empty() => {}
            None => self.warn("with no `prompt` of its own, it is now sent the caller's message"),
        }
        if !has_memory {
            self.put("memory", false);
        }
        if !tools.names.is_empty() {
            self.put("type", "agent");
            self.put("tools", tools.names);
        }
        self.take_own("ReturnResponseAs");
        let output = self.take_own("StructuredOutput");
        let output = self.output(output);
        self.put("output", output);
    }

    pub fn choose(&mut self) {
        self.model_settings();
        let (system, prompt) = (self.take_own("Instructions"), self.take_own("Input"));
        let (system, prompt) = (self.prose(system), self.prose(prompt));
        self.put("system", system);
        self.put_prompt("prompt", prompt);
        if !self.memory() {
            self.put("memory", false);
        }
        self.take_own("SystemPrompt");
        if is_on(self.take_own("OverrideSystemPrompt")) {
            self.warn("its own system prompt was left out; add what matters of it to `system`");
        }
        let rows = self.take_own("Scenarios");
        let cases = self.list(rows).into_iter().enumerate().map(|(index, row)| {
            let when = html::plain(&text(&row["scenario"]));
            self.with_next(json!({"when": when}), index)
        });
        let cases: Value = cases.collect();
        self.put("cases", cases);
    }

    fn memory(&mut self) -> bool {
        let (is_on, kind) = (is_on(self.take_own("EnableMemory")), self.take_own("MemoryType"));
        self.take_own("MemoryWindowSize");
        self.take_own("MemoryMaxTokenLimit");
        if is_on && is_set(kind) && kind != "allMessages" {
            self.warn(format!("we lack the memory `{}`, and send the latest turns", text(kind)));
        }
        is_on
    }

    fn model_settings(&mut self) {
        self.take_own("Model");
        let mut config = Inputs::new(self.take_own("ModelConfig"));
        config.take(&format!("{}Model", self.node.kind));
        config.take_any(&IDLE);
        self.put("model", text(config.take_any(&["customModelName", "modelName", "model"])));
        let temperature = self.number(config.take("temperature"), "the temperature");
        self.put("temperature", temperature);
        if self.node.kind != "conditionAgent" {
            let most = self.number(config.take_any(&MAX_TOKENS), "the limit of tokens");
            self.put("maxTokens", most);
        }
        let (has_key, address) = (config.take_credential(), config.take_any(&ADDRESSES));
        if has_key || is_set(address) {
            self.warn("the model's address or key was not copied; name it in `fleetbook.toml`");
        }
        if let Some(rest) = config.rest() {
            self.warn(format!("settings of the model that we lack were left out: {rest}"));
        }
    }
}
