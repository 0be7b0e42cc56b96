//! The two parameters on which servers disagree. No one form of either suits them all.

use bytes::Bytes;

use crate::json::{Members, Writer};

/// `body` without the parameter that its server has refused in `complaint`, if we know another way.
///
/// OpenAI's reasoning models take only `max_completion_tokens`, which Ollama ignores. Some servers
/// know no `stream_options`, without which others report no usage.
pub fn mended(body: &[u8], complaint: &str) -> Option<Bytes> {
    const NEW_LIMIT: &str = "max_completion_tokens";
    let members = Members::parse(str::from_utf8(body).ok()?).ok()?;
    let is_refused = |key| complaint.contains(key) && members.0.iter().any(|(it, _)| it == key);
    let renames = is_refused("max_tokens")
        && complaint.contains(NEW_LIMIT)
        && complaint.contains("supported")
        && members.get(NEW_LIMIT).is_none();
    let drops = is_refused("stream_options");
    if !(renames || drops) {
        return None;
    }
    let mut object = Writer::with_capacity(body.len() + 16);
    for (key, value) in &members.0 {
        let key = match &**key {
            "stream_options" if drops => continue,
            NEW_LIMIT if renames => continue,
            "max_tokens" if renames => NEW_LIMIT,
            key => key,
        };
        object.key(key).extend_from_slice(value.as_bytes());
    }
    Some(object.finish())
}
