//! The formats that are written, and the one that an output's name asks for.

use std::path::Path;

use clap::ValueEnum;

use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    /// A record per line, as plain JSON
    Json,
    /// A record per line, in Avro's JSON encoding
    AvroJson,
    /// An Arrow IPC stream, or an IPC file with --output unless that ends in .arrows
    Arrow,
    /// Parquet
    Parquet,
    /// An Avro container file
    Avro,
    /// CSV with a header, and dotted names for the fields of records
    Csv,
    /// A table that fits the terminal
    Table,
}

const OTHER_FORMATS: &[&str] = &[
    "avsc", "bson", "cbor", "db", "dta", "duckdb", "geojson", "h5", "hdf", "hdf5", "htm", "html", "lance", "md",
    "msgpack", "npy", "npz", "ods", "orc", "pb", "pdf", "pickle", "pkl", "psv", "rds", "sas7bdat", "sav", "sql",
    "sqlite", "sqlite3", "tab", "tfrecord", "toml", "tsv", "vortex", "xls", "xlsb", "xlsx", "xml", "yaml", "yml",
];
const COMPRESSIONS: &[&str] = &[
    "7z",
    "br",
    "brotli",
    "bz",
    "bz2",
    "bzip2",
    "deflate",
    "gz",
    "gzip",
    "lz",
    "lz4",
    "lz4raw",
    "lzma",
    "lzo",
    "rar",
    "snappy",
    "sz",
    "tar",
    "tbz2",
    "tgz",
    "txz",
    "xz",
    "z",
    "zip",
    "zlib",
    "zst",
    "zstandard",
    "zstd",
];

impl Format {
    /// `asked` outranks the format that `output` names, but says nothing of a compression. `None` if neither says.
    pub(super) fn choose(asked: Option<Self>, output: Option<&Path>) -> Result<Option<Self>, Failure> {
        let Some(path) = output else { return Ok(asked) };
        let refuse = |why: String| Err(Failure::Usage(format!("cannot write {}: {why}", path.display())));
        Ok(Some(match (asked, &*extension(path)) {
            (Some(Self::Parquet), "snappy") => Self::Parquet,
            (_, last) if COMPRESSIONS.contains(&last) => {
                return refuse(format!(
                    "rangeio does not write .{last} files; leave out -o, and pipe the output to a compressor"
                ));
            }
            (Some(asked), _) => asked,
            (None, "parquet" | "parq" | "pq" | "pqt") => Self::Parquet,
            (None, "arrow" | "arrows" | "feather" | "ipc") => Self::Arrow,
            (None, "avro") => Self::Avro,
            (None, "csv") => Self::Csv,
            (None, "json" | "jsonl" | "ndjson") => Self::Json,
            (None, last) if OTHER_FORMATS.contains(&last) => {
                return refuse(format!(
                    "rangeio does not write .{last} files; end the name in .jsonl, .csv, .parquet, .arrow or .avro, \
                     or give --format"
                ));
            }
            (None, _) => return Ok(None),
        }))
    }

    /// That of the files in a folder.
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Json | Self::AvroJson => "json",
            Self::Arrow => "arrow",
            Self::Parquet => "parquet",
            Self::Avro => "avro",
            Self::Csv => "csv",
            Self::Table => "txt",
        }
    }

    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Arrow | Self::Parquet | Self::Avro)
    }
}

/// The compression that a name promises, as in Spark's `part-0.zstd.parquet`.
pub(super) fn named_compression(output: &Path) -> Option<String> {
    [extension(output), extension(&output.with_extension(""))].into_iter().find(|word| COMPRESSIONS.contains(&&**word))
}

/// Arrow keeps this extension for its stream format.
pub(super) fn names_arrow_stream(output: &Path) -> bool {
    extension(output) == "arrows"
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
