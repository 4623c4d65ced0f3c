//! Fills one batch from staged blocks, within its ceilings, and narrows a failure down to its record.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::feed::{Delivery, Part};
use super::stage::{OpenFile, Stage};
use crate::decode::{Output, Refusal, Run};
use crate::error::{Error, Result};
use crate::options::{OnDamage, Values};
use crate::range::ClaimedBlock;

pub(super) struct Filler<'a, O> {
    open: &'a OpenFile,
    stage: &'a mut Stage,
    output: &'a mut O,
    skip: &'a mut u64,
    growth: &'a mut f64,
    parts: Vec<Part>,
    rows: u64,
    /// The most records to offer at once. It shrinks while a refusal is narrowed down.
    cap: u64,
}

impl<'a, O: Output> Filler<'a, O> {
    /// `skip` counts records to step over first. `growth` is the output's bytes for one of input, as last seen.
    pub(super) fn new(
        open: &'a OpenFile,
        stage: &'a mut Stage,
        output: &'a mut O,
        skip: &'a mut u64,
        growth: &'a mut f64,
    ) -> Self {
        Self { open, stage, output, skip, growth, parts: Vec::new(), rows: 0, cap: u64::MAX }
    }

    fn options(&self) -> &Values {
        &self.open.decoder.options
    }

