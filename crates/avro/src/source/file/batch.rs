//! One batch while it is filled: which records fit it, and what to do when the output refuses them.
//!
//! An output takes all the records that it is offered, or none. So after a refusal the next offer is half as large,
//! until the records fit or a single one is to blame.

use super::event::{Decoded, Part};
use crate::decode::{Output, Refusal, Run};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;

/// Keeps the estimate of a run's size on the safe side.
const GROWTH_MARGIN: f64 = 1.03;

pub(super) struct BatchBuilder<'a, O> {
    pub(super) output: &'a mut O,
    /// Bytes of output for one of input, as last seen.
    pub(super) growth: f64,
    /// The output copies blocks, so a block is cut only if it is refused whole.
    pub(super) keeps_blocks_whole: bool,
    options: &'a ParsedOptions,
    parts: Vec<Part>,
    rows: u64,
    /// The most records to offer at once.
    max_offer: u64,
    is_full: bool,
}

impl<'a, O: Output> BatchBuilder<'a, O> {
    pub(super) fn new(output: &'a mut O, options: &'a ParsedOptions, growth: f64) -> Self {
        let (parts, max_offer) = (Vec::new(), u64::MAX);
        Self { output, growth, keeps_blocks_whole: false, options, parts, rows: 0, max_offer, is_full: false }
    }

    pub(super) fn is_full(&self) -> bool {
        // Empty blocks add no rows, so their parts need a bound of their own.
        self.is_full || self.parts.len() >= self.options.batch_rows || (O::ONE_RUN && self.rows > 0)
    }

    /// The records to offer next: those of the first `blocks` that seem to fit. Only the last run may be a part of
    /// its block. If there are none, the batch is full.
    pub(super) fn choose<'b>(&mut self, blocks: impl Iterator<Item = &'b Run>) -> Vec<Run> {
        let mut bytes_left = self.options.batch_bytes.saturating_sub(self.output.bytes()) as f64;
        let is_half_full = self.rows > 0 && bytes_left < self.options.batch_bytes as f64 / 2.0;
        let (mut rows_left, mut offer_left) =
            ((self.options.batch_rows as u64).saturating_sub(self.rows), self.max_offer);
        let mut chosen = Vec::new();
        for block in blocks.take_while(|block| block.count > 0).take(if O::ONE_RUN { 1 } else { usize::MAX }) {
            let bytes = (block.data.len() as u64).max(block.count) as f64 * self.growth;
            let wanted = block.count.min(rows_left);
            let fitting = if bytes <= bytes_left { wanted } else { (block.count as f64 * bytes_left / bytes) as u64 };
            if self.keeps_blocks_whole && fitting < block.count && self.max_offer == u64::MAX {
                chosen.extend((self.rows == 0 && chosen.is_empty()).then(|| block.clone()));
                break;
            }
            if fitting < wanted && is_half_full {
                // The group goes whole into the next batch, where it keeps all of the kernel's lanes busy.
                chosen.clear();
                break;
            }
            // Only the first block is cut for its size, and an empty batch takes a record of any size.
            let count = fitting.max((self.rows == 0).into()).min(wanted).min(offer_left);
            if count == 0 || (!chosen.is_empty() && fitting.min(offer_left) < wanted) {
                break;
            }
            chosen.push(Run { count, is_last: count == block.count, ..block.clone() });
            if count < block.count {
                break;
            }
            (bytes_left, rows_left, offer_left) = (bytes_left - bytes, rows_left - count, offer_left - count);
        }
        self.is_full = chosen.is_empty();
        chosen
    }

    /// Offers `runs` to the output, and returns those that were decoded: all or none.
    /// An error concerns the first run's block.
    pub(super) fn decode(&mut self, buffer: &[u8], mut runs: Vec<Run>) -> Result<Vec<Run>> {
        // Decoding moves each run's start past what it has read.
        let starts = |runs: &[Run]| runs.iter().map(|run| run.data.start).sum::<usize>();
        let (input_before, output_before) = (starts(&runs), self.output.bytes());
        if let Err(refusal) = self.output.append(buffer, &mut runs) {
            return self.heed(refusal, &runs).map(|()| Vec::new());
        }
        let input = ((starts(&runs) - input_before) as u64).max(records_in(&runs));
        self.growth = GROWTH_MARGIN * (self.output.bytes() - output_before) as f64 / input as f64;
        Ok(runs)
    }

    fn heed(&mut self, refusal: Refusal, runs: &[Run]) -> Result<()> {
        let records = records_in(runs);
        match refusal {
            Refusal::Full if self.rows > 0 => self.is_full = true,
            Refusal::Failed(error) if error.is_out_of_memory() && self.rows > 0 => self.is_full = true,
            Refusal::Full if records == 1 => return Err(Error::internal("a batch refused its first record")),
            Refusal::Failed(error) if records == 1 => return Err(error.in_record(runs[0].first)),
            // Damage discredits its whole block. Any other error spares the records before it.
            Refusal::Failed(error) if runs.len() == 1 && error.is_damage() => return Err(error),
            Refusal::Failed(_) if runs.len() > 1 => self.max_offer = records_in(&runs[..runs.len() / 2]),
            _ => self.max_offer = records / 2,
        }
        Ok(())
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Notes where decoded records came from.
    pub(super) fn add(&mut self, part: Part) {
        self.rows += part.count;
        match self.parts.last_mut() {
            Some(last) if last.block.offset == part.block.offset => last.count += part.count,
            _ => self.parts.push(part),
        }
    }

    /// `None` if no block was added.
    pub(super) fn finish(self) -> Result<Option<Decoded<O::Batch>>> {
        if self.parts.is_empty() {
            return Ok(None);
        }
        let bytes = self.output.bytes();
        let batch = (self.rows > 0).then(|| self.output.finish()).transpose()?;
        Ok(Some(Decoded { batch, bytes, parts: self.parts }))
    }
}

fn records_in(runs: &[Run]) -> u64 {
    runs.iter().map(|run| run.count).sum()
}
