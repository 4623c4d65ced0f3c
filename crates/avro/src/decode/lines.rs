//! The output that writes a line of JSON per record.

use std::sync::Arc;

use super::json::Position;
use super::output::{Output, unprepared};
use super::walk::InRecord;
use super::{Decoder, JsonStyle, JsonWriter, Refusal, Run, Slicer};
use crate::error::Result;
use crate::memory::{Budget, Bytes};

pub(crate) struct JsonLines {
    style: JsonStyle,
    prepared: Option<(Arc<Decoder>, JsonWriter)>,
    path: String,
    rewritten: Bytes,
    text: Bytes,
    slicer: Slicer,
}

impl JsonLines {
    pub(crate) fn new(style: JsonStyle, budget: &Budget) -> Self {
        Self {
            style,
            prepared: None,
            path: String::new(),
            rewritten: Bytes::new(budget),
            text: Bytes::new(budget),
            slicer: Slicer::new(budget),
        }
    }

    fn write(&mut self, buffer: &[u8], run: &mut Run) -> Result<(), Refusal> {
        let (decoder, writer) = self.prepared.as_mut().ok_or_else(unprepared)?;
        let (offset, first) = (run.offset, run.first);
        let mut line = |record: &[u8], index: u64| {
            let is_first = self.text.is_empty();
            writer.record(record, Position { path: &self.path, offset, index }, &mut self.text)?;
            self.text.put(b"\n")?;
            if !is_first && self.text.len() > decoder.options.batch_bytes { Err(Refusal::Full) } else { Ok(()) }
        };
        if let Some((records, ends)) = self.slicer.take(decoder, buffer, run) {
            let mut start = 0;
            return ends.zip(first..).try_for_each(|(end, index)| {
                line(&records[std::mem::replace(&mut start, end)..end], index).map_err(|error| error.in_record(index))
            });
        }
        decoder.walker().each_record(buffer, run, |walker, input, index| {
            let (before, empty_items) = (*input, walker.empty_items);
            if decoder.plan.verbatim {
                walker.record(input, &mut ())?;
            }
            let record = if decoder.plan.verbatim && !walker.mended {
                input.since(before)
            } else {
                (*input, walker.empty_items) = (before, empty_items);
                self.rewritten.clear();
                walker.record(input, &mut self.rewritten)?;
                &self.rewritten
            };
            line(record, index)
        })
    }
}

impl Output for JsonLines {
    type Batch = Vec<u8>;

    fn prepare(&mut self, decoder: &Arc<Decoder>, path: &str) -> Result<()> {
        path.clone_into(&mut self.path);
        if !self.prepared.as_ref().is_some_and(|(current, _)| Arc::ptr_eq(current, decoder)) {
            self.prepared = Some((decoder.clone(), JsonWriter::new(decoder, self.style)?));
        }
        Ok(())
    }

    fn slicer(&mut self) -> Option<&mut Slicer> {
        Some(&mut self.slicer)
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let start = self.text.len();
        runs.iter_mut().try_for_each(|run| self.write(buffer, run)).inspect_err(|_| self.text.truncate(start))
    }

    fn bytes(&self) -> usize {
        self.text.len()
    }

    fn finish(&mut self) -> Result<Vec<u8>> {
        Ok(self.text.take())
    }
}
