//! Each way to read a source, reduced to record numbers and gaps.

use std::fmt::Debug;
use std::ops::Range;

use rangeio_avro::arrow_array::RecordBatch;
use rangeio_avro::arrow_array::cast::AsArray;
use rangeio_avro::arrow_array::types::Int64Type;
use rangeio_avro::{Damage, Error, ErrorKind, JsonStyle, Reader, Result, Scan, Source};

use crate::support::parse_lines;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    pub ids: Vec<i64>,
    pub gaps: Vec<Range<u64>>,
}

impl Found {
    fn new(ids: Vec<i64>, damage: Vec<Damage>) -> Self {
        Self { ids, gaps: damage.into_iter().map(|damage| damage.range).collect() }
    }

    pub fn with_gap(ids: Vec<i64>, gap: Range<u64>) -> Self {
        Self { ids, gaps: vec![gap] }
    }
}

pub type Way = fn(&Source) -> Result<Found>;

pub const WAYS: [Way; 4] = [by_records, by_batches, by_scan, by_json];

pub fn by_records(source: &Source) -> Result<Found> {
    let mut reader = source.reader()?;
    Ok(Found::new(take(&mut reader, usize::MAX)?, reader.control().damage()))
}

pub fn by_batches(source: &Source) -> Result<Found> {
    let mut reader = source.reader()?;
    Ok(Found::new(take_batches(&mut reader, usize::MAX)?, reader.control().damage()))
}

pub fn by_scan(source: &Source) -> Result<Found> {
    drain(source.scan()?, |batch| batch_ids(&batch))
}

pub fn by_json(source: &Source) -> Result<Found> {
    drain(source.scan_json(JsonStyle::Plain)?, |text| {
        parse_lines(&text).iter().map(|line| line.get("id").unwrap_or(line).as_i64().unwrap()).collect()
    })
}

fn drain<B>(mut scan: Scan<B>, ids_of: impl Fn(B) -> Vec<i64>) -> Result<Found> {
    let batches: Vec<_> = scan.by_ref().map(|batch| batch.map(&ids_of)).collect::<Result<_>>()?;
    Ok(Found::new(batches.concat(), scan.control().damage()))
}

pub fn all(source: &Source) -> Vec<i64> {
    by_records(source).unwrap().ids
}

/// Reads the pieces between `cuts`, which are in order, and joins what they give.
pub fn tiled(source: &Source, cuts: &[u64], way: Way) -> Result<Found> {
    let edges = [&[0], cuts, &[rangeio_avro::UNBOUNDED]].concat();
    edges.windows(2).try_fold(Found::default(), |mut joined, edge| {
        let piece = way(&source.with_range(edge[0]..edge[1])?)?;
        joined.ids.extend(piece.ids);
        joined.gaps.extend(piece.gaps);
        Ok(joined)
    })
}

pub fn batch_ids(batch: &RecordBatch) -> Vec<i64> {
    batch.column(0).as_primitive::<Int64Type>().values().to_vec()
}

/// The next `most` records, or all that are left.
pub fn take(reader: &mut Reader, most: usize) -> Result<Vec<i64>> {
    let mut next = || Ok(reader.next_record()?.map(|record| leading_long(record.data())));
    std::iter::from_fn(|| next().transpose()).take(most).collect()
}

pub fn take_batches(reader: &mut Reader, most: usize) -> Result<Vec<i64>> {
    let batches = std::iter::from_fn(|| reader.next_batch().transpose()).take(most);
    Ok(batches.collect::<Result<Vec<_>>>()?.iter().flat_map(batch_ids).collect())
}

fn leading_long(data: &[u8]) -> i64 {
    let last = data.iter().position(|&byte| byte < 0x80).unwrap();
    let bits = data[..=last].iter().rev().fold(0, |bits, byte| bits << 7 | i64::from(byte & 0x7f));
    (bits >> 1) ^ -(bits & 1)
}

#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
    error
}

/// Every way to read `source` fails alike.
#[track_caller]
pub fn unreadable(source: &Source, kind: ErrorKind, words: &str) -> Error {
    for way in WAYS {
        refused(way(source), kind, words);
    }
    refused(source.verify().and_then(|scan| scan.collect::<Result<Vec<()>>>()), kind, words)
}
