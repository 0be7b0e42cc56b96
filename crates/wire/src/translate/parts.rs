//! The content of one message: chat's content parts, A2A's parts, and plain text.

use base64::{
    Engine,
    alphabet::STANDARD,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde_json::{Value, json};

use crate::json::{items, text};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
/// The audio that chat takes, by media type and by its own name for it.
const AUDIO: [(&str, &str); 2] = [("audio/wav", "wav"), ("audio/mpeg", "mp3")];

/// A chat message as A2A parts. Its tool calls are data.
pub fn of_chat(message: &Value) -> Vec<Value> {
    let plain = text(&message["content"]).or(text(&message["refusal"]));
    let listed = items(&message["content"]).iter().chain(items(&message["images"]));
    let calls = Some(items(&message["tool_calls"])).filter(|calls| !calls.is_empty());
    (plain.map(|text| json!({ "text": text })).into_iter())
        .chain(listed.map(of_chat_part))
        .chain(calls.map(|calls| json!({ "data": { "tool_calls": calls } })))
        .collect()
}

fn of_chat_part(part: &Value) -> Value {
    let (image, audio, file) = (&part["image_url"], &part["input_audio"], &part["file"]);
    if let Some(text) = part["text"].as_str().or(part.as_str()) {
        json!({ "text": text })
    } else if let Some(url) = text(&image["url"]).or(text(image)) {
        of_data_url(url).unwrap_or_else(|| json!({ "url": url, "mediaType": "image/*" }))
    } else if let (Some(data), Some(format)) = (text(&audio["data"]), text(&audio["format"])) {
        let known = AUDIO.into_iter().find(|(_, name)| *name == format);
        let media_type = known.map_or_else(|| format!("audio/{format}"), |(it, _)| it.into());
        json!({ "raw": data, "mediaType": media_type })
    } else if let Some(data) = text(&file["file_data"]) {
        let mut part = of_data_url(data).unwrap_or_else(|| json!({ "raw": data }));
        if let Some(name) = text(&file["filename"]) {
            part["filename"] = name.into();
        }
        part
    } else {
        json!({ "data": part })
    }
}

fn of_data_url(url: &str) -> Option<Value> {
    let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    Some(json!({ "raw": data, "mediaType": media_type }))
}

/// A2A parts as the `content` of a user's message. It is a list only if it must be, since many
/// agents take nothing but text.
pub fn content(parts: &[Value]) -> Value {
    let media: Vec<_> = parts.iter().map(media).collect();
    if media.iter().all(Option::is_none) {
        return lines(parts).into();
    }
    let written = |part| json!({ "type": "text", "text": written(part) });
    parts.iter().zip(media).map(|(part, media)| media.unwrap_or_else(|| written(part))).collect()
}

/// The content part for a file that chat can carry and text cannot.
fn media(part: &Value) -> Option<Value> {
    if media_type(part).starts_with("image/") {
        return Some(json!({ "type": "image_url", "image_url": { "url": url(part)? } }));
    }
    let data = raw(part).filter(|_| decoded(part).is_none())?;
    Some(match AUDIO.into_iter().find(|(known, _)| *known == media_type(part)) {
        Some((_, format)) => {
            json!({ "type": "input_audio", "input_audio": { "data": data, "format": format } })
        }
        None => {
            json!({ "type": "file", "file": { "filename": name(part), "file_data": url(part) } })
        }
    })
}

/// A message's parts, each on its own line.
pub fn lines(parts: &[Value]) -> String {
    parts.iter().map(written).collect::<Vec<_>>().join("\n")
}

/// A part as text: data is JSON, and a file that is not text is a Markdown link.
pub fn written(part: &Value) -> String {
    let link = || {
        let mark = if media_type(part).starts_with("image/") { "!" } else { "" };
        url(part).map(|url| format!("{mark}[{}]({url})", name(part)))
    };
    (part["text"].as_str().map(str::to_owned))
        .or_else(|| part.get("data").map(Value::to_string))
        .or_else(|| decoded(part))
        .or_else(link)
        .unwrap_or_default()
}

fn decoded(part: &Value) -> Option<String> {
    let media_type = media_type(part);
    let is_text = media_type.starts_with("text/") || media_type.starts_with("application/json");
    String::from_utf8(BASE64.decode(raw(part).filter(|_| is_text)?).ok()?).ok()
}

/// Protocol buffers also take the alphabet for URLs, which chat does not.
fn raw(part: &Value) -> Option<String> {
    Some(part["raw"].as_str()?.replace('-', "+").replace('_', "/"))
}

fn url(part: &Value) -> Option<String> {
    let inline = || Some(format!("data:{};base64,{}", media_type(part), raw(part)?));
    text(&part["url"]).map(str::to_owned).or_else(inline)
}

fn media_type(part: &Value) -> &str {
    text(&part["mediaType"]).unwrap_or("application/octet-stream")
}

fn name(part: &Value) -> &str {
    text(&part["filename"]).unwrap_or("file")
}
