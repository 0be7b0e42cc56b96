//! Changes to files, and the diff that git makes them from.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag, DiffOp, udiff::UnifiedHunkHeader};

use super::ProjectPath;

/// Past this many lines that differ, the shortest diff would take too long to find.
const MAX_ALIGNED: usize = 10_000;

/// `None` is no file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: ProjectPath,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// Of one file.
    pub const MAX_BYTES: usize = 1 << 20;
    /// Of the files that one task changes, and all tasks, together.
    pub const MAX_TASK_MIB: usize = 8;
    pub const MAX_MISSION_MIB: usize = 64;

    pub fn size(&self) -> usize {
        [&self.before, &self.after].into_iter().flatten().map(String::len).sum()
    }
}

/// Lines end only at `\n`, as they do for git.
pub fn patch(changes: &[Change]) -> String {
    let mut text = String::new();
    for Change { path, before, after } in changes.iter().filter(|it| it.before != it.after) {
        let _ = writeln!(text, "diff --git a/{path} b/{path}");
        let tab = if path.contains(' ') { "\t" } else { "" };
        let mut name = |side, content: &Option<_>, mode| match content {
            Some(_) => format!("{side}/{path}{tab}"),
            None => {
                text.push_str(mode);
                "/dev/null".to_owned()
            }
        };
        let names = [
            name("a", before, "new file mode 100644\n"),
            name("b", after, "deleted file mode 100644\n"),
        ];
        let [old, new] = [before, after]
            .map(|it| Vec::from_iter(it.iter().flat_map(|it| it.split_inclusive('\n'))));
        if old != new {
            let _ = writeln!(text, "--- {}\n+++ {}", names[0], names[1]);
        }
        for hunk in similar::group_diff_ops(aligned(&old, &new), 3) {
            let _ = writeln!(text, "{}", UnifiedHunkHeader::new(&hunk));
            for line in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                let mark = match line.tag() {
                    ChangeTag::Equal => ' ',
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                };
                let end = if line.value().ends_with('\n') {
                    ""
                } else {
                    "\n\\ No newline at end of file\n"
                };
                let _ = write!(text, "{mark}{}{end}", line.value());
            }
        }
    }
    text
}

fn aligned(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let rests = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = rests.take_while(|(old, new)| old == new).count();
    let [old_len, new_len] = [old, new].map(|lines| lines.len() - start - end);
    if old_len + new_len <= MAX_ALIGNED {
        return similar::capture_diff_slices(Algorithm::Myers, old, new);
    }
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: start },
        DiffOp::Replace { old_index: start, old_len, new_index: start, new_len },
        DiffOp::Equal { old_index: start + old_len, new_index: start + new_len, len: end },
    ]
}
