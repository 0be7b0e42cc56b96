//! Our own parsers, on input that is drawn from a grammar and then spoilt.
//!
//! `FLEETBOOK_TEST_SEED` chooses other cases, and `FLEETBOOK_TEST_ROUNDS` multiplies their number.

mod dice;
mod files;
mod folding;
mod rpc;
mod streams;
mod templates;
