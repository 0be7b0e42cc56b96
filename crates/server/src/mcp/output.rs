//! What a tool call returns.

use serde::{Serialize, Serializer};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

/// A handler may return any `Serialize` value that is an object, in place of this.
pub struct Output {
    text: Text,
    structured: Option<Box<RawValue>>,
    is_error: bool,
    meta: Option<Value>,
}

enum Text {
    /// The structured value, which is thus serialised only once.
    Structured,
    Own(Option<String>),
}

impl Output {
    /// `value` as the structured content, and as JSON in the one text block.
    pub fn json(value: &impl Serialize) -> Self {
        let structured = to_raw_value(value).expect("results have only text keys");
        Self { text: Text::Structured, structured: Some(structured), is_error: false, meta: None }
    }

    /// Puts `text` in place of the JSON. With `None`, there is no text block.
    pub fn with_text(self, text: Option<String>) -> Self {
        Self { text: Text::Own(text), ..self }
    }

    pub fn with_meta(self, meta: Value) -> Self {
        Self { meta: Some(meta), ..self }
    }

    /// What goes in the result's `_meta`.
    pub(super) fn meta(&self) -> Option<&Value> {
        self.meta.as_ref()
    }

    /// Sets `isError`.
    pub fn failed(self) -> Self {
        Self { is_error: true, ..self }
    }

    pub fn prose_error(message: String) -> Self {
        Self { text: Text::Own(Some(message)), structured: None, is_error: true, meta: None }
    }

    pub(super) fn result(&self) -> impl Serialize {
        let text = match &self.text {
            Text::Structured => self.structured.as_deref().map(RawValue::get),
            Text::Own(text) => text.as_deref(),
        };
        CallResult {
            content: text.map(|text| TextBlock { kind: "text", text }),
            structured_content: self.structured.as_deref(),
            is_error: self.is_error,
        }
    }
}

impl<T: Serialize> From<T> for Output {
    fn from(value: T) -> Self {
        Self::json(&value)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CallResult<'a> {
    #[serde(serialize_with = "as_list")]
    content: Option<TextBlock<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<&'a RawValue>,
    is_error: bool,
}

#[derive(Serialize)]
struct TextBlock<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    text: &'a str,
}

fn as_list<S: Serializer>(block: &Option<TextBlock>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(block)
}
