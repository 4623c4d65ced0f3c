//! A table for people, as wide as the terminal.

use std::io::Write;

use comfy_table::{CellAlignment, Table, presets};
use console::{Term, measure_text_width, truncate_str};
use rangeio_avro::internal::{CellKind, Destination};

use super::parts::Parts;
use super::rows::Rows;
use super::totals::Totals;
use crate::failure::Failure;
use crate::words::{counted, printable};

/// Widths are chosen for this many rows at a time.
const PAGE_ROWS: usize = 1000;
/// Rather than make a column narrower than this, the last ones are left out.
const MIN_WIDTH: usize = 12;
/// A space on either side, and a line.
const AROUND_CELL: usize = 3;
/// Where nothing says how wide the table may be.
const MAX_WIDTH: usize = 1000;

pub(super) fn write(input: &dyn Rows, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let measured = Term::stdout().size_checked().filter(|_| parts.is_terminal()).map(|(_, columns)| columns.into());
    let width = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).or(measured);
    let names = Vec::from_iter(input.cell_names()?.iter().map(|name| shortened(name)));
    let mut page = Page { has_text: vec![false; names.len()], names, rows: Vec::new(), width };
    let totals = input.cells(&mut |cells, rows| {
        let mut cells = cells.iter();
        for _ in 0..rows {
            if page.rows.len() == PAGE_ROWS {
                page.print(parts)?;
            }
            page.add(cells.by_ref());
        }
        Ok(if input.is_live() && rows > 0 { page.print(parts).and_then(|()| parts.flush()) } else { Ok(()) }?)
    });
    // The rows before a failure are shown, as in the other formats.
    if totals.as_ref().is_ok_and(|totals| totals.rows == 0) || !page.rows.is_empty() {
        page.print(parts)?;
    }
    let totals = totals?;
    parts.end_file()?;
    Ok(totals)
}

fn shortened(text: &str) -> String {
    // Marks that take no width could make a cell of any length.
    let start = text.char_indices().nth(4 * MAX_WIDTH).map(|(end, _)| format!("{}…", &text[..end]));
    truncate_str(&printable(start.as_deref().unwrap_or(text)), MAX_WIDTH, "…").into_owned()
}

struct Page {
    names: Vec<String>,
    /// By column. The others hold numbers, which are aligned to the right.
    has_text: Vec<bool>,
    rows: Vec<Vec<String>>,
    width: Option<usize>,
}

impl Page {
    fn add<'a>(&mut self, cells: impl Iterator<Item = (&'a [u8], CellKind)>) {
        let row = self.has_text.iter_mut().zip(cells).map(|(has_text, (text, kind))| {
            *has_text |= matches!(kind, CellKind::Text | CellKind::Other);
            if kind == CellKind::Null { "NULL".to_owned() } else { shortened(&String::from_utf8_lossy(text)) }
        });
        self.rows.push(row.collect());
    }

    fn print(&mut self, out: &mut impl Write) -> std::io::Result<()> {
        let (widths, mut table) = (self.widths(), Table::new());
        let cut = |row: &[String]| {
            Vec::from_iter(row.iter().zip(&widths).map(|(text, &width)| truncate_str(text, width, "…").into_owned()))
        };
        table.load_style(presets::UTF8_FULL_CONDENSED).set_header(cut(&self.names));
        table.add_rows(self.rows.drain(..).map(|row| cut(&row)));
        for (column, _) in table.column_iter_mut().zip(&self.has_text).filter(|(_, has_text)| !**has_text) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        writeln!(out, "{table}")?;
        match self.names.len() - widths.len() {
            0 => Ok(()),
            hidden => {
                let note = format!("{} not shown; see --columns", counted(hidden, "more column"));
                writeln!(out, "{}", truncate_str(&note, self.width.unwrap_or(MAX_WIDTH), "…"))
            }
        }
    }

    /// Those of the first columns, as many as fit. The widest give way first, and numbers never do.
    fn widths(&self) -> Vec<usize> {
        let widest = |column: usize| self.rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
        let bounds = self.names.iter().enumerate().map(|(column, name)| {
            let (values, wanted) = (widest(column), widest(column).max(measure_text_width(name)).max(1));
            (if self.has_text[column] { MIN_WIDTH } else { MIN_WIDTH.max(values) }.min(wanted), wanted)
        });
        let room = self.width.unwrap_or(usize::MAX).saturating_sub(1);
        let (mut shown, mut used) = (Vec::new(), 0);
        for (least, wanted) in bounds {
            used += least + AROUND_CELL;
            if used > room {
                let all = room.saturating_sub(AROUND_CELL).max(1);
                shown.extend(shown.is_empty().then_some((all, all)));
                break;
            }
            shown.push((least, wanted));
        }
        let capped = |cap: usize| shown.iter().map(move |&(least, wanted): &(usize, usize)| cap.clamp(least, wanted));
        let fits = |&cap: &usize| capped(cap).map(|width| width + AROUND_CELL).sum::<usize>() <= room;
        capped((1..=MAX_WIDTH).rev().find(fits).unwrap_or(1)).collect()
    }
}
