//! What is kept of a file, to show the problems that are found later and the lines behind a verdict.
//!
//! There is one of these for each agent, so it holds only the lines that can be asked for.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
};

use fleetbook_model::{
    declaration::FileProblem,
    input::{Issue, Step},
};

use crate::{
    document::{Outline, Page, steps_to},
    source::{Fault, Source},
};

/// The keys that a problem between files, or a verdict, can be about.
const KEYS: [&str; 5] = ["id", "name", "extends", "skills", "avatar"];
/// More of those, whose parts count too.
const KEYS_WITH_PARTS: [&str; 4] = ["org", "sla", "authority", "allowedTools"];
const ROOT: u64 = 0;

#[derive(Debug)]
pub struct Landmarks {
    /// The file up to its last mark. A line on which none starts is left empty.
    text: Box<str>,
    marks: Box<[Mark]>,
}

#[derive(Debug)]
struct Mark {
    /// A hash of the steps that lead to the value.
    path: u64,
    /// In the text that is kept. It ends with its first line.
    span: Range<u32>,
}

impl Landmarks {
    pub fn of(Page { source, outline }: &Page) -> Self {
        let mut spans = vec![(ROOT, outline.span.clone())];
        for (step, child) in &outline.children {
            let Step::Key(key) = step else { continue };
            if KEYS_WITH_PARTS.contains(&&**key) {
                gather(below(ROOT, step), child, &mut spans);
            } else if KEYS.contains(&&**key) {
                spans.push((below(ROOT, step), child.span.clone()));
            }
        }
        spans.sort_by_key(|(_, span)| span.start);

        let (mut text, mut marks) = (String::new(), Vec::with_capacity(spans.len()));
        let (mut spans, mut start) = (spans.into_iter().peekable(), 0);
        for line in source.text.split('\n') {
            let (end, count) = (start + line.len(), marks.len());
            let kept = |offset: usize| (text.len() + offset.clamp(start, end) - start) as u32;
            let is_last = end == source.text.len();
            while let Some((path, span)) = spans.next_if(|(_, span)| span.start <= end || is_last) {
                marks.push(Mark { path, span: kept(span.start)..kept(span.end) });
            }
            if marks.len() > count {
                text.push_str(line);
            }
            if spans.peek().is_none() {
                break;
            }
            text.push('\n');
            start = end + 1;
        }
        // A copy, since an allocator need not give back what a string has spare.
        Self { text: text.as_str().into(), marks: marks.into() }
    }

    /// Shows `issue` at its value in the file `path`, or at the nearest one around that.
    pub fn problem(&self, path: &str, issue: &Issue) -> FileProblem {
        let paths = steps_to(issue).scan(ROOT, |path, step| {
            *path = below(*path, &step);
            Some(*path)
        });
        let span = [ROOT].into_iter().chain(paths).map_while(|path| self.span(path)).last();
        let source = Source { path: path.to_owned(), text: self.text.to_string() };
        let fault = Fault { span: span.unwrap_or_default(), message: issue.to_string() };
        source.problem(issue.severity, fault)
    }

    /// The line of the value at a JSON `pointer`, if the file gives it.
    pub fn line_of(&self, pointer: &str) -> Option<usize> {
        let path = pointer.split('/').skip(1).fold(ROOT, |path, name| {
            below(path, &name.parse().map_or_else(|_| Step::Key(name.to_owned()), Step::Index))
        });
        Some(
            self.text.bytes().take(self.span(path)?.start).filter(|byte| *byte == b'\n').count()
                + 1,
        )
    }

    fn span(&self, path: u64) -> Option<Range<usize>> {
        let Mark { span, .. } = self.marks.iter().find(|mark| mark.path == path)?;
        Some(span.start as usize..span.end as usize)
    }
}

fn gather(path: u64, outline: &Outline, spans: &mut Vec<(u64, Range<usize>)>) {
    spans.push((path, outline.span.clone()));
    outline.children.iter().for_each(|(step, child)| gather(below(path, step), child, spans));
}

fn below(path: u64, step: &Step) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((path, step))
}

#[cfg(test)]
mod tests {
    use fleetbook_model::input::Severity;

    use super::*;
    use crate::syntax::toml;

    #[test]
    fn they_show_what_the_whole_file_would_and_keep_no_other_line() {
        let text = "name = 'Été'\ninstructions = '''\nLong.\nProse.'''\nallowedTools = [\n  'a.b', 'c.d',\n  'e.f']\n\n\
            [org]\nreportsTo = 'boss'\n[notes]\nmore = 'Prose.'\n";
        let source = Source { path: "a.toml".to_owned(), text: text.to_owned() };
        let page = Page { outline: toml::parse(&source).unwrap().outline, source };
        let landmarks = Landmarks::of(&page);
        assert!(!landmarks.text.contains("Prose"));
        for keys in
            [&["name"][..], &["allowedTools"], &["org", "reportsTo"], &["org", "x"], &["sla"]]
        {
            let issue = Issue::at(keys, Severity::Warning, "is odd".to_owned());
            assert_eq!(landmarks.problem("a.toml", &issue), page.problem(&issue));
        }
        let pointers = ["/name", "/allowedTools/1", "/allowedTools/2", "/org/reportsTo", "/org/x"];
        assert_eq!(
            pointers.map(|it| landmarks.line_of(it)),
            [Some(1), Some(6), Some(7), Some(10), None]
        );
    }
}
