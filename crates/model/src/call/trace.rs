//! W3C trace context. Each call is a span.

use serde::{Deserialize, Serialize};

use super::Call;

/// The context that a call came with.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub id: String,
    pub parent_span: String,
    pub is_sampled: bool,
    pub state: Option<String>,
}

impl Trace {
    const MAX_STATE: usize = 512;

    /// A `traceparent` that is not valid is as good as none, and takes its `tracestate` with it.
    pub fn read(parent: &str, state: Option<&str>) -> Option<Self> {
        let is_hex = |part: &str, length| {
            part.len() == length && part.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
        };
        let is_id = |part: &str, length| is_hex(part, length) && part.bytes().any(|it| it != b'0');
        let mut parts = parent.split('-');
        let [version, id, span, flags] = [(); 4].map(|()| parts.next().unwrap_or_default());
        let is_known = version != "ff" && (version != "00" || parts.next().is_none());
        (is_hex(version, 2) && is_known && is_id(id, 32) && is_id(span, 16) && is_hex(flags, 2))
            .then(|| Self {
                id: id.to_owned(),
                parent_span: span.to_owned(),
                is_sampled: u8::from_str_radix(flags, 16).is_ok_and(|flags| flags & 1 == 1),
                state: state.filter(|state| state.len() <= Self::MAX_STATE).map(str::to_owned),
            })
    }
}

impl Call {
    /// A call that came with no context begins a trace under its own id.
    pub fn trace_id(&self) -> String {
        self.trace.as_ref().map_or_else(|| self.id.0.simple().to_string(), |it| it.id.clone())
    }

    pub fn span_id(&self) -> String {
        hex::encode(&self.id.0.as_bytes()[..8])
    }

    /// The context for what is done under this call.
    pub fn context(&self) -> Trace {
        Trace {
            id: self.trace_id(),
            parent_span: self.span_id(),
            is_sampled: self.trace.as_ref().is_none_or(|trace| trace.is_sampled),
            state: self.trace.as_ref().and_then(|trace| trace.state.clone()),
        }
    }
}

impl Trace {
    pub fn traceparent(&self) -> String {
        ["00-", &self.id, "-", &self.parent_span, if self.is_sampled { "-01" } else { "-00" }]
            .concat()
    }
}

#[cfg(test)]
mod tests {
    use super::Trace;

    #[test]
    fn only_a_valid_traceparent_is_taken() {
        let sound = format!("00-{}-{}-01", "a".repeat(32), "b".repeat(16));
        let read = |text: &str| Trace::read(text, None).map(|trace| trace.traceparent());
        assert_eq!(read(&sound).as_ref(), Some(&sound));
        assert_eq!(read(&format!("01{}-later", &sound[2..])).as_ref(), Some(&sound));
        for wrong in [
            sound.to_uppercase(),
            sound.replace('a', "0"),
            sound.replace('b', "0"),
            sound.replacen("00", "ff", 1),
            format!("{sound}-more"),
            String::new(),
        ] {
            assert_eq!(read(&wrong), None, "{wrong}");
        }
    }
}
