//! The rich text of the editor, as text.
//!
//! Converters to Markdown escape `_`, `[` and `\`, which damages variables, JSON and patterns.
//! The editor writes few tags, so these are written from a tokenizer, and nothing is escaped.

use html5gum::{Token, Tokenizer};

/// What the editor's texts begin with.
const BLOCKS: [&str; 13] =
    ["p", "div", "span", "ol", "ul", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"];
/// Keeps the output linear in the input.
const MAX_INDENTS: usize = 8;

pub fn markdown(text: &str) -> String {
    Writer { has_marks: true, ..Writer::default() }.write(text)
}

pub fn plain(text: &str) -> String {
    Writer::default().write(text)
}

#[derive(Default)]
struct Writer {
    out: String,
    has_marks: bool,
    /// The line breaks to write before any more text.
    breaks: usize,
    /// The open lists, each with its next number if it has numbers.
    lists: Vec<Option<usize>>,
    /// Whether a block's marker was the last thing written, so that its text joins that line.
    is_at_marker: bool,
    is_in_code: bool,
    /// The open link's address, and where its text starts.
    link: Option<(String, usize)>,
}

impl Writer {
    fn write(mut self, text: &str) -> String {
        let first = text.trim_start().strip_prefix('<').and_then(|it| it.split(['>', ' ']).next());
        if !first.is_some_and(|tag| BLOCKS.contains(&tag)) {
            return text.to_owned();
        }
        let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        for Ok(token) in Tokenizer::new(text) {
            match token {
                Token::StartTag(tag) => {
                    let get = |key: &[u8]| tag.attributes.get(key).map(|it| string(it));
                    self.open(&string(&tag.name), get(b"href").or_else(|| get(b"start")));
                }
                Token::EndTag(tag) => self.close(&string(&tag.name)),
                Token::String(text) => self.text(&string(&text).replace('\u{a0}', " ")),
                _ => {}
            }
        }
        self.out.trim().to_owned()
    }

    fn open(&mut self, tag: &str, attribute: Option<String>) {
        match tag {
            "br" => self.breaks += 1,
            "ol" | "ul" => {
                self.part();
                let first = attribute.and_then(|it| it.parse().ok()).unwrap_or(1);
                self.lists.push((tag == "ol").then_some(first));
            }
            "li" => {
                // The marker hangs to the left of its item's text.
                let number = self.lists.pop().flatten();
                self.breaks = self.breaks.max(1);
                self.marker(&number.map_or("- ".into(), |number| format!("{number}. ")));
                self.lists.push(number.map(|number| number.saturating_add(1)));
            }
            "a" => {
                self.push("");
                self.link = attribute.map(|address| (address, self.out.len()));
            }
            "span" | "u" | "mark" => {}
            _ if BLOCKS.contains(&tag) || tag == "hr" => {
                self.part();
                self.is_in_code |= tag == "pre";
                match tag.as_bytes() {
                    b"hr" => self.mark("---"),
                    b"pre" => self.marker("```\n"),
                    b"blockquote" => self.marker("> "),
                    [b'h', level] => self.marker(&("#".repeat((level - b'0').into()) + " ")),
                    _ => {}
                }
            }
            _ => self.inline(tag, "<"),
        }
    }

    fn close(&mut self, tag: &str) {
        match tag {
            "a" => {
                let link = self.link.take().filter(|(it, at)| self.out.get(*at..) != Some(it));
                if let Some((address, _)) = link {
                    self.mark(&format!(" ({address})"));
                }
            }
            "span" | "u" | "mark" | "li" | "br" | "hr" => {}
            _ if BLOCKS.contains(&tag) => {
                match tag {
                    "ol" | "ul" => drop(self.lists.pop()),
                    "pre" => {
                        self.is_in_code = false;
                        self.mark("\n```");
                    }
                    _ => {}
                }
                self.is_at_marker = false;
                self.part();
            }
            _ => self.inline(tag, "</"),
        }
    }

    fn inline(&mut self, tag: &str, bracket: &str) {
        match tag {
            "code" if self.is_in_code => {}
            "code" => self.mark("`"),
            "strong" | "b" => self.mark("**"),
            "em" | "i" => self.mark("*"),
            "s" | "del" => self.mark("~~"),
            // Prompts set their parts off with tags of their own.
            _ => self.push(&format!("{bracket}{tag}>")),
        }
    }

    fn text(&mut self, text: &str) {
        let is_between_blocks = self.breaks > 0 && text.trim().is_empty();
        if !is_between_blocks {
            self.push(text);
        }
    }

    /// Ends a paragraph.
    fn part(&mut self) {
        if !self.is_at_marker {
            let gap = if self.has_marks && self.lists.is_empty() { 2 } else { 1 };
            self.breaks = self.breaks.max(gap);
        }
    }

    fn marker(&mut self, marker: &str) {
        self.mark(marker);
        self.is_at_marker = self.has_marks;
    }

    fn mark(&mut self, mark: &str) {
        if self.has_marks {
            self.push(mark);
        }
    }

    fn push(&mut self, text: &str) {
        if self.breaks > 0 {
            self.out.truncate(self.out.trim_end_matches(' ').len());
            self.out.push_str(&"\n".repeat(std::mem::take(&mut self.breaks)));
            self.out.push_str(&"   ".repeat(self.lists.len().min(MAX_INDENTS)));
        }
        self.out.push_str(text);
        self.is_at_marker = false;
    }
}
