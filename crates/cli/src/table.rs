//! Columns for people to read.

use comfy_table::{ColumnConstraint, ContentArrangement, Row, Table, presets};

use crate::{output, text};

/// One agent with a thousand capabilities must not widen every row.
const MAX_CELL_CHARACTERS: usize = 60;

/// Lays out one line for each row. A column with nothing in it is left out.
///
/// The first `whole` columns, which people copy from, are never cut. The others are cut to fit
/// a terminal.
pub fn render<const N: usize>(headings: [&str; N], whole: usize, rows: &[[String; N]]) -> String {
    let used: Vec<usize> =
        (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let one_line = |cells: Vec<String>| {
        let mut row = Row::from(cells);
        row.max_height(1);
        row
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_truncation_indicator("…");
    table.set_header(one_line(used.iter().map(|&column| headings[column].to_owned()).collect()));
    for row in rows {
        let cell = |&column: &usize| match text::line(&row[column]) {
            cell if cell.is_empty() => "-".to_owned(),
            cell if column < whole => cell,
            cell => clipped(cell),
        };
        table.add_row(one_line(used.iter().map(cell).collect()));
    }
    for (column, &place) in table.column_iter_mut().zip(&used) {
        column.set_padding((0, 2));
        if place < whole {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    table.trim_fmt() + "\n"
}

/// Prints a table, or the note `empty` if it has no rows.
pub fn print<const N: usize>(
    headings: [&str; N],
    whole: usize,
    rows: impl Iterator<Item = [String; N]>,
    empty: &str,
) -> anyhow::Result<()> {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        output::note(empty);
        return Ok(());
    }
    output::print(&render(headings, whole, &rows))
}

fn clipped(cell: String) -> String {
    match cell.char_indices().nth(MAX_CELL_CHARACTERS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell,
    }
}
