//! Follows a scan on standard error: a progress bar on a terminal, and all damage.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rangeio_avro::{Scan, ScanControl, Source};

use crate::failure::{Failure, Outcome, tell};

pub(crate) struct Watched {
    pub(crate) records: u64,
    pub(crate) damaged_ranges: usize,
}

impl Watched {
    pub(crate) fn outcome(&self) -> Outcome {
        if self.damaged_ranges == 0 { Outcome::Done } else { Outcome::DamageSkipped }
    }
}

/// Draws nothing unless standard error is a terminal.
pub(crate) fn progress_bar(source: &Source) -> Result<ProgressBar, Failure> {
    let bar = match source.estimated_size()? {
        0 => ProgressBar::no_length(),
        bytes => ProgressBar::new(bytes),
    };
    let style = ProgressStyle::with_template("{wide_bar} {bytes} {bytes_per_sec} {eta} left");
    Ok(bar.with_style(style.map_err(|error| Failure::Failed(error.to_string()))?).with_finish(ProgressFinish::AndClear))
}

/// Passes each batch to `take`, until that has had enough.
pub(crate) fn watch<B>(
    mut scan: Scan<B>,
    bar: &ProgressBar,
    mut take: impl FnMut(B, &ScanControl) -> Result<ControlFlow<()>, Failure>,
) -> Result<Watched, Failure> {
    let (control, mut shown) = (scan.control().clone(), 0);
    let ending = loop {
        match scan.next().map(|batch| take(batch?, &control)) {
            Some(Ok(ControlFlow::Continue(()))) => {
                let before = std::mem::replace(&mut shown, control.bytes_read());
                bar.inc(shown - before);
            }
            ending => break ending.transpose(),
        }
    };
    let damage = control.damage();
    damage.iter().for_each(|lost| bar.suspend(|| tell(lost)));
    ending.map(|_| Watched { records: control.records_read(), damaged_ranges: damage.len() })
}

/// Reads a scan for its totals.
pub(crate) fn drain<B>(scan: Scan<B>, source: &Source) -> Result<Watched, Failure> {
    watch(scan, &progress_bar(source)?, |_, _| Ok(ControlFlow::Continue(())))
}
