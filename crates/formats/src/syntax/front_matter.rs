//! Finds the front matter of a Markdown file.

use std::ops::Range;

pub enum Split<'a> {
    Absent,
    /// The fence at this offset is never closed.
    Unclosed(usize),
    Found {
        matter: Range<usize>,
        closing: Range<usize>,
        body: &'a str,
    },
}

/// The first fence closes it, since a bare `---` is common in the body. People draw a fence with
/// any number of dashes, and leave spaces after it or empty lines before it.
pub fn split(text: &str) -> Split<'_> {
    let is_fence = |line: &str| line.len() >= 3 && line.bytes().all(|byte| byte == b'-');
    let mut lines = lines(text, 0..text.len()).skip_while(|(_, line)| line.trim().is_empty());
    let Some((opening, _)) = lines.next().filter(|(_, line)| is_fence(line.trim())) else {
        return Split::Absent;
    };
    // YAML's own end marker is also an ellipsis in an example, so it closes only if no fence does.
    let closing = (lines.clone().find(|(_, line)| is_fence(line.trim_end())))
        .or_else(|| lines.find(|(_, line)| line.trim_end() == "..."));
    match closing {
        Some((closing, _)) => {
            let body = text[closing.end..].trim_start_matches('\n').trim_end();
            Split::Found { matter: opening.end..closing.start, closing, body }
        }
        None => Split::Unclosed(opening.start),
    }
}

/// The lines in `range`, each with its place and its line end.
pub fn lines(
    text: &str,
    range: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    text[range.clone()].split_inclusive('\n').scan(range.start, |start, line| {
        *start += line.len();
        Some((*start - line.len()..*start, line))
    })
}
