//! `[prices]` in `fleetbook.toml`: what models cost.

use serde::{Deserialize, Serialize};

use super::Usage;
use crate::{input::Field, money::Money, policy::Pattern};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices(Vec<Price>);

/// For a million tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Price {
    model: Pattern,
    input: Money,
    output: Money,
}

impl Prices {
    pub(crate) fn read(field: &Field) -> Self {
        Self(field.members(|name, field| {
            let mut table = field.object();
            let price = Price {
                model: Pattern::checked(name.to_owned(), field),
                input: table.required("input", Money::read),
                output: table.required("output", Money::read),
            };
            table.deny_unknown();
            price
        }))
    }

    pub fn knows(&self, model: &str) -> bool {
        self.0.iter().any(|price| price.model.matches(model))
    }

    /// By the closest match. A model with no price has no cost that we know, which is not none.
    pub fn cost(&self, model: &str, usage: Usage) -> Option<Money> {
        let matches = self.0.iter().filter(|price| price.model.matches(model));
        let price = matches.max_by_key(|price| price.model.closeness())?;
        let part = |tokens: u64, price: Money| u128::from(tokens) * u128::from(price.micros());
        let whole = part(usage.input_tokens, price.input) + part(usage.output_tokens, price.output);
        Some(Money::from_micros(whole.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::input::read_request;

    #[test]
    fn the_closest_price_applies_and_an_unknown_one_is_not_zero() {
        let table = json!({
            "big": { "input": 2.5, "output": 10 },
            "big*": { "input": 1, "output": 1 },
            "big-mini*": { "input": 0.15, "output": 0.6 },
            "local": { "input": 0, "output": 0 },
        });
        let prices = read_request(&table, Prices::read).unwrap();
        let usage = Usage { input_tokens: 1001, output_tokens: 100 };
        let costs = ["Big", "big-2", "big-mini-2", "local", "other"]
            .map(|model| prices.cost(model, usage).map(Money::micros));
        assert_eq!(costs, [Some(3503), Some(1101), Some(211), Some(0), None]);
    }
}
