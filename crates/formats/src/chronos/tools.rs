//! Foreign tools, and nodes that we lack, as tools of the gateway.
//!
//! What the map does not cover keeps a name without a dot, which marks the step as unfinished.

use serde_json::{Map, Value};

use super::{
    distinct,
    draft::Draft,
    inputs::{Inputs, is_on, text},
};

/// The inputs that hold a tool's own kind.
const SELECTORS: [&str; 3] = ["agentSelectedTool", "toolAgentflowSelectedTool", "selectedTool"];
const BUILT_IN: [&str; 3] = ["ToolsBuiltInOpenAI", "ToolsBuiltInGemini", "ToolsBuiltInAnthropic"];
const KNOWLEDGE: [&str; 2] = ["agentKnowledgeDocumentStores", "agentKnowledgeVSEmbeddings"];
const OFFER: &str = "register an MCP server that offers it";

#[derive(Default)]
pub struct Tools {
    pub names: Vec<String>,
    pub wants_time: bool,
}

impl Draft<'_> {
    /// What a model may call.
    pub fn tools(&mut self) -> Tools {
        let mut tools = Tools::default();
        let rows = self.take_own("Tools");
        for row in self.list(rows) {
            let name = text(&row["agentSelectedTool"]);
            if name == "currentDateTime" && self.mapped(&[&name]).is_none() {
                self.warn("the tool `currentDateTime` became a line with `{{ now }}` in `system`");
                tools.wants_time = true;
            } else if !name.is_empty() {
                let names = self.selected(&name, &row["agentSelectedToolConfig"], &[]);
                if is_on(&row["agentSelectedToolRequiresHumanInput"]) {
                    names.iter().for_each(|name| self.require_approval(name));
                }
                tools.names.extend(names);
            }
        }
        for suffix in BUILT_IN {
            let names = self.take_own(suffix);
            for name in self.list(names) {
                tools.names.push(self.gateway_tool(&text(&name), &[], "the vendor's tool", OFFER));
            }
        }
        for key in KNOWLEDGE {
            let stores = self.inputs.take(key);
            if !self.list(stores).is_empty() {
                let advice = "use a `notes` step, or register an MCP server that searches them";
                tools.names.push(self.gateway_tool(key, &[], "the stores in", advice));
            }
        }
        let skills = self.take_own("Skills");
        if !self.list(skills).is_empty() {
            self.error("the flow does not hold the text of its skills; add that to `system`");
        }
        Tools { names: distinct(tools.names), ..tools }
    }

    pub fn tool(&mut self) {
        let name = text(self.inputs.take_any(&SELECTORS));
        let config =
            self.inputs.take_any(&["toolAgentflowSelectedToolConfig", "selectedToolConfig"]);
        let node = self.node;
        let names = match &*name {
            "" => self.mapped(&[node.id, &node.step]).map(String::from).into_iter().collect(),
            _ => self.selected(&name, config, &[node.id, &node.step]),
        };
        self.put_tool(&names);
        let rows = self.take_own("InputArgs");
        let arguments = self.pairs(rows, "inputArgName", "inputArgValue", Self::argument);
        self.put_arguments(arguments);
    }

    pub fn lacking(&mut self) {
        let node = self.node;
        let name = text(&node.value["data"]["name"]);
        let advice = match node.kind {
            "customFunction" => "no JavaScript runs here, so move it into an MCP server",
            "deepAgent" => "use `agent` and `call` steps, or offer it by an MCP server",
            kind if kind == name => {
                "redraw it with Agentflow V2's nodes, or offer it by an MCP server"
            }
            _ => OFFER,
        };
        let name = if name.is_empty() { "unknown" } else { &name };
        let tool = self.gateway_tool(name, &[node.id, &node.step], "the node", advice);
        self.put_tool(&[tool]);
        self.take_own("JavascriptFunction");
        let rows = self.take_own("InputVariables");
        let arguments = self.pairs(rows, "variableName", "variableValue", Self::argument);
        self.put_arguments(arguments);
    }

    fn put_tool(&mut self, names: &[String]) {
        if !matches!(names, [name] if !name.ends_with(".*")) {
            let mapping = format!("{}=SERVER.TOOL", self.node.step);
            self.unmapped(Self::error, "a `tool` step calls exactly one tool;", mapping);
        }
        self.put("tool", names.first().cloned());
    }

    fn put_arguments(&mut self, mut arguments: Map<String, Value>) {
        arguments.retain(|_, value| value != "");
        self.drop_secrets(&mut arguments);
        self.put("arguments", arguments);
    }

    /// The tools that one choice in the editor stands for. `ids` name the step in the map.
    fn selected(&mut self, name: &str, config: &Value, ids: &[&str]) -> Vec<String> {
        let mut config = Inputs::new(config);
        if name == "mcpRegistryServer" && self.mapped(ids).is_none() {
            return self.registered(&text(config.take("mcpServerId")), config.take("mcpActions"));
        }
        // Several tools of one kind can be told apart by the names that their author gave them.
        let own = text(config.take(&format!("{name}Name")));
        let is_own_mapped = ids.is_empty() && self.mapped(&[&own]).is_some();
        let tool =
            self.gateway_tool(if is_own_mapped { &own } else { name }, ids, "the tool", OFFER);
        config.take_any(&SELECTORS);
        if let Some(rest) = config.rest().filter(|_| tool.contains('.')) {
            self.warn(format!("`{tool}` does not get these settings of `{name}`: {rest}"));
        }
        vec![tool]
    }

    fn registered(&mut self, id: &str, actions: &Value) -> Vec<String> {
        let (server, actions) = (self.mapped(&[id]), self.list(actions));
        if actions.is_empty() {
            self.warn(format!("no tool of the MCP server `{id}` is chosen, so it gets none"));
        } else if server.is_none() {
            let advice = format!("register the MCP server `{id}` here, then");
            self.unmapped(Self::error, &advice, format!("{id}=SERVER"));
        }
        let names = actions.iter().map(text).map(|action| match server {
            Some(server) => format!("{}.{action}", server.trim_end_matches(".*")),
            None => action.replace('.', "_"),
        });
        names.collect()
    }

    fn gateway_tool(&mut self, name: &str, ids: &[&str], what: &str, advice: &str) -> String {
        let key = ids.last().unwrap_or(&name);
        match self.mapped(ids).or_else(|| self.mapped(&[name])) {
            Some(tool) if tool.contains('.') => return tool.to_owned(),
            Some(other) => {
                self.error(format!("`{name}` is mapped to `{other}`, not to SERVER.TOOL"))
            }
            None => {
                let advice = format!("we lack {what} `{name}`; {advice}, then");
                self.unmapped(Self::gap, &advice, format!("{key}=SERVER.TOOL"));
            }
        }
        name.replace('.', "_")
    }

    fn require_approval(&mut self, tool: &str) {
        // The gate compares these names exactly, so a pattern would protect nothing.
        if tool.ends_with(".*") {
            self.error(format!("approval needs one tool's name, not `{tool}`; map to SERVER.TOOL"));
        }
        self.findings.approvals.push(tool.to_owned());
    }
}
