//! The HTTP node, without the secrets that people type into it.

use serde_json::{Map, Value};

use super::{
    draft::Draft,
    inputs::{is_set, text},
};
use crate::mcp_config::secrets;

impl Draft<'_> {
    pub fn http(&mut self) {
        let method = text(self.inputs.take("method")).to_uppercase();
        let is_get = matches!(&*method, "" | "GET");
        if !is_get {
            self.put("method", method);
        }
        self.url();
        let rows = self.inputs.take("queryParams");
        let named = self.list(rows).iter().filter(|row| is_set(&row["key"])).count();
        let mut query = self.pairs(rows, "key", "value", Self::plain);
        if query.len() < named {
            self.error("`query` holds each name once; write repeated ones into `url`");
        }
        query.retain(|name, value| value != "" && !self.is_secret(name, value, true));
        self.put("query", query);

        let rows = self.inputs.take("headers");
        let mut headers = self.pairs(rows, "key", "value", Self::plain);
        headers.retain(|name, value| value != "" && !self.is_secret(name, value, true));
        let (kind, body) = (text(self.inputs.take("bodyType")), self.inputs.take("body"));
        let body = if is_get || !is_set(body) { None } else { self.body(&kind, body) };
        let is_typed = headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"));
        if kind == "json" && body.as_ref().is_some_and(Value::is_string) && !is_typed {
            headers.insert("Content-Type".into(), "application/json".into());
        }
        self.put("headers", headers);
        if let Some(body) = body {
            self.put_data("body", body);
        }

        if self.inputs.take_credential() || is_set(&self.node.value["data"]["credential"]) {
            self.withhold("its credential");
        }
        let reply = text(self.inputs.take("responseType"));
        if !matches!(&*reply, "" | "json" | "text") {
            self.error(format!("we read a reply as JSON or text, not as `{reply}`; use a tool"));
        }
    }

    /// Leaves out the secrets at any depth.
    pub fn drop_secrets(&mut self, members: &mut Map<String, Value>) {
        members.retain(|name, value| self.keep(name, value));
    }

    fn url(&mut self) {
        let (node, own) = (self.node, self.inputs.take("url"));
        if let Some(url) = self.mapped(&[node.id, &node.step]) {
            return self.put("url", url);
        }
        let url = self.plain(own);
        if secrets::is_inside(&url) {
            self.withhold("its URL");
        } else if !url.is_empty() {
            return self.put("url", url);
        }
        self.unmapped(Self::gap, "the request has no URL;", format!("{}=URL", node.step));
    }

    fn body(&mut self, kind: &str, body: &Value) -> Option<Value> {
        let body = match kind {
            "json" => self.structure(body).ok_or("the body is no valid JSON".into()),
            "raw" => Ok(self.plain(body).into()),
            // A body with no type was never sent.
            "" => return None,
            _ => Err(format!(
                "we lack bodies of the type `{kind}`; send JSON or text, or use a tool"
            )),
        };
        let mut body = body.map_err(|message| self.error(message)).ok()?;
        self.keep("body", &mut body).then_some(body)
    }

    fn keep(&mut self, name: &str, value: &mut Value) -> bool {
        match value {
            Value::Object(members) => self.drop_secrets(members),
            Value::Array(items) => items.retain_mut(|item| self.keep("item", item)),
            // In data, `key` mostly names a record, and a variable holds nothing yet.
            Value::String(text) => {
                let trusts_name = name != "key" && !text.contains("{{");
                return !self.is_secret(name, value, trusts_name);
            }
            _ => {}
        }
        true
    }

    fn is_secret(&mut self, name: &str, value: &Value, trusts_name: bool) -> bool {
        let value = text(value);
        let is_secret =
            trusts_name && secrets::is_labelled(name, &value) || secrets::is_inside(&value);
        if is_secret {
            self.withhold(&format!("`{name}`"));
        }
        is_secret
    }

    fn withhold(&mut self, what: &str) {
        let advice = "keep secrets in the vault, and name them in `auth`";
        self.error(format!("{what} may hold a secret, so it was not copied; {advice}"));
    }
}
