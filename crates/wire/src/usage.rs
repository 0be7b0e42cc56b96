//! What a reply says of its tokens, its cost and its model.

use fleetbook_model::{
    call::{Reading, Usage},
    money::Money,
};

use crate::json::Members;

/// Notes the `usage` and `model` of a chat reply or chunk, or of A2A metadata. The latest wins.
pub fn note(reading: &mut Reading, holder: &Members) {
    if let Some(model) = holder.read::<String>("model").filter(|model| !model.is_empty()) {
        reading.model = Some(model);
    }
    let Some(usage) = holder.read::<Members>("usage") else { return };
    // Protocol buffers write every number of a free-form object as a float.
    let count = |keys: [&str; 4]| {
        keys.iter().find_map(|key| usage.read::<f64>(key)).unwrap_or_default() as u64
    };
    let mut tokens = Usage {
        input_tokens: count(["prompt_tokens", "input_tokens", "promptTokens", "inputTokens"]),
        output_tokens: count([
            "completion_tokens",
            "output_tokens",
            "completionTokens",
            "outputTokens",
        ]),
    };
    // Some servers count reasoning, which they bill as output, only in the total.
    if let (Some(input), Some(total)) =
        (usage.read::<f64>("prompt_tokens"), usage.read::<f64>("total_tokens"))
    {
        tokens.output_tokens = tokens.output_tokens.max((total - input) as u64);
    }
    // Servers that do not count say zero.
    if tokens != Usage::default() {
        reading.usage = Some(tokens);
    }
    let cost = ["cost_usd", "cost"].iter().find_map(|key| Money::of(&usage.read(key)?));
    if cost.is_some_and(|cost| cost.micros() > 0 || reading.usage.is_some()) {
        reading.cost_usd = cost;
    }
}
