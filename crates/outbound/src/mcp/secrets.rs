//! Cuts a server's credentials out of what it says when it fails.

use std::cmp::Reverse;

use fleetbook_model::call::Fault;
use serde_json::{Map, Value, value::to_raw_value};

use super::Response;
use crate::agents::fault;

/// Each secret, also as it looks inside JSON that is quoted in text. The longest come first.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(secrets: Vec<String>) -> Self {
        let forms = secrets.into_iter().filter(|secret| !secret.is_empty()).flat_map(|secret| {
            let quoted = Value::from(secret.as_str()).to_string();
            let escaped = quoted[1..quoted.len() - 1].to_owned();
            [escaped.replace('/', "\\/"), escaped, secret]
        });
        let mut forms: Vec<_> = forms.collect();
        forms.sort_by_key(|form| Reverse(form.len()));
        forms.dedup();
        Self(forms)
    }

    pub fn fault(&self, fault: Fault) -> Fault {
        fault::cleaned(fault, &self.0)
    }

    pub fn response(&self, mut response: Response) -> Result<Response, Fault> {
        match &mut response {
            Response::Error { message, data, .. } => {
                self.text(message);
                data.iter_mut().for_each(|data| self.value(data));
            }
            Response::Result { json, is_error: true, .. } if !self.0.is_empty() => {
                // As a tree, so that no way of escaping a character hides a secret.
                let whole = fleetbook_wire::parse(json.get().as_bytes())?;
                let mut cut = whole.clone();
                self.value(&mut cut);
                if cut != whole {
                    *json = to_raw_value(&cut).expect("a value can be written");
                }
            }
            Response::Result { .. } => {}
        }
        Ok(response)
    }

    pub fn text(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, fault::REDACTED);
            }
        }
    }

    pub fn members(&self, members: &mut Map<String, Value>) {
        let cut = std::mem::take(members).into_iter().map(|(mut name, mut value)| {
            self.text(&mut name);
            self.value(&mut value);
            (name, value)
        });
        *members = cut.collect();
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(members) => self.members(members),
            _ => {}
        }
    }
}
