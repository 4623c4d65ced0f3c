//! Outputs that keep records as Avro binary, or only check them.

use std::ops::Range;
use std::sync::Arc;

use super::{Decoder, Output, Refusal, Run, unprepared};
use crate::error::Result;
use crate::memory::{Budget, Bytes};

/// Records of one block, in the reader's schema.
pub(crate) struct RecordOutput {
    decoder: Option<Arc<Decoder>>,
    /// Where the records are in the input, if they are unchanged. Otherwise they are in `rewritten`.
    in_place: Option<Range<usize>>,
    rewritten: Bytes,
    /// Where each record ends.
    ends: Vec<usize>,
    bytes: usize,
}

impl RecordOutput {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { decoder: None, in_place: None, rewritten: Bytes::new(budget), ends: Vec::new(), bytes: 0 }
    }

    /// The last batch, given the buffer that it was read from.
    pub(crate) fn data<'a>(&'a self, buffer: &'a [u8]) -> &'a [u8] {
        self.in_place.clone().map_or(&self.rewritten, |range| &buffer[range])
    }

    /// Where record `index` of the last batch is in [`RecordOutput::data`].
    pub(crate) fn record(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]
    }

    fn keep_in_place(&mut self, decoder: &Decoder, buffer: &[u8], run: &mut Run) -> Result<bool, Refusal> {
        let (mut walker, mut checked) = (decoder.walker(), run.clone());
        self.ends.clear();
        walker.each_record(buffer, &mut checked, |walker, input, _| {
            walker.record(input, &mut ()).map(|()| self.ends.push(run.data.len() - input.0.len()))
        })?;
        if !walker.mended {
            self.in_place = Some(run.data.start..checked.data.start);
            *run = checked;
        }
        Ok(!walker.mended)
    }

    fn rewrite(&mut self, decoder: &Decoder, buffer: &[u8], run: &mut Run) -> Result<(), Refusal> {
        self.in_place = None;
        self.rewritten.clear();
        self.ends.clear();
        let several = run.count > 1;
        decoder.walker().each_record(buffer, run, |walker, input, _| {
            walker.record(input, &mut self.rewritten)?;
            self.ends.push(self.rewritten.len());
            if several && self.rewritten.len() > decoder.options.batch_bytes { Err(Refusal::Full) } else { Ok(()) }
        })
    }
}

impl Output for RecordOutput {
    type Batch = ();

    const ONE_RUN: bool = true;

    fn prepare(&mut self, decoder: &Arc<Decoder>, _path: &str) -> Result<()> {
        self.decoder = Some(decoder.clone());
        Ok(())
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let (Some(decoder), [run]) = (self.decoder.clone(), runs) else { return Err(unprepared().into()) };
        if !(decoder.plan.verbatim && self.keep_in_place(&decoder, buffer, run)?) {
            self.rewrite(&decoder, buffer, run)?;
        }
        self.bytes = self.data(buffer).len();
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn finish(&mut self) -> Result<()> {
        self.bytes = 0;
        Ok(())
    }
}

/// Decodes every record and keeps nothing.
#[derive(Default)]
pub(crate) struct CheckOutput(Option<Arc<Decoder>>);

impl Output for CheckOutput {
    type Batch = ();

    fn prepare(&mut self, decoder: &Arc<Decoder>, _path: &str) -> Result<()> {
        self.0 = Some(decoder.clone());
        Ok(())
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let mut walker = self.0.as_ref().ok_or_else(unprepared)?.walker();
        Ok(runs.iter_mut().try_for_each(|run| walker.check_run(buffer, run))?)
    }

    fn bytes(&self) -> usize {
        0
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
