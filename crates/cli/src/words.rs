//! The model's fixed words, as command-line values.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fleetbook_model::Word;

/// Reads one of `T`'s words, and lists them in help and completions.
pub fn parser<T: Word + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::WORDS).try_map(|word| T::from_word(&word))
}
