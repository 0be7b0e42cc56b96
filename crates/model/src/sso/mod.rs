//! Single sign-on: `[sso]` in `fleetbook.toml`, and what a provider's word is worth here.

mod allowance;
mod claims;
mod refusal;
mod rules;
mod settings;
mod sign_in;
#[cfg(test)]
mod tests;

pub use allowance::Allowance;
pub use claims::{Claims, Identity, Vouched};
pub use refusal::{SsoFault, SsoRefusal};
pub use rules::Rights;
pub use settings::{ClientSecret, SsoSettings, VARIABLE_PREFIX, is_protected};
pub use sign_in::{PendingSignIn, ProviderReply, page_or_home};
