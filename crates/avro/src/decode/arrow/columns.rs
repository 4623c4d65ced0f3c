//! The batch being built: its buffers, how far each is filled, and how large it may get.

use std::cell::Cell;
use std::sync::Arc;

use super::memory::ColumnBuffer;
use super::new_rows::NewRows;
use crate::decode::program::arrow::Program;
use crate::decode::program::arrow::layout::{ScopeId, Slot, SlotKind};
use crate::decode::refusal::{Refusal, too_expansive};
use crate::error::{Error, ErrorKind};
use crate::memory::Budget;
use crate::options::ParsedOptions;

/// What Arrow's 32-bit offsets can address.
pub(super) const MAX_OFFSET: usize = i32::MAX as usize;

#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    /// Rows or bytes from appends that succeeded.
    pub(super) kept: usize,
    /// The same, with the current append.
    pub(super) used: usize,
}

pub(crate) struct Columns {
    pub(super) program: Arc<Program>,
    pub(super) options: Arc<ParsedOptions>,
    /// By slot.
    pub(super) buffers: Vec<ColumnBuffer>,
    /// By slot: the new rows, if they cannot be written in place. Those are spans, and the items of several lanes.
    pub(super) staging: Vec<ColumnBuffer>,
    /// By slot: the current append leaves some rows unwritten, so they are cleared first.
    pub(super) has_holes: Vec<bool>,
    /// By slot: the address of the current append's first row.
    pub(super) row_zeros: Vec<Cell<*mut u8>>,
    pub(super) scopes: Vec<Fill>,
    /// By scope.
    pub(super) new_rows: Vec<NewRows>,
    /// How many lanes the current append has.
    pub(super) lanes: usize,
    /// By conversion: the bytes of values that vary in length.
    pub(super) data: Vec<(ColumnBuffer, Fill)>,
    /// What the position columns add, by the end of the current append.
    pub(super) position_bytes: Fill,
    /// The input's size, if the batch is one record. That may pass `batch_bytes`.
    pub(super) lone_record: Option<usize>,
    /// The memory that the current append has asked for, roughly.
    pub(super) charged: usize,
}

// SAFETY: the pointers lead into the buffers, which move along, and are set anew by each append.
unsafe impl Send for Columns {}