    /// `None` at an obstacle or at the end.
    pub(super) fn run(&mut self, end: u64, cancelled: &AtomicBool) -> Result<Option<Delivery<O::Batch>>> {
        // Empty blocks add no rows, so their parts need a bound of their own.
        while self.parts.len() < self.options().batch_rows && !(O::ONE_RUN && self.rows > 0) {
            self.stage.fill(self.open, end);
            if cancelled.load(Relaxed) {
                self.stage.reject(Error::cancelled());
            }
            if self.stage.staged.front().is_none_or(|block| block.run.offset >= end) {
                break;
            }
            match self.step(end) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => self.stage.reject(error),
            }
        }
        if self.parts.is_empty() {
            return Ok(None);
        }
        let bytes = self.output.bytes();
        let batch = (self.rows > 0).then(|| self.output.finish()).transpose()?;
        Ok(Some(Delivery::Records { batch, bytes, parts: std::mem::take(&mut self.parts) }))
    }

    /// Offers the output some staged records, and returns whether the batch may take more.
    /// An error concerns the first staged block.
    fn step(&mut self, end: u64) -> Result<bool> {
        if *self.skip > 0 {
            return self.step_over_records().map(|()| true);
        }
        if self.stage.staged[0].run.count == 0 {
            self.consume(self.stage.staged[0].run.clone());
            return Ok(true);
        }
        if let Some(slicer) = self.output.slicer() {
            self.stage.slice(slicer, &self.open.decoder)?;
        }
        let mut runs = self.choose(end);
        let Some(last) = runs.last() else { return Ok(false) };
        if !last.is_last {
            // Only a block at the front can be rejected.
            if runs.len() > 1 && self.options().on_damage == OnDamage::Skip {
                runs.pop();
            } else if runs.len() == 1 {
                self.check_whole_block()?;
            }
        }
        self.stage.pad(self.output.padding())?;
        let (count, input) =
            runs.iter().fold((0, 0), |(count, input), run| (count + run.count, input + run.data.start));
        let before = self.output.bytes();
        match self.output.append(self.stage.buffer(), &mut runs) {
            Ok(()) => {
                let input = runs.iter().map(|run| run.data.start).sum::<usize>() - input;
                *self.growth = 1.03 * (self.output.bytes() - before) as f64 / (input as u64).max(count) as f64;
                runs.into_iter().for_each(|run| self.consume(run));
                Ok(true)
            }
            Err(refusal) => self.narrow(refusal, &runs, count),
        }
    }

    fn narrow(&mut self, refusal: Refusal, runs: &[Run], count: u64) -> Result<bool> {
        match refusal {
            Refusal::Full if self.rows > 0 => return Ok(false),
            Refusal::Failed(error) if error.is_out_of_memory() && self.rows > 0 => return Ok(false),
            Refusal::Full if count == 1 => return Err(Error::internal("a batch refused its first record")),
            Refusal::Failed(error) if count == 1 => return Err(error.in_record(runs[0].first)),
            // Damage discredits its whole block. Any other error spares the records before it.
            Refusal::Failed(error) if runs.len() == 1 && error.is_damage() => return Err(error),
            Refusal::Failed(_) if runs.len() > 1 => self.cap = runs[..runs.len() / 2].iter().map(|run| run.count).sum(),
            _ => self.cap = count / 2,
        }
        Ok(true)
    }

    /// The records to offer: whole blocks if they seem to fit, and none if the batch is full enough.
    fn choose(&self, end: u64) -> Vec<Run> {
        let Values { batch_rows, batch_bytes, .. } = *self.options();
        let mut room = batch_bytes.saturating_sub(self.output.bytes()) as f64;
        let is_half_full = self.rows > 0 && room < batch_bytes as f64 / 2.0;
        let rows_left = batch_rows as u64 - self.rows;
        let mut runs: Vec<Run> = Vec::new();
        let mut taken = 0;
        for run in self.stage.staged.iter().map(|block| &block.run).take_while(|run| run.offset < end && run.count > 0)
        {
            let cost = (run.data.len() as u64).max(run.count) as f64 * *self.growth;
            let by_bytes = if cost <= room { run.count } else { (run.count as f64 * room / cost) as u64 };
            let by_rows = run.count.min(rows_left - taken);
            if by_bytes < by_rows && is_half_full {
                // A group that stays whole keeps all of the kernel's lanes busy.
                return Vec::new();
            }
            if !runs.is_empty() && (O::ONE_RUN || by_bytes < by_rows || self.cap - taken < by_rows) {
                break;
            }
            let count = by_bytes.max((self.rows == 0).into()).min(by_rows).min(self.cap - taken);
            runs.extend((count > 0).then(|| Run { count, is_last: count == run.count, ..run.clone() }));
            if count < run.count {
                break;
            }
            (taken, room) = (taken + count, room - cost);
        }
        runs
    }

    /// With `on_damage=skip`, no record of a block is handed over until all of them are known to be sound.
    fn check_whole_block(&mut self) -> Result<()> {
        if self.options().on_damage == OnDamage::Fail || std::mem::replace(&mut self.stage.staged[0].is_checked, true) {
            return Ok(());
        }
        match self.open.decoder.walker().check_run(self.stage.buffer(), &mut self.stage.staged[0].run.clone()) {
            Err(error) if error.is_damage() => Err(error),
            _ => Ok(()),
        }
    }

    fn step_over_records(&mut self) -> Result<()> {
        let whole = &self.stage.staged[0].run;
        if *self.skip >= whole.count {
            return Err(Error::argument(format!("the checkpoint is at record {} of {}", self.skip, whole.count)));
        }
        let mut passed = Run { count: *self.skip, is_last: false, ..whole.clone() };
        self.open.decoder.walker().skip_run(self.stage.buffer(), &mut passed)?;
        let whole = &mut self.stage.staged[0].run;
        *whole = Run { first: passed.count, count: whole.count - passed.count, is_last: true, ..passed };
        *self.skip = 0;
        Ok(())
    }

    /// Takes a decoded run off the first staged block.
    fn consume(&mut self, run: Run) {
        let block = &mut self.stage.staged[0];
        let claimed = ClaimedBlock { offset: run.offset, end: block.end, records: block.run.first + block.run.count };
        match self.parts.last_mut() {
            Some(part) if part.block.offset == run.offset => part.count += run.count,
            _ => self.parts.push(Part { block: claimed, first: run.first, count: run.count }),
        }
        self.rows += run.count;
        if run.is_last {
            self.stage.staged.pop_front();
        } else {
            block.run = Run { first: run.first + run.count, count: block.run.count - run.count, is_last: true, ..run };
        }
    }
}
