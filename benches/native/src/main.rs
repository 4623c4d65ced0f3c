//! The benchmark's native worker: rangeio through its C API, arrow-avro, and decompression alone.
//!
//! It answers each line of JSON on standard input with one on standard output. `benches/workers.py` says how.

mod digest;
mod floor;
mod messages;
mod ours;
mod peer;
mod writing;

use std::time::Instant;

use serde::Deserialize;
use serde_json::json;

use crate::digest::Digest;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Request {
    reader: String,
    path: String,
    columns: Option<String>,
    threads: usize,
    batch_rows: Option<usize>,
    check: bool,
}

fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

fn main() -> Result<()> {
    let library = ours::Library::open(&std::env::args().nth(1).ok_or("usage: rangeio-bench LIBRARY")?)?;
    let (mut payloads, mut batches) = (floor::Payloads::default(), writing::Input::default());
    let mut messages = messages::Loaded::default();
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let mut digest = request.check.then(Digest::default);
        if request.reader == "floor" {
            payloads.load(&request.path)?;
        } else if request.reader.ends_with("-writer") {
            batches.load(&request)?;
        } else if request.reader.ends_with("-decoder") {
            messages.load(&request.path)?;
        }
        let start = Instant::now();
        let rows = match request.reader.as_str() {
            "rangeio" => library.scan(&request, digest.as_mut())?,
            "rangeio-ranges" => library.open_ranges(&request)?,
            "arrow-avro" => peer::read(&request, digest.as_mut())?,
            "rangeio-writer" => batches.write(Some(&library), &request, digest.as_mut())?,
            "arrow-avro-writer" => batches.write(None, &request, digest.as_mut())?,
            "rangeio-decoder" => library.decode(&messages.0[&request.path], &request, digest.as_mut())?,
            "arrow-avro-decoder" => messages.0[&request.path].by_peer(&request, digest.as_mut())?,
            "floor" => payloads.decompress()?,
            other => return Err(format!("unknown reader {other}").into()),
        };
        let (seconds, digest) = (start.elapsed().as_secs_f64(), digest.map(Digest::finish));
        println!("{}", json!({"seconds": seconds, "rows": rows, "digest": digest, "peak_bytes": peak_bytes()}));
    }
    Ok(())
}
