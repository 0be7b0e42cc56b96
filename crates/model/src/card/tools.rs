//! A harness's tool list, in each of the ways that people write one.
//!
//! Whatever cannot be understood counts as no tool, so a slip never widens a list.

use std::collections::HashSet;

use serde_json::Value;

#[derive(Debug, Default, PartialEq)]
pub struct Switches {
    pub on: Vec<String>,
    /// The tools that a map switches off.
    pub off: Vec<String>,
}

/// Reads text with commas, a list, the word `none`, or a map of names to switches.
pub fn switches(value: &Value) -> Switches {
    let mut found = Switches::default();
    found.add(value);
    let mut seen: HashSet<String> = found.off.iter().cloned().collect();
    found.on.retain(|name| !name.eq_ignore_ascii_case("none") && seen.insert(name.clone()));
    found
}

impl Switches {
    fn add(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.on.extend(split(text).map(str::to_owned)),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::Object(members) => match members.get("name") {
                Some(Value::String(name)) => self.on.push(name.clone()),
                _ => {
                    for (name, switch) in members {
                        let is_on = *switch == true
                            || matches!(switch.as_str(), Some("true" | "yes" | "on" | "allow"));
                        if is_on { &mut self.on } else { &mut self.off }.push(name.clone());
                    }
                }
            },
            _ => {}
        }
    }
}

/// Splits at commas and line ends, but not inside the brackets of `Agent(planner, coder)`.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let parts = text.split(move |character| {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(character, ',' | '\n')
    });
    parts.map(str::trim).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_way_of_writing_a_list_is_read() {
        for (value, on, off) in [
            (json!("Read, Bash(git add, git log),Grep,"), "Read|Bash(git add, git log)|Grep", ""),
            (
                json!(["Read", "Edit, Write", null, "Read", {"name": "web"}]),
                "Read|Edit|Write|web",
                "",
            ),
            (
                json!({"read": true, "bash": false, "edit": "no", "web": null}),
                "read",
                "bash|edit|web",
            ),
            (json!(["bash", {"bash": false}]), "", "bash"),
            (json!("None"), "", ""),
            (json!(true), "", ""),
            (json!(null), "", ""),
        ] {
            let found = switches(&value);
            assert_eq!((&*found.on.join("|"), &*found.off.join("|")), (on, off), "{value}");
        }
    }
}
