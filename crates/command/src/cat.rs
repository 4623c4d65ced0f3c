//! `rangeio cat`

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use rangeio_avro::Codec;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, Input};
use crate::output::{self, Defaults, Format, OutputFlags, Parts, Transfer};
use crate::watch::progress_bar;

#[derive(Args)]
pub(crate) struct Cat {
    #[command(flatten)]
    input: Input,
    /// Stop after this many records
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Write to this file or URL, which appears only if the run succeeds
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    writing: OutputFlags,
    #[command(flatten)]
    flags: Flags,
}

const DEFAULTS: Defaults = Defaults { format: Some(Format::Json), parquet_codec: Codec::Snappy };
/// Batches larger than this are no faster.
const SMALL_LIMIT: u64 = 65_536;

impl Cat {
    pub(crate) fn run(mut self) -> Result<Outcome, Failure> {
        if let Some(limit @ ..SMALL_LIMIT) = self.limit {
            self.flags = self.flags.or("batch_rows", limit.max(1)).or("threads", 1);
        }
        let path = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        if path.is_some_and(|path| path.to_string_lossy().ends_with('/') || path.is_dir()) {
            return Err(Failure::Usage("cat writes one file; rangeio convert writes a folder".into()));
        }
        let (source, settings) = (&self.input.source(&self.flags)?, &self.writing.settings(path, &DEFAULTS)?);
        let parts = Parts::single(path, source, self.flags.get("schema"), &self.flags.store_options()?)?;
        let bar = if parts.is_terminal() { ProgressBar::hidden() } else { progress_bar(source)? };
        let transfer = Transfer { source, settings, bar: &bar, threads: self.flags.threads(), limit: self.limit };
        let mut totals = output::write(&transfer, parts)?;
        drop(bar);
        Ok(totals.report())
    }
}
