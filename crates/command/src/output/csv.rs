//! CSV. As in PostgreSQL and DuckDB, a null is nothing, and an empty string is a pair of quotes.

use std::io::Write;

use rangeio_avro::internal::{CellKind, Destination};

use super::parts::Parts;
use super::rows::Rows;
use super::totals::Totals;
use crate::failure::Failure;

/// Spreadsheets for East Asian languages also take the wide forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(super) fn write(input: &dyn Rows, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let names = input.cell_names()?;
    if names.is_empty() {
        return Err(Failure::Failed("CSV cannot hold rows that have no columns".into()));
    }
    let marks_formulas = input.settings().marks_formulas;
    let mut lines = Lines { rules: csv_core::Writer::new(), marks_formulas, marked_cells: 0, line: Vec::new() };
    let header = lines.of(names.iter().map(|name| (name.as_bytes(), CellKind::Text))).to_vec();
    parts.write_all(&header)?;
    let mut has_rows = false;
    let totals = input.cells(&mut |cells, rows| {
        let mut cells = cells.iter();
        for _ in 0..rows {
            let line = lines.of(cells.by_ref().take(names.len()));
            if std::mem::replace(&mut has_rows, true) && parts.lacks_room_for(line.len() as u64) {
                parts.end_file()?;
                parts.write_all(&header)?;
            }
            parts.write_all(line)?;
        }
        Ok(if input.is_live() { parts.flush() } else { Ok(()) }?)
    })?;
    parts.end_file()?;
    Ok(Totals { marked_cells: lines.marked_cells, ..totals })
}

struct Lines {
    rules: csv_core::Writer,
    marks_formulas: bool,
    marked_cells: u64,
    line: Vec<u8>,
}

impl Lines {
    fn of<'a>(&mut self, cells: impl Iterator<Item = (&'a [u8], CellKind)>) -> &[u8] {
        self.line.clear();
        for (text, kind) in cells {
            match kind {
                CellKind::Null | CellKind::Number => self.line.extend_from_slice(text),
                CellKind::Text if self.marks_formulas && is_formula(text) => {
                    self.marked_cells += 1;
                    self.cell(&[b"'", text].concat());
                }
                CellKind::Text | CellKind::Other => self.cell(text),
            }
            self.line.push(b',');
        }
        self.line.pop();
        self.line.push(b'\n');
        &self.line
    }

    fn cell(&mut self, text: &[u8]) {
        // Where a spreadsheet splits at semicolons or tabs, what follows one would start a cell.
        if !(text.is_empty() || self.rules.should_quote(text) || text.contains(&b';') || text.contains(&b'\t')) {
            return self.line.extend_from_slice(text);
        }
        self.line.push(b'"');
        let start = self.line.len();
        self.line.resize(start + 2 * text.len(), 0);
        let (_, _, written) = csv_core::quote(text, &mut self.line[start..], b'"', b'"', true);
        self.line.truncate(start + written);
        self.line.push(b'"');
    }
}

fn is_formula(text: &[u8]) -> bool {
    let Some(first) = text.first().filter(|first| !first.is_ascii_alphanumeric()) else { return false };
    matches!(first, b'\t' | b'\r') || String::from_utf8_lossy(text).trim_start().starts_with(FORMULA_STARTS)
}
