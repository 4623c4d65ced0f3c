//! The flags that say how records are written, and what they come to.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::{Args, ValueEnum};
use rangeio_avro::{Codec, JsonStyle};

use super::format::{Format, named_compression, names_arrow_stream};
use crate::failure::Failure;

#[derive(Args)]
pub(crate) struct OutputFlags {
    /// How records are written [default: by the output's extension, or else json]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Compression of Avro or Parquet: null, snappy, zstd or deflate (gzip); for Avro also bzip2 or xz
    #[arg(long, value_parser = parse_codec)]
    codec: Option<Codec>,
    /// Rows in each row group of Parquet [default: up to 1048576, or 128MiB of values]
    #[arg(long, value_name = "N")]
    row_group_rows: Option<NonZeroUsize>,
    /// How JSON, CSV and tables show bytes
    #[arg(long, value_enum, default_value_t = BytesAs::Base64)]
    bytes: BytesAs,
    /// In CSV, put no ' before text that a spreadsheet would run as a formula
    #[arg(long)]
    exact_text: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BytesAs {
    /// Always as Base64
    Base64,
    /// As text where they are UTF-8, else as Base64
    Text,
}

/// What a command writes unless it is told otherwise.
pub(crate) struct Defaults {
    pub(crate) format: Option<Format>,
    pub(crate) parquet_codec: Codec,
}

pub(crate) struct Settings {
    pub(crate) format: Format,
    /// `None` keeps the codec of Avro files.
    pub(super) codec: Option<Codec>,
    pub(super) row_group_rows: Option<usize>,
    pub(crate) style: JsonStyle,
    pub(super) marks_formulas: bool,
    /// Otherwise Arrow is written in its stream format.
    pub(crate) is_arrow_file: bool,
}

fn parse_codec(word: &str) -> Result<Codec, String> {
    let own = match &*word.to_ascii_lowercase() {
        "gzip" | "gz" => Some(Codec::Deflate),
        "zst" => Some(Codec::Zstandard),
        "bz2" => Some(Codec::Bzip2),
        _ => Codec::named(word),
    };
    own.ok_or_else(|| "expected null, snappy, zstd, deflate, gzip, bzip2 or xz".to_owned())
}

impl OutputFlags {
    /// `file` is the output's name, if it is one file.
    pub(crate) fn settings(&self, file: Option<&Path>, defaults: &Defaults) -> Result<Settings, Failure> {
        let format = Format::choose(self.format, file)?.or(defaults.format);
        let format =
            format.ok_or_else(|| usage("the output's name says no format; give --format, or end a folder in /"))?;
        let has_codec = matches!(format, Format::Avro | Format::Parquet);
        let misplaced = [
            (self.codec.is_some() && !has_codec, "--codec is for Avro and Parquet; pipe other formats to a compressor"),
            (self.row_group_rows.is_some() && format != Format::Parquet, "--row-group-rows is for Parquet"),
            (self.exact_text && format != Format::Csv, "--exact-text is for CSV"),
        ];
        misplaced.iter().find(|(is_misplaced, _)| *is_misplaced).map_or(Ok(()), |(_, why)| Err(usage(why)))?;
        let codec = match (self.codec, file.and_then(named_compression).filter(|_| has_codec)) {
            (None, Some(named)) => match parse_codec(&named) {
                Err(_) if self.format.is_none() => {
                    return Err(usage(&format!(
                        "rangeio does not compress with {named}; leave .{named} out of the name"
                    )));
                }
                parsed => parsed.ok(),
            },
            (asked, _) => asked,
        };
        let codec = codec.or((format == Format::Parquet).then_some(defaults.parquet_codec));
        if format == Format::Parquet && matches!(codec, Some(Codec::Bzip2 | Codec::Xz)) {
            return Err(usage("Parquet's codecs are null, snappy, zstd and gzip"));
        }
        let style = match (format, self.bytes) {
            (Format::AvroJson, _) => JsonStyle::Avro,
            (_, BytesAs::Base64) => JsonStyle::Plain,
            (_, BytesAs::Text) => JsonStyle::TextBytes,
        };
        let (row_group_rows, marks_formulas) = (self.row_group_rows.map(usize::from), !self.exact_text);
        let is_arrow_file = file.is_some_and(|path| !names_arrow_stream(path));
        Ok(Settings { format, codec, row_group_rows, style, marks_formulas, is_arrow_file })
    }
}

fn usage(why: &str) -> Failure {
    Failure::Usage(why.to_owned())
}
