//! A manifest's digest: SHA-256 of its compact JSON, with models and capabilities sorted.

use icu_collator::{Collator, options::CollatorOptions};
use sha2::{Digest, Sha256};

use super::Manifest;

impl Manifest {
    /// The digest that this manifest's contents should carry.
    pub fn expected_digest(&self) -> String {
        // The format's clients sort with JavaScript's `localeCompare`, which is ICU's order.
        let collator = Collator::try_new(Default::default(), CollatorOptions::default())
            .expect("the root collation is compiled in");
        let mut canonical = Self { digest: String::new(), models: Vec::new(), ..self.clone() };
        for model in &self.models {
            if !canonical.models.contains(model) {
                canonical.models.push(model.clone());
            }
        }
        canonical.models.sort_by(|left, right| collator.compare(left, right));
        canonical.capabilities.sort_by(|left, right| collator.compare(&left.id, &right.id));
        let text = serde_json::to_vec(&canonical).expect("a manifest serializes");
        format!("sha256:{}", hex::encode(Sha256::digest(text)))
    }
}
