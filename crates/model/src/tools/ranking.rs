//! Finding tools by words.

use std::{collections::HashSet, sync::Arc};

use super::Tool;
use crate::search;

impl Tool {
    /// The tools that have any word of `query`, best first. A rare word, or one in a name, counts for more.
    pub fn search(tools: Vec<Arc<Self>>, query: &str) -> Vec<Arc<Self>> {
        let mut scores = vec![0.0; tools.len()];
        for stem in search::words::of_query(query).iter().map(|word| search::words::stem(word)) {
            let weights: Vec<_> = tools.iter().map(|tool| tool.weight(&stem)).collect();
            let rarity = (tools.len() as f64
                / weights.iter().filter(|it| **it > 0.0).count().max(1) as f64)
                .ln_1p();
            scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity);
        }
        let mut found: Vec<_> =
            scores.into_iter().zip(tools).filter(|(score, _)| *score > 0.0).collect();
        found.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        found.into_iter().map(|(_, tool)| tool).collect()
    }

    fn weight(&self, stem: &str) -> f64 {
        let Some(definition) = self.offered() else { return 0.0 };
        let [name, prose] = &**definition.stems.get_or_init(|| {
            let value = definition.value("");
            let prose = ["title", "description"]
                .map(|key| value[key].as_str().unwrap_or_default())
                .join(" ");
            Box::new([&self.dotted, &prose].map(|text| {
                let mut stems = HashSet::new();
                search::words::split(text, |word| stems.extend([search::words::stem(word)]));
                stems
            }))
        });
        f64::from(2 * u8::from(name.contains(stem)) + u8::from(prose.contains(stem)))
    }
}
