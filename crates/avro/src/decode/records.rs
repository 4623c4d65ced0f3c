//! Outputs that keep records as Avro binary, or only check them.

use std::ops::Range;
use std::sync::Arc;

use super::output::{Output, unprepared};
use super::{Decoder, Refusal, Run, Slicer};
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
    slicer: Slicer,
}

impl RecordOutput {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self {
            decoder: None,
            in_place: None,
            rewritten: Bytes::new(budget),
            ends: Vec::new(),
            bytes: 0,
            slicer: Slicer::new(budget),
        }
    }

    /// The last batch, given the buffer that it was read from.
    #[inline]
    pub(crate) fn data<'a>(&'a self, buffer: &'a [u8]) -> &'a [u8] {
        self.in_place.clone().map_or(&self.rewritten, |range| &buffer[range])
    }

    /// Whether the last batch is the input's own bytes.
    pub(super) fn is_in_place(&self) -> bool {
        self.in_place.is_some()
    }

    /// Where record `index` of the last batch is in [`RecordOutput::data`].
    #[inline]
    pub(crate) fn record(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]
    }

    fn take_sliced(&mut self, decoder: &Decoder, buffer: &[u8], run: &mut Run) -> Result<bool, Refusal> {
        let start = run.data.start;
        let Some((records, ends)) = self.slicer.take(decoder, buffer, run) else { return Ok(false) };
        self.in_place = decoder.plan.verbatim.then_some(start..run.data.start);
        if self.in_place.is_none() {
            if run.count > 1 && records.len() > decoder.options.batch_bytes {
                return Err(Refusal::Full);
            }
            self.rewritten.clear();
            self.rewritten.put(records)?;
        }
        self.ends.clear();
        self.ends.extend(ends);
        Ok(true)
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

    fn slicer(&mut self) -> Option<&mut Slicer> {
        Some(&mut self.slicer)
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let (Some(decoder), [run]) = (self.decoder.clone(), runs) else { return Err(unprepared().into()) };
        let is_done = self.take_sliced(&decoder, buffer, run)?
            || (decoder.plan.verbatim && self.keep_in_place(&decoder, buffer, run)?);
        if !is_done {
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
pub(crate) struct CheckOutput {
    decoder: Option<Arc<Decoder>>,
    slicer: Slicer,
}

impl CheckOutput {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { decoder: None, slicer: Slicer::new(budget) }
    }
}

impl Output for CheckOutput {
    type Batch = ();

    fn prepare(&mut self, decoder: &Arc<Decoder>, _path: &str) -> Result<()> {
        self.decoder = Some(decoder.clone());
        Ok(())
    }

    fn slicer(&mut self) -> Option<&mut Slicer> {
        Some(&mut self.slicer)
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let decoder = self.decoder.as_ref().ok_or_else(unprepared)?;
        for run in runs {
            if self.slicer.take(decoder, buffer, run).is_none() {
                decoder.walker().check_run(buffer, run)?;
            }
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        0
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
