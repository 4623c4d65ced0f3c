//! `rangeio cat`

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_ipc::writer::FileWriter;
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use rangeio::{JsonStyle, Source};

use crate::arrow_stream::ArrowStream;
use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, Input};
use crate::format::{Format, takes_arrow_file};
use crate::limits::with_stack_for;
use crate::output::{Output, refuse_an_input};
use crate::parquet::ParquetWriter;
use crate::watch::{Watched, progress_bar, watch};

#[derive(Args)]
pub(crate) struct Cat {
    #[command(flatten)]
    input: Input,
    /// How records are written [default: by the extension of --output, else json]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// How --format json prints bytes
    #[arg(long, value_enum, default_value_t = BytesAs::Base64)]
    bytes: BytesAs,
    /// Stop after this many records
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Write to this file, which appears only if the run succeeds
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BytesAs {
    /// Always as Base64
    Base64,
    /// As text where they are UTF-8, else as Base64
    Text,
}

/// Batches larger than this are no faster.
const SMALL_LIMIT: u64 = 65_536;

impl Cat {
    pub(crate) fn run(mut self) -> Result<Outcome, Failure> {
        if let Some(limit @ ..SMALL_LIMIT) = self.limit {
            self.flags = self.flags.or("batch_rows", limit.max(1)).or("threads", 1);
        }
        let path = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        let source = self.input.source(&self.flags)?;
        path.map_or(Ok(()), |path| refuse_an_input(path, &source, self.flags.get("schema")))?;
        let format = Format::choose(self.format, path)?;
        let mut output = path.map_or_else(Output::standard, Output::file)?;
        if output.is_terminal() && matches!(format, Format::Arrow | Format::Parquet) {
            return Err(Failure::Usage("this format is binary: give -o FILE, or redirect the output".into()));
        }
        let bar = if output.is_terminal() { ProgressBar::hidden() } else { progress_bar(&source)? };
        let (transfer, to) =
            (Transfer { source: &source, bar, left: self.limit.unwrap_or(u64::MAX) }, &mut output.writer);
        let watched = match (format, self.bytes) {
            (Format::Json, BytesAs::Base64) => transfer.lines(JsonStyle::Plain, to),
            (Format::Json, BytesAs::Text) => transfer.lines(JsonStyle::TextBytes, to),
            (Format::AvroJson, _) => transfer.lines(JsonStyle::Avro, to),
            (Format::Arrow | Format::Parquet, _) => {
                let schema = source.arrow_schema()?;
                with_stack_for(schema.fields(), || match format {
                    Format::Parquet => transfer.parquet(ParquetWriter::new(to, &schema)?),
                    _ if takes_arrow_file(path) => transfer.ipc(FileWriter::try_new(to, &schema)?),
                    _ => transfer.ipc(ArrowStream::new(to, &schema)?),
                })
            }
        }?;
        output.finish()?;
        Ok(watched.outcome())
    }
}

struct Transfer<'a> {
    source: &'a Source,
    bar: ProgressBar,
    /// How many records are wanted.
    left: u64,
}

impl Transfer<'_> {
    fn lines(self, style: JsonStyle, output: &mut impl Write) -> Result<Watched, Failure> {
        let mut printed = 0;
        watch(self.source.scan_json(style)?, self.bar, |text, control| {
            if control.records_read() < self.left {
                output.write_all(&text)?;
                printed = control.records_read();
                return Ok(ControlFlow::Continue(()));
            }
            let mut wanted = text.split_inclusive(|&byte| byte == b'\n').take((self.left - printed) as usize);
            wanted.try_for_each(|line| output.write_all(line))?;
            Ok(ControlFlow::Break(()))
        })
    }

    fn batches(mut self, mut write: impl FnMut(&RecordBatch) -> Result<(), Failure>) -> Result<Watched, Failure> {
        watch(self.source.scan()?, self.bar, |batch, _| {
            let rows = self.left.min(batch.num_rows() as u64);
            write(&batch.slice(0, rows as usize))?;
            self.left -= rows;
            Ok(if self.left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    fn parquet(self, mut writer: ParquetWriter<impl Write + Send>) -> Result<Watched, Failure> {
        let watched = self.batches(|batch| writer.write(batch))?;
        writer.close()?;
        Ok(watched)
    }

    fn ipc(self, mut writer: impl RecordBatchWriter) -> Result<Watched, Failure> {
        let watched = self.batches(|batch| Ok(writer.write(batch)?))?;
        writer.close()?;
        Ok(watched)
    }
}
