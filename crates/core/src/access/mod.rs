//! Who is asking, and the keys that say so.

mod caller;
mod enrolment;
mod keyring;
mod keys;
mod revoking;
mod sessions;
mod sso;
mod startup;

pub use caller::{Caller, Credential, Idempotency};
pub(crate) use keyring::Keyring;
pub use keys::KeyPage;
pub(crate) use sso::Sso;
pub use sso::{SignInEnd, SignInStart};
pub use startup::Preparation;
