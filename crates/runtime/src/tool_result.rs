//! What a step makes of an MCP tool's result.

use serde_json::Value;

/// Its structured content, or else its text. The error is the text of a result that is one.
pub fn output(mut result: Value) -> Result<Value, String> {
    let text = text(&result)?;
    let structured =
        result.get_mut("structuredContent").map(Value::take).filter(|it| !it.is_null());
    Ok(structured.unwrap_or(text.into()))
}

/// As a model reads it. What is not text is named, so that the model knows that it lacks something.
pub fn text(result: &Value) -> Result<String, String> {
    let block = |block: &Value| match block["text"].as_str().or(block["resource"]["text"].as_str())
    {
        Some(text) => text.to_owned(),
        None if let Some(uri) = block["uri"].as_str() => uri.to_owned(),
        None => format!("[{} left out]", block["type"].as_str().unwrap_or("content")),
    };
    let blocks: Vec<_> = result["content"].as_array().into_iter().flatten().map(block).collect();
    let text = match &result["structuredContent"] {
        structured if blocks.is_empty() && !structured.is_null() => structured.to_string(),
        _ => blocks.join("\n"),
    };
    if result["isError"] == true { Err(text) } else { Ok(text) }
}
