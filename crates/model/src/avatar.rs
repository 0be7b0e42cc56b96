//! The emblem of an agent that has no avatar of its own.

words! {
    /// A family of work.
    Emblem {
        General = "general",
        Engineering = "engineering",
        Design = "design",
        Testing = "testing",
        Security = "security",
        Data = "data",
        Writing = "writing",
        Marketing = "marketing",
        Finance = "finance",
        Support = "support",
        Planning = "planning",
    }
}

const PREFIXES: [(Emblem, &str); 10] = [
    (Emblem::Engineering, "engineer dev code backend frontend infra platform architect"),
    (Emblem::Design, "design brand visual"),
    (Emblem::Testing, "test review quality"),
    (Emblem::Security, "secur cyber legal complian"),
    (Emblem::Data, "data analy research academic"),
    (Emblem::Writing, "writ doc content"),
    (Emblem::Marketing, "marketing sales paid growth"),
    (Emblem::Finance, "financ book account trading"),
    (Emblem::Support, "support customer"),
    (Emblem::Planning, "product project plan orchestrat coordinat strateg mission"),
];

impl Emblem {
    /// By the id's domain prefix, as in `design-ui-critic`. If that names no family, by the first
    /// of `domains` that does, and then by the id's other words.
    pub fn of<'a>(id: &'a str, domains: impl IntoIterator<Item = &'a str>) -> Self {
        let mut words = id.split(|character: char| !character.is_alphanumeric());
        let mut clues = words.next().into_iter().chain(domains).chain(words);
        let family = |clue: &str| {
            let clue = clue.to_lowercase();
            PREFIXES.iter().find(|(_, starts)| starts.split(' ').any(|it| clue.starts_with(it)))
        };
        clues.find_map(family).map_or(Self::General, |(emblem, _)| *emblem)
    }
}

#[cfg(test)]
mod tests {
    use super::Emblem;

    #[test]
    fn the_prefix_decides_before_the_domains_and_the_other_words() {
        assert_eq!(Emblem::of("design-code-critic", ["security"]), Emblem::Design);
        assert_eq!(Emblem::of("rust-reviewer", ["all", "Security"]), Emblem::Security);
        assert_eq!(Emblem::of("rust-reviewer", []), Emblem::Testing);
        assert_eq!(Emblem::of("Johnny 5", []), Emblem::General);
    }
}
