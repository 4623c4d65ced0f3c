//! The output that writes Arrow columns.
//!
//! `kernel` runs a program into the buffers of `columns`, `convert` finishes strings and decimals, and `assemble`
//! makes the arrays. This file does that for blocks, and `messages` for messages.

mod assemble;
mod columns;
mod convert;
mod kernel;
mod memory;
mod messages;
mod new_rows;
mod reorder;
mod spans;
#[cfg(test)]
mod tests;

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::SchemaRef;

use self::assemble::batch_of;
use self::columns::{Columns, MAX_OFFSET, past_offsets};
use self::convert::Converter;
use self::kernel::{Kernel, stack_levels};
pub(crate) use self::messages::MessageColumns;
use super::input::Input;
use super::output::{Output, unprepared};
use super::program::arrow::layout::Layout;
use super::program::arrow::with_positions;
use super::{Decoder, Refusal, Run};
use crate::error::{Error, Result};
use crate::lanes::LANES;
use crate::memory::Budget;
use crate::options::ParsedOptions;
use crate::processor::{Processor, with_build};
use crate::schema::Schema;
use crate::stack;

/// The Arrow schema of a reader schema, or of no files at all.
pub(crate) fn arrow_schema(reader: Option<&Schema>, options: &ParsedOptions) -> Result<SchemaRef> {
    match reader {
        Some(reader) => Layout::new(reader, options).map(|layout| layout.schema.clone()),
        None => with_positions(Vec::new(), options),
    }
}

pub(crate) struct ArrowOutput {
    budget: Budget,
    prepared: Option<Prepared>,
    path: String,
    /// The runs in the batch, kept only for the position columns.
    runs: Vec<Run>,
    /// Use no instructions that only some processors have.
    pub(crate) portable: bool,
}

struct Prepared {
    decoder: Arc<Decoder>,
    columns: Columns,
    converter: Converter,
    /// Whether the latest records gained from lanes.
    wants_lanes: bool,
}

impl ArrowOutput {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { budget: budget.clone(), prepared: None, path: String::new(), runs: Vec::new(), portable: false }
    }

    fn positions(&mut self, rows: usize) -> [ArrayRef; 3] {
        let runs = std::mem::take(&mut self.runs);
        let offsets = runs.iter().flat_map(|run| repeat_n(run.offset as i64, run.count as usize));
        let indices = runs.iter().flat_map(|run| run.first as i64..(run.first + run.count) as i64);
        [
            Arc::new(StringArray::from_iter_values(repeat_n(&self.path, rows))),
            Arc::new(Int64Array::from_iter_values(offsets)),
            Arc::new(Int64Array::from_iter_values(indices)),
        ]
    }
}

impl Prepared {
    fn decode(
        &mut self,
        buffer: &[u8],
        runs: &mut [Run],
        position_bytes: usize,
        portable: bool,
    ) -> Result<(), Refusal> {
        let Self { decoder, columns, converter, wants_lanes } = self;
        let rows = runs.iter().map(|run| run.count as usize).sum::<usize>();
        let total = columns.scopes[0].kept + rows;
        let input_bytes = runs.iter().map(|run| run.data.len()).sum::<usize>();
        columns.lone_record = (total == 1).then_some(input_bytes);
        columns.charged = 0;
        columns.position_bytes.used = total.saturating_mul(position_bytes);
        columns.charge(rows.saturating_mul(position_bytes), columns.position_bytes.used)?;
        columns.begin(rows, if *wants_lanes && runs.len() >= LANES { LANES } else { 1 })?;
        let mut kernel = Kernel::new(columns, decoder.walker(), runs);
        if kernel.decode(buffer, portable).is_err() {
            return Err(kernel.refusal.unwrap_or_else(|| Error::internal("the kernel refused valid records").into()));
        }
        // Long lists of numbers are decoded by one lane anyway, and several would have to copy them once more.
        *wants_lanes = kernel.packed_bytes < input_bytes / 4 * 3;
        // SAFETY: the kernel succeeded, and `buffer` is still borrowed.
        unsafe {
            columns.gather()?;
            with_build!(portable, Build => {
                Build::run(#[inline(always)] || converter.convert::<Build>(columns, decoder))
            })?;
        }
        columns.check_size()
    }

    /// Spans hold 32-bit lengths. Only a block larger than the default limit can have a longer value.
    fn check_record_sizes(&self, buffer: &[u8], runs: &[Run]) -> Result<()> {
        runs.iter().filter(|run| run.data.len() > MAX_OFFSET).try_for_each(|run| {
            self.decoder.walker().each_record(buffer, &mut run.clone(), |walker, input, _| {
                let Input(before) = *input;
                walker.record(input, &mut ())?;
                if before.len() - input.0.len() > u32::MAX as usize { Err(past_offsets()) } else { Ok(()) }
            })
        })
    }
}

impl Output for ArrowOutput {
    type Batch = RecordBatch;

    fn prepare(&mut self, decoder: &Arc<Decoder>, path: &str) -> Result<()> {
        path.clone_into(&mut self.path);
        if !self.prepared.as_ref().is_some_and(|prepared| Arc::ptr_eq(&prepared.decoder, decoder)) {
            let columns = Columns::new(decoder.program()?, decoder.options.clone(), &self.budget);
            self.prepared = Some(Prepared {
                decoder: decoder.clone(),
                columns,
                converter: Converter::new(&self.budget),
                wants_lanes: true,
            });
        }
        Ok(())
    }

    fn padding(&self) -> usize {
        self.prepared.as_ref().map_or(0, |prepared| prepared.columns.program.padding)
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let prepared = self.prepared.as_mut().ok_or_else(unprepared)?;
        prepared.check_record_sizes(buffer, runs)?;
        let with_positions = prepared.decoder.options.position_columns;
        let position_bytes = if with_positions { self.path.len() + size_of::<i32>() + 2 * size_of::<i64>() } else { 0 };
        let mut offered = runs.to_vec();
        let levels = stack_levels(&prepared.columns.program);
        let outcome = stack::with_room(levels, || prepared.decode(buffer, runs, position_bytes, self.portable));
        prepared.columns.end_append(outcome.is_ok());
        match outcome {
            Ok(()) => {
                self.runs.extend(offered.into_iter().filter(|_| with_positions));
                Ok(())
            }
            Err(refusal) => {
                // The kernel does not know where it was. The walker meets the same fault, and does.
                let mut walker = prepared.decoder.walker();
                Err(refusal.map(|error| {
                    offered.iter_mut().find_map(|run| walker.check_run(buffer, run).err()).unwrap_or(error)
                }))
            }
        }
    }

    fn bytes(&self) -> usize {
        self.prepared.as_ref().map_or(0, |prepared| prepared.columns.bytes())
    }

    fn finish(&mut self) -> Result<RecordBatch> {
        let columns = &mut self.prepared.as_mut().ok_or_else(unprepared)?.columns;
        let (program, rows) = (columns.program.clone(), columns.scopes[0].kept);
        // SAFETY: `append` leaves no work half done.
        let mut arrays = unsafe { columns.take_arrays(None) }?;
        if columns.options.position_columns {
            arrays.extend(self.positions(rows));
        }
        batch_of(program.layout.schema.clone(), arrays, rows, &program.layout)
    }
}
