//! The batch being built: its buffers, how far each is filled, and how large it may get.

use std::sync::Arc;

use super::memory::ColumnBuffer;
use crate::decode::program::arrow::Program;
use crate::decode::program::arrow::layout::{ScopeId, SlotKind, Span};
use crate::decode::refusal::{Refusal, too_expansive};
use crate::decode::unchecked::LengthHint;
use crate::error::{Error, ErrorKind};
use crate::memory::Budget;
use crate::options::ParsedOptions;

/// What Arrow's 32-bit offsets can address.
pub(super) const MAX_OFFSET: usize = i32::MAX as usize;
const MIN_SPARE_ITEMS: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    /// Rows or bytes from appends that succeeded.
    pub(super) kept: usize,
    /// The same, with the current append.
    pub(super) used: usize,
    /// Rows that the kernel may write.
    pub(super) ready: usize,
    /// The same without spare ones: rows that were accounted for.
    charged: usize,
}

pub(super) struct Columns {
    pub(super) program: Arc<Program>,
    pub(super) options: Arc<ParsedOptions>,
    /// By slot.
    pub(super) buffers: Vec<ColumnBuffer>,
    /// By slot: where row 0 is, or would be. Valid for the rows from `kept` to `ready` of its scope.
    pub(super) row_zeros: Vec<*mut u8>,
    /// By slot.
    pub(super) length_hints: Vec<LengthHint>,
    pub(super) scopes: Vec<Fill>,
    /// By conversion: the bytes of values that vary in length.
    pub(super) data: Vec<(ColumnBuffer, Fill)>,
    /// What the position columns add, by the end of the current append.
    pub(super) position_bytes: Fill,
    /// The input's size, if the batch is one record. That may pass `batch_bytes`.
    pub(super) lone_record: Option<usize>,
    /// The memory that the current append has asked for, roughly.
    pub(super) charged: usize,
}

// SAFETY: the pointers lead into `buffers`, which move along, and are set anew by each append.
unsafe impl Send for Columns {}

impl Columns {
    pub(super) fn new(program: Arc<Program>, options: Arc<ParsedOptions>, budget: &Budget) -> Self {
        let layout = &program.layout;
        Self {
            buffers: layout.slots.iter().map(|_| ColumnBuffer::new(budget)).collect(),
            row_zeros: vec![std::ptr::null_mut(); layout.slots.len()],
            length_hints: vec![LengthHint::OneByte; layout.slots.len()],
            scopes: vec![Fill::default(); layout.scopes],
            data: layout.conversions.iter().map(|_| (ColumnBuffer::new(budget), Fill::default())).collect(),
            position_bytes: Fill::default(),
            lone_record: None,
            charged: 0,
            program,
            options,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let rows = self.scopes.iter().zip(&self.program.scopes).map(|(fill, scope)| fill.used * scope.row_bytes);
        rows.chain(self.data.iter().map(|(_, fill)| fill.used)).sum::<usize>() + self.position_bytes.used
    }

    pub(super) fn for_each_fill(&mut self, mut change: impl FnMut(&mut Fill)) {
        let data = self.data.iter_mut().map(|(_, fill)| fill);
        self.scopes.iter_mut().chain(data).chain([&mut self.position_bytes]).for_each(|fill| {
            change(fill);
            (fill.ready, fill.charged) = (fill.used, fill.used);
        });
    }

    /// Accounts for memory before it is taken. `end` is the largest offset that will result.
    pub(super) fn charge(&mut self, bytes: usize, end: usize) -> Result<(), Refusal> {
        self.charged = self.charged.saturating_add(bytes);
        match self.lone_record {
            // Spans make a row take up to five times its final size. `check_size` is exact.
            None if self.charged / 8 > self.options.batch_bytes || end > MAX_OFFSET => Err(Refusal::Full),
            Some(_) if end > MAX_OFFSET => Err(past_offsets().into()),
            Some(input) if self.charged.saturating_sub(input) > self.options.max_expansion_bytes => {
                Err(too_expansive(&self.options).into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_size(&self) -> Result<(), Refusal> {
        if self.lone_record.is_none() && self.bytes() > self.options.batch_bytes { Err(Refusal::Full) } else { Ok(()) }
    }

    /// Lets the kernel write the scope's rows up to `needed`.
    #[cold]
    pub(super) fn make_ready(&mut self, id: ScopeId, needed: usize) -> Result<(), Refusal> {
        let Fill { kept, ready, charged, .. } = self.scopes[id as usize];
        let row_memory = self.program.scopes[id as usize].row_memory;
        self.charge((needed - charged).saturating_mul(row_memory), needed)?;
        self.scopes[id as usize].charged = needed;
        let spare = ((ready - kept) / 2).max(MIN_SPARE_ITEMS).min((self.options.batch_bytes / 4) / row_memory.max(1));
        let rows = if id == 0 { needed } else { (needed + spare).min(MAX_OFFSET) };
        for &slot in &self.program.scopes[id as usize].slots {
            let (slot, kind) = (slot as usize, self.program.layout.slots[slot as usize].kind);
            let (first, width) = (if kind == SlotKind::Spans { kept } else { 0 }, kind.width());
            let start = self.buffers[slot].reserve((rows - first) * width)?;
            self.row_zeros[slot] = start.wrapping_sub(first * width);
            // One sweep also brings the rows into the cache, faster than the lanes' scattered stores would.
            if self.program.has_holes[slot] || (self.program.has_several_lanes() && kind != SlotKind::Spans) {
                // SAFETY: the rows from `first` to `rows` were just reserved, and `first <= ready <= rows`.
                unsafe {
                    let fresh = start.add((ready - first) * width);
                    match kind {
                        SlotKind::Spans => {
                            (0..rows - ready).for_each(|row| fresh.cast::<Span>().add(row).write(Span::ABSENT))
                        }
                        _ => fresh.write_bytes(0, (rows - ready) * width),
                    }
                }
            }
        }
        self.scopes[id as usize].ready = rows;
        Ok(())
    }
}

pub(super) fn past_offsets() -> Error {
    Error::new(ErrorKind::Unrepresentable, "one record holds more than the 2 GiB that an Arrow column can address")
}
