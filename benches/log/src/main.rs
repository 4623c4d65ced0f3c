//! One timed run on the log: rangeio, plain `rdkafka` or plain SQLite. `benches/log_sections.py` starts it.

mod kafka;
mod ours;
mod sqlite;

use std::time::Duration;

use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PARTITIONS: u32 = 4;
const DATA_BYTES: usize = 1_000;
/// Readers commit after so many messages.
const COMMIT_EVERY: u64 = 100_000;
/// Peers write this where rangeio draws a new id.
const FIXED_ID: &[u8; 24] = b"AAAAAAAAAAAAAAAAAAAAAA==";

struct Run {
    address: String,
    topic: String,
    /// New for each run.
    subscription: String,
    /// A reader passes these before the clock starts.
    untimed: u64,
    messages: u64,
    /// The Avro file whose records the messages are, or else empty.
    file: String,
}

/// The time taken, and the bytes of data that were written or read in it.
type Timed = (Duration, u64);

fn key(number: u64) -> [u8; 8] {
    number.to_le_bytes()
}

fn data() -> Vec<u8> {
    (0..DATA_BYTES).map(|index| (index * index % 251) as u8).collect()
}

fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

fn main() -> Result<()> {
    let usage = "usage: rangeio-log-bench CASE ADDRESS TOPIC SUBSCRIPTION UNTIMED MESSAGES FILE";
    let arguments: [String; 8] = std::env::args().collect::<Vec<_>>().try_into().map_err(|_| usage)?;
    let [_, case, address, topic, subscription, untimed, messages, file] = arguments;
    let run = Run { address, topic, subscription, untimed: untimed.parse()?, messages: messages.parse()?, file };
    let (time, bytes) = match case.as_str() {
        "create" => return ours::create(&run),
        "empty" => return ours::empty(&run),
        "import" => return ours::import(&run),
        "decode" => ours::decode(&run)?,
        "write" => ours::write(&run)?,
        "read" => ours::read(&run, false)?,
        "deduplicate" => ours::read(&run, true)?,
        "rdkafka-write" => kafka::write(&run)?,
        "rdkafka-read" => kafka::read(&run)?,
        "sqlite-write" => sqlite::write(&run)?,
        "sqlite-read" => sqlite::read(&run)?,
        _ => return Err(usage.into()),
    };
    if run.file.is_empty() && bytes != run.messages * DATA_BYTES as u64 {
        return Err(format!("{case} handled {bytes} bytes for {} messages", run.messages).into());
    }
    println!("{}", json!({"seconds": time.as_secs_f64(), "rows": run.messages, "peak_bytes": peak_bytes()}));
    Ok(())
}
