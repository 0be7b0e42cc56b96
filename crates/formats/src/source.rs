//! A file's text, and problems shown against it.

use std::{fs::File, io::Read, ops::Range, path::Path};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use fleetbook_model::{declaration::FileProblem, input::Severity};

#[derive(Debug)]
pub struct Source {
    /// As it is shown to people, with `/` between its parts.
    pub path: String,
    /// Its lines end in `\n` alone.
    pub text: String,
}

/// A problem at a range of bytes.
#[derive(Debug)]
pub struct Fault {
    pub span: Range<usize>,
    pub message: String,
}

/// A departure from strict syntax that could be read past.
pub struct Slip {
    pub fault: Fault,
    /// Whether reading past it cannot change what an agent may do.
    pub is_harmless: bool,
}

impl Slip {
    pub fn harmless(fault: Fault) -> Self {
        Self { fault, is_harmless: true }
    }

    pub fn doubtful(fault: Fault) -> Self {
        Self { fault, is_harmless: false }
    }
}

impl Fault {
    /// A key that is repeated at the offset `at`.
    pub fn twice(key: &str, at: usize) -> Self {
        Self { span: at..at + key.len() + 1, message: format!("the key `{key}` is given twice") }
    }
}

impl Source {
    pub fn error(&self, fault: Fault) -> FileProblem {
        self.problem(Severity::Error, fault)
    }

    pub fn problem(&self, severity: Severity, Fault { span, message }: Fault) -> FileProblem {
        let text = self.text.as_str();
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |end| start + end);
        let line = text[..line_start].bytes().filter(|byte| *byte == b'\n').count() + 1;
        let end = text.floor_char_boundary(span.end).clamp(start, line_end);

        let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let snippet = Snippet::source(&text[line_start..line_end])
            .line_start(line)
            // A line break in a file's name must not pose as one of the report's own.
            .path(self.path.replace('\n', "\\n"))
            .annotation(AnnotationKind::Primary.span(start - line_start..end - line_start));
        let report = Renderer::plain().render(&[level.primary_title(&message).element(snippet)]);
        let column = text[line_start..start].chars().count() + 1;
        FileProblem { path: self.path.clone(), line, column, severity, message, report }
    }

    /// The offset of a byte column in a line, both counted from 1.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let before: usize =
            self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        before + column.saturating_sub(1)
    }
}

/// An error about a whole file or folder, which has no text to show.
pub fn unreadable(path: &str, message: String) -> FileProblem {
    let source = Source { path: path.to_owned(), text: String::new() };
    source.error(Fault { span: 0..0, message })
}

/// A file's text: UTF-8, or UTF-16 with a byte order mark. On failure, whatever could be made of
/// its start, and the cause.
pub fn text(file: &Path, max_mib: usize) -> Result<String, (Option<String>, String)> {
    let (mut bytes, max_bytes) = (Vec::with_capacity(16 * 1024), max_mib * 1024 * 1024);
    File::open(file)
        .and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| (None, error.kind().to_string()))?;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    };
    match has_errors {
        _ if bytes.len() > max_bytes => {
            Err((Some(text), format!("is larger than the limit of {max_mib} MiB")))
        }
        true => Err((Some(text), "is not UTF-8 text; save it as UTF-8".into())),
        false => Ok(text),
    }
}
