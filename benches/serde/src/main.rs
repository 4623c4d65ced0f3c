//! The benchmark's worker for serde: a file into structs, through rangeio or through `serde_avro_fast`.
//!
//! It answers each line of JSON on standard input with one on standard output. `benches/workers.py` says how.

mod peer;
mod shapes;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rangeio_avro::{Options, Reader, Source};
use serde::Deserialize;
use serde_avro_fast::object_container_file_encoding::Reader as PeerReader;
use serde_json::json;

use crate::shapes::{Activity, Change, Chunk, Document, Event, Trip};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Request {
    reader: String,
    path: PathBuf,
    check: bool,
}

struct Tally {
    rows: u64,
    digest: Option<DefaultHasher>,
}

impl Tally {
    fn add(&mut self, record: &impl Hash) {
        self.rows += 1;
        if let Some(digest) = &mut self.digest {
            record.hash(digest);
        }
        black_box(record);
    }
}

fn ours(path: &Path) -> Result<Reader> {
    Ok(Source::new(path.to_str().ok_or("the path is not UTF-8")?, &Options::new())?.reader()?)
}

/// A macro, because no function can be generic over a struct that borrows from each record in turn.
macro_rules! read_as {
    ($shape:ident) => {
        |reader, path, tally| {
            match reader {
                "rangeio" => {
                    for record in ours(path)?.deserialize::<$shape<String>>() {
                        tally.add(&record?);
                    }
                }
                "rangeio-borrowing" => {
                    let mut reader = ours(path)?;
                    while let Some(record) = reader.next_record()? {
                        tally.add(&record.deserialize::<$shape<&str>>()?);
                    }
                }
                "peer-buffered" => {
                    for record in PeerReader::from_reader(peer::buffered(path)?)?.deserialize::<$shape<String>>() {
                        tally.add(&record?);
                    }
                }
                "peer-mapped" => {
                    for record in PeerReader::from_slice(&peer::mapped(path)?)?.deserialize::<$shape<String>>() {
                        tally.add(&record?);
                    }
                }
                "peer-borrowing" => {
                    for record in PeerReader::from_slice(&peer::mapped(path)?)?.deserialize_borrowed::<$shape<&str>>() {
                        tally.add(&record?);
                    }
                }
                other => return Err(format!("unknown reader {other}").into()),
            }
            Ok(())
        }
    };
}

/// A file's name starts with its shape.
fn read(Request { reader, path, .. }: &Request, tally: &mut Tally) -> Result<()> {
    let shape = path.file_name().and_then(|name| name.to_str()?.split('.').next());
    let read: fn(&str, &Path, &mut Tally) -> Result<()> = match shape {
        Some("trips") => read_as!(Trip),
        Some("events") => read_as!(Event),
        Some("text") => read_as!(Document),
        Some("changes") => read_as!(Change),
        Some("activity") => read_as!(Activity),
        Some("vectors") => read_as!(Chunk),
        _ => return Err(format!("there is no struct for {}", path.display()).into()),
    };
    read(reader, path, tally)
}

fn main() -> Result<()> {
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let mut tally = Tally { rows: 0, digest: request.check.then(DefaultHasher::new) };
        let start = Instant::now();
        read(&request, &mut tally)?;
        let (seconds, digest) = (start.elapsed().as_secs_f64(), tally.digest.map(|digest| digest.finish().to_string()));
        println!("{}", json!({"seconds": seconds, "rows": tally.rows, "digest": digest}));
    }
    Ok(())
}
