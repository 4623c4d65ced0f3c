//! Writes `examples/trips.avro`, the made-up file that the examples read.
//!
//! `cargo run --example make_sample examples/trips.avro`

use apache_avro::types::Value;
use apache_avro::{Codec, Schema, Writer};

const SCHEMA: &str = r#"{"type": "record", "name": "Trip", "namespace": "example", "fields": [
    {"name": "id", "type": "long"},
    {"name": "started", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "zone", "type": "string"},
    {"name": "fare", "type": "double"},
    {"name": "tip", "type": ["null", "double"], "default": null}
]}"#;
const ZONES: [&str; 5] = ["Harbour", "Old Town", "Airport", "University", "Zürichberg"];
const TRIPS: i64 = 2_000;
const TRIPS_PER_BLOCK: i64 = 50;

fn trip(id: i64) -> Value {
    let tip = if id % 3 == 0 { None } else { Some((id % 7) as f64 * 0.5) };
    Value::Record(vec![
        ("id".into(), id.into()),
        ("started".into(), Value::TimestampMillis(1_767_225_600_000 + id * 45_000)),
        ("zone".into(), ZONES[id as usize % ZONES.len()].into()),
        ("fare".into(), (5.0 + (id % 40) as f64 * 0.75).into()),
        ("tip".into(), tip.into()),
    ])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: make_sample FILE")?;
    let schema = Schema::parse_str(SCHEMA)?;
    let codec = Codec::Deflate(Default::default());
    let mut writer =
        Writer::builder().schema(&schema).writer(Vec::new()).codec(codec).marker(*b"rangeio's sample").build()?;
    for id in 1..=TRIPS {
        writer.append_value(trip(id))?;
        if id % TRIPS_PER_BLOCK == 0 {
            writer.flush()?;
        }
    }
    Ok(std::fs::write(path, writer.into_inner()?)?)
}
