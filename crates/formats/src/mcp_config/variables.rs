//! The `${...}` that clients fill in when they start a server.

use std::path::Path;

/// Reads an environment variable.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Variables<'a> {
    pub lookup: Lookup<'a>,
    pub project: Option<&'a Path>,
    /// Those that the program is given, and so may fill in by itself, as `mcp-remote` does.
    pub given: &'a [(String, String)],
}

impl Variables<'_> {
    /// The error says which one has no value.
    pub fn expand(&self, mut text: &str) -> Result<String, String> {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once("${")
            && let Some((inner, rest)) = after.split_once('}')
        {
            let (name, default) =
                inner.split_once(":-").map_or((inner, None), |(name, it)| (name, Some(it)));
            let value = self.value(name).filter(|it| !it.is_empty() || default.is_none());
            let value = value.or(default.map(str::to_owned));
            let is_given = self.given.iter().any(|(given, _)| given == inner);
            let value = value.or_else(|| is_given.then(|| format!("${{{inner}}}")));
            expanded += before;
            expanded += &value.ok_or_else(|| format!("`${{{name}}}` has no value here"))?;
            text = rest;
        }
        Ok(expanded + text)
    }

    fn value(&self, name: &str) -> Option<String> {
        match name {
            "userHome" => (self.lookup)("HOME"),
            "workspaceFolder" | "workspaceRoot" => Some(self.project?.to_str()?.to_owned()),
            "workspaceFolderBasename" => Some(self.project?.file_name()?.to_str()?.to_owned()),
            "pathSeparator" | "/" => Some("/".to_owned()),
            _ => (self.lookup)(name.strip_prefix("env:").unwrap_or(name)),
        }
    }
}
