//! Arrow columns that are filled from messages.
//!
//! The programs of one reader schema have one layout. So each writer's program runs in turn on its own messages, and
//! writes their rows where they belong. Only the items of lists have to be put in order afterwards.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::NullBufferBuilder;
use arrow_schema::{FieldRef, Fields, Schema, SchemaRef};

use super::assemble::batch_of;
use super::columns::Columns;
use super::convert::Converter;
use super::kernel::{Kernel, stack_levels};
use super::reorder::Reorder;
use crate::decode::program::arrow::Program;
use crate::decode::program::arrow::layout::Convert;
use crate::decode::{Decoder, Frames, Refusal, Run};
use crate::error::{Error, Result};
use crate::lanes::LANES;
use crate::memory::Budget;
use crate::processor::{Processor, with_build};
use crate::stack;

/// A batch of any size. The limits on a batch hold for each append.
pub(crate) struct MessageColumns {
    /// Reads the reader schema as itself.
    reader: Arc<Decoder>,
    /// Any column is null for a tombstone.
    pub(crate) schema: SchemaRef,
    columns: Columns,
    converter: Converter,
    reorder: Reorder,
    present: NullBufferBuilder,
    wants_lanes: bool,
}

impl MessageColumns {
    pub(crate) fn new(reader: Arc<Decoder>, budget: &Budget) -> Result<Self> {
        let program = reader.program()?;
        let nullable = |field: &FieldRef| (**field).clone().with_nullable(true);
        Ok(Self {
            schema: Arc::new(Schema::new(Fields::from_iter(program.layout.schema.fields().iter().map(nullable)))),
            columns: Columns::new(program, reader.options.clone(), budget),
            converter: Converter::new(budget),
            reorder: Reorder::default(),
            present: NullBufferBuilder::new(0),
            wants_lanes: true,
            reader,
        })
    }

    /// How many bytes a buffer must have past the last message of this writer.
    pub(crate) fn padding(writer: &Decoder) -> Result<usize> {
        Ok(writer.program()?.padding)
    }

    /// Adds a row for each of `frames`, or none. A refusal does not say which message is to blame, or why.
    pub(crate) fn append(&mut self, buffer: &[u8], frames: &Frames) -> Result<(), Refusal> {
        let programs = frames.shares().map(|share| share.decoder.program()).collect::<Result<Vec<_>>>()?;
        let levels = programs.iter().map(|program| stack_levels(program)).max().unwrap_or(0);
        let outcome = stack::with_room(levels, || self.decode(buffer, frames, &programs));
        self.columns.end_append(outcome.is_ok());
        outcome?;
        let first = self.present.len();
        for &blank in frames.blanks() {
            self.present.append_n_non_nulls(first + blank - self.present.len());
            self.present.append_null();
        }
        self.present.append_n_non_nulls(first + frames.rows() - self.present.len());
        Ok(())
    }

    fn decode(&mut self, buffer: &[u8], frames: &Frames, programs: &[Arc<Program>]) -> Result<(), Refusal> {
        let Self { reader, columns, converter, .. } = self;
        let layout = &columns.program.layout;
        // The conversion of a recursive value follows one writer's plan.
        if programs.len() > 1 && layout.conversions.iter().any(|column| matches!(column.kind, Convert::Json(_))) {
            return Err(Refusal::Full);
        }
        for (id, slot) in layout.slots.iter().enumerate() {
            let has_blanks = slot.scope == 0 && !frames.blanks().is_empty();
            columns.has_holes[id] = has_blanks || programs.iter().any(|program| program.has_holes[id]);
        }
        let is_shuffled = programs.len() > 1 && layout.scopes > 1;
        (columns.lone_record, columns.charged) = ((frames.rows() == 1).then_some(frames.bytes()), 0);
        let has_lanes = is_shuffled || (self.wants_lanes && frames.rows() >= LANES);
        columns.begin(frames.rows(), if has_lanes { LANES } else { 1 })?;
        let (mut runs, mut packed_bytes) = ([(); LANES].map(|()| Run::of_message(0)), 0);
        for (share, program) in frames.shares().zip(programs) {
            let (plan, options) = (&share.decoder.plan, &share.decoder.options);
            assert!(Arc::ptr_eq(&plan.reader, &reader.plan.reader) && Arc::ptr_eq(options, &reader.options));
            let mut kernel = Kernel::new(columns, share.decoder.walker(), &mut runs);
            // SAFETY: the reader schema and the options decide a layout, and `Frames` keeps the rest.
            if unsafe { kernel.decode_share(program, buffer, frames.end(), share) }.is_err() {
                let unexplained = || Error::internal("the kernel refused a valid message").into();
                return Err(kernel.refusal.unwrap_or_else(unexplained));
            }
            packed_bytes += kernel.packed_bytes;
        }
        self.wants_lanes = packed_bytes <= frames.bytes() / 4 * 3;
        let decoder = frames.shares().next().map_or(&*reader, |share| &share.decoder);
        // SAFETY: the kernel succeeded, each blank row was cleared, and `buffer` is still borrowed.
        unsafe {
            if is_shuffled { self.reorder.gather(columns, frames) } else { columns.gather() }?;
            with_build!(false, Build => Build::run(#[inline(always)] || converter.convert::<Build>(columns, decoder)))
        }
    }

    /// Drops what a failed call has left.
    pub(crate) fn clear(&mut self) {
        self.columns.for_each_fill(|fill| (fill.kept, fill.used) = (0, 0));
        self.present.finish();
    }

    pub(crate) fn finish(&mut self) -> Result<RecordBatch> {
        if self.present.is_empty() {
            // Even a column without rows has a first offset.
            self.append(&[], &Frames::default()).map_err(|_| Error::internal("an empty batch was refused"))?;
        }
        let (rows, present) = (self.present.len(), self.present.finish());
        assert!(rows == self.columns.scopes[0].kept);
        // SAFETY: `append` leaves no work half done.
        let arrays = unsafe { self.columns.take_arrays(present.as_ref()) }?;
        batch_of(self.schema.clone(), arrays, rows, &self.columns.program.layout)
    }
}