impl Columns {
    pub(super) fn new(program: Arc<Program>, options: Arc<ParsedOptions>, budget: &Budget) -> Self {
        let layout = &program.layout;
        Self {
            buffers: layout.slots.iter().map(|_| ColumnBuffer::new(budget)).collect(),
            staging: layout.slots.iter().map(|_| ColumnBuffer::new(budget)).collect(),
            row_zeros: vec![Cell::new(std::ptr::null_mut()); layout.slots.len()],
            new_rows: vec![NewRows::default(); layout.scopes],
            has_holes: program.has_holes.clone(),
            lanes: 1,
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

    pub(super) fn for_each_fill(&mut self, change: impl FnMut(&mut Fill)) {
        let data = self.data.iter_mut().map(|(_, fill)| fill);
        self.scopes.iter_mut().chain(data).chain([&mut self.position_bytes]).for_each(change);
    }

    /// Accounts for memory before it is taken. `end` is the largest offset that will result.
    pub(super) fn charge(&mut self, bytes: usize, end: usize) -> Result<(), Refusal> {
        self.charged = self.charged.saturating_add(bytes);
        match self.lone_record {
            // Staging makes a row take up to five times its final size. `check_size` is exact.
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

    /// Starts an append of `rows` rows of the batch.
    pub(super) fn begin(&mut self, rows: usize, lanes: usize) -> Result<(), Refusal> {
        let share = (rows as f64 / self.new_rows[0].taken().max(1) as f64).min(1.0) / lanes as f64;
        // A record that is alone may be so for lack of memory, and then a guess must not be what uses that up.
        let share = if self.lone_record.is_some() { 0.0 } else { share };
        self.new_rows.iter_mut().for_each(|new| new.restart((new.taken() as f64 * share) as usize));
        self.lanes = lanes;
        self.take_new_rows(0, 0, rows).map(drop)
    }

    /// The first of `count` consecutive rows that a lane may write.
    ///
    /// # Safety
    /// The layout has the scope.
    #[inline(always)]
    pub(super) unsafe fn take_rows(&mut self, scope: ScopeId, lane: usize, count: usize) -> Result<usize, Refusal> {
        // SAFETY: the caller's promise is the same.
        match unsafe { self.new_rows.get_unchecked_mut(scope as usize) }.take(lane, count) {
            Some(first) => Ok(first),
            None => self.take_new_rows(scope as usize, lane, count),
        }
    }

    fn is_staged(&self, slot: Slot) -> bool {
        slot.kind.is_of_span() || (self.lanes > 1 && slot.scope > 0)
    }

    #[cold]
    fn take_new_rows(&mut self, scope: usize, lane: usize, count: usize) -> Result<usize, Refusal> {
        let (kept, row_memory) = (self.scopes[scope].kept, self.program.scopes[scope].row_memory);
        let needed = self.new_rows[scope].taken().saturating_add(count);
        let uncharged = needed - std::mem::replace(&mut self.new_rows[scope].charged, needed);
        self.charge(uncharged.saturating_mul(row_memory), needed.saturating_add(kept))?;
        let new_rows = &mut self.new_rows[scope];
        let max_spare = if scope == 0 { 0 } else { self.options.batch_bytes / 4 / self.lanes / row_memory.max(1) };
        let was_ready = new_rows.ready();
        let first = new_rows.take_new(lane, count, count + new_rows.spare(lane, count).min(max_spare));
        let ready = new_rows.ready();
        for &id in &self.program.scopes[scope].slots {
            let (id, slot) = (id as usize, self.program.layout.slots[id as usize]);
            let (is_staged, width) = (self.is_staged(slot), slot.kind.width());
            let row_zero = match is_staged {
                true => self.staging[id].reserve(ready * width)?,
                false => self.buffers[id].reserve((kept + ready) * width)?.wrapping_add(kept * width),
            };
            self.row_zeros[id].set(row_zero);
            // One sweep also brings the rows into the cache, faster than the lanes' scattered stores would.
            if self.has_holes[id] || (self.lanes > 1 && !is_staged) {
                // SAFETY: the rows up to `ready` were just reserved.
                unsafe { row_zero.add(was_ready * width).write_bytes(0, (ready - was_ready) * width) };
            }
        }
        Ok(first)
    }

    pub(super) fn count_new_rows(&mut self, scope: usize) -> Result<Fill, Refusal> {
        self.new_rows[scope].finish();
        self.scopes[scope].used = self.scopes[scope].kept + self.new_rows[scope].taken();
        self.charge(0, self.scopes[scope].used).map(|()| self.scopes[scope])
    }

    /// Keeps the rows of the current append, or takes them back.
    pub(super) fn end_append(&mut self, has_succeeded: bool) {
        if has_succeeded {
            return self.for_each_fill(|fill| fill.kept = fill.used);
        }
        self.for_each_fill(|fill| fill.used = fill.kept);
        // Fewer records are offered next, and they may need this memory for something else.
        self.staging.iter_mut().for_each(ColumnBuffer::release);
    }

    /// Counts the new rows, and moves staged values to their places in the batch.
    ///
    /// # Safety
    /// The kernel has written the rows that it took.
    pub(super) unsafe fn gather(&mut self) -> Result<(), Refusal> {
        for scope in 0..self.scopes.len() {
            let Fill { kept, used } = self.count_new_rows(scope)?;
            for &id in &self.program.scopes[scope].slots {
                let (id, slot) = (id as usize, self.program.layout.slots[id as usize]);
                if let (SlotKind::Decoded(width), true) = (slot.kind, self.is_staged(slot)) {
                    let staged = self.row_zeros[id].get();
                    let mut to = self.buffers[id].reserve(used * width)?.wrapping_add(kept * width);
                    for rows in self.new_rows[scope].in_order() {
                        // SAFETY: these rows were written, and all of them together fit what was just reserved.
                        unsafe { to.copy_from_nonoverlapping(staged.add(rows.start * width), rows.len() * width) };
                        to = to.wrapping_add(rows.len() * width);
                    }
                }
            }
        }
        Ok(())
    }
}

pub(super) fn past_offsets() -> Error {
    Error::new(ErrorKind::Unrepresentable, "one record holds more than the 2 GiB that an Arrow column can address")
}
