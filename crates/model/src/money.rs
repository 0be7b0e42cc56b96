//! Money, counted in whole micro-dollars.

use std::{fmt, ops::Add};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::input::Field;

/// An amount in dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[serde(from = "f64")]
#[schema(value_type = f64)]
pub struct Money(u64);

impl Money {
    const MICROS_PER_DOLLAR: u64 = 1_000_000;
    /// Up to here, a JSON number holds every micro-dollar exactly.
    pub(crate) const MAX_DOLLARS: i64 = 1_000_000_000;

    pub fn micros(self) -> u64 {
        self.0
    }

    pub fn from_micros(micros: u64) -> Self {
        Self(micros)
    }

    pub(crate) fn read(field: &Field) -> Self {
        Self::at_least(field.number(0..=Self::MAX_DOLLARS))
    }

    /// The amount that `value` is, if it is a number that can be one.
    pub fn of(value: &Value) -> Option<Self> {
        let dollars = value.as_f64().filter(|it| (0.0..=Self::MAX_DOLLARS as f64).contains(it));
        dollars.map(Self::at_least)
    }

    /// Rounds up, so that no amount above a ceiling is taken for the ceiling.
    fn at_least(dollars: f64) -> Self {
        let nearest = Self::from(dollars);
        Self(nearest.0 + u64::from(nearest.dollars() < dollars))
    }

    fn dollars(self) -> f64 {
        self.0 as f64 / Self::MICROS_PER_DOLLAR as f64
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl From<f64> for Money {
    fn from(dollars: f64) -> Self {
        Self((dollars * Self::MICROS_PER_DOLLAR as f64).round() as u64)
    }
}

impl Serialize for Money {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_multiple_of(Self::MICROS_PER_DOLLAR) {
            true => serializer.serialize_u64(self.0 / Self::MICROS_PER_DOLLAR),
            false => serializer.serialize_f64(self.dollars()),
        }
    }
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dollars, part) = (self.0 / Self::MICROS_PER_DOLLAR, self.0 % Self::MICROS_PER_DOLLAR);
        match format!("{part:06}").trim_end_matches('0') {
            "" => write!(formatter, "${dollars}"),
            cents => write!(formatter, "${dollars}.{cents:0<2}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Money;

    #[test]
    fn amounts_are_exact_and_never_rounded_down() {
        let read = |value| Money::of(&value).map(|money| money.to_string());
        assert_eq!(read(json!(0.1)).unwrap(), "$0.10");
        assert_eq!(read(json!(500)).unwrap(), "$500");
        assert_eq!(read(json!(500.000_000_1)).unwrap(), "$500.000001");
        assert_eq!(
            [json!(-1), json!("5"), json!(1e10), json!(null)].map(read),
            [const { None }; 4]
        );
    }
}
