//! The formats that `cat` writes, and the one that an output's name asks for.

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
    /// Parquet, compressed with Snappy
    Parquet,
}

const OTHER_FORMATS: &[&str] = &[
    "avro", "avsc", "bson", "cbor", "csv", "db", "dta", "duckdb", "geojson", "h5", "hdf", "hdf5", "htm", "html",
    "lance", "md", "msgpack", "npy", "npz", "ods", "orc", "pb", "pdf", "pickle", "pkl", "psv", "rds", "sas7bdat",
    "sav", "sql", "sqlite", "sqlite3", "tab", "tfrecord", "toml", "tsv", "vortex", "xls", "xlsb", "xlsx", "xml",
    "yaml", "yml",
];
const COMPRESSIONS: &[&str] = &[
    "7z", "br", "brotli", "bz", "bz2", "bzip2", "deflate", "gz", "gzip", "lz", "lz4", "lzma", "lzo", "rar", "snappy",
    "sz", "tar", "tbz2", "tgz", "txz", "xz", "z", "zip", "zlib", "zst", "zstd",
];
/// As Spark names them, in `part-0.zstd.parquet`.
const OTHER_PARQUET_CODECS: &[&str] = &["brotli", "gz", "gzip", "lz4", "lz4raw", "lzo", "zst", "zstd"];

impl Format {
    /// `asked` outranks the format that `output` names, but says nothing of a compression.
    pub(crate) fn choose(asked: Option<Self>, output: Option<&Path>) -> Result<Self, Failure> {
        let Some(path) = output else { return Ok(asked.unwrap_or(Self::Json)) };
        let refuse = |why: String| Err(Failure::Usage(format!("cannot write {}: {why}", path.display())));
        let (last, inner) = (extension(path), extension(&path.with_extension("")));
        match (asked, &*last) {
            (Some(Self::Parquet), "snappy") => Ok(Self::Parquet),
            (_, last) if COMPRESSIONS.contains(&last) => refuse(format!(
                "rangeio does not write .{last} files; leave out -o, and pipe the output to a compressor"
            )),
            (Some(asked), _) => Ok(asked),
            (None, "parquet" | "parq" | "pq" | "pqt") if OTHER_PARQUET_CODECS.contains(&&*inner) => {
                refuse(format!("rangeio compresses Parquet with Snappy; leave .{inner} out of the name"))
            }
            (None, "parquet" | "parq" | "pq" | "pqt") => Ok(Self::Parquet),
            (None, "arrow" | "arrows" | "feather" | "ipc") => Ok(Self::Arrow),
            (None, last) if OTHER_FORMATS.contains(&last) => refuse(format!(
                "rangeio does not write .{last} files; end the name in .jsonl, .parquet or .arrow, or give --format"
            )),
            (None, _) => Ok(Self::Json),
        }
    }
}

/// Whether Arrow goes there in the IPC file format. Arrow keeps `.arrows` for its stream format.
pub(crate) fn takes_arrow_file(output: Option<&Path>) -> bool {
    output.is_some_and(|path| extension(path) != "arrows")
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
