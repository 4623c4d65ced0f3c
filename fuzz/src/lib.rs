//! What the fuzz targets share: the tests' builders, and the check that all outputs agree.

#[path = "../../crates/avro/tests/decoding/model/mod.rs"]
pub mod model;
#[path = "../../crates/avro/tests/support/mod.rs"]
pub mod support;

use rangeio_avro::arrow_array::Array;
use rangeio_avro::{Error, ErrorKind, JsonStyle, Options, Result, Source};

/// Limits that keep one input to milliseconds, so that anything slow is a limit that is missing.
pub fn options(more: &[(&str, &str)]) -> Options {
    const TIGHT: &[(&str, &str)] = &[
        ("threads", "1"),
        ("max_block_bytes", "64KiB"),
        ("max_depth", "200"),
        ("max_schema_depth", "50"),
        ("max_schema_nodes", "2000"),
        ("max_empty_items", "2000"),
        ("max_decimal_digits", "1000"),
        ("max_expansion_bytes", "1MiB"),
        ("max_memory_bytes", "256MiB"),
    ];
    support::options(&[TIGHT, more].concat())
}

/// No input may be reported as a fault of the library's. A panic inside a scan is, too.
pub fn checked<T>(result: Result<T>) -> Result<T> {
    result.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}"))
}

/// Reads every output. Returns the number of records, if the plain check of the data passes.
pub fn read_all(source: &Source) -> Option<usize> {
    let records = checked(records(source));
    let verified = checked(source.verify().and_then(|mut scan| {
        scan.try_for_each(|step| step)?;
        Ok(scan.control().damage().len())
    }));
    if verified.is_ok_and(|damage| damage == 0) {
        records.as_ref().map_err(assert_is_about_output).ok();
    }
    for other in [batches(source), lines(source, JsonStyle::Plain), lines(source, JsonStyle::Avro)].map(checked) {
        match (&records, other) {
            (Ok(records), Ok(rows)) => assert_eq!(*records, rows),
            (Ok(_), Err(error)) => assert_is_about_output(&error),
            (Err(error), Ok(_)) => assert!(is_expansion(error), "only records fail: {error}"),
            (Err(_), Err(_)) => {}
        }
    }
    records.ok()
}

fn is_expansion(error: &Error) -> bool {
    error.to_string().contains("max_expansion_bytes")
}

/// Sound data can still be more than one output holds.
fn assert_is_about_output(error: &Error) {
    let names = |option: &&str| error.to_string().contains(option);
    let is_too_much = ["max_decimal_digits", "max_schema_", "position_columns"].iter().any(names);
    assert!(error.kind() == ErrorKind::Unrepresentable || is_expansion(error) || is_too_much, "{error}");
}

fn records(source: &Source) -> Result<usize> {
    let (mut reader, mut count) = (source.reader()?, 0);
    while let Some(record) = reader.next_record()? {
        checked(record.to_value()).as_ref().map_err(assert_is_about_output).ok();
        count += 1;
    }
    Ok(count)
}

fn batches(source: &Source) -> Result<usize> {
    let (mut reader, mut count) = (source.reader()?, 0);
    while let Some(batch) = reader.next_batch()? {
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
        count += batch.num_rows();
    }
    Ok(count)
}

fn lines(source: &Source, style: JsonStyle) -> Result<usize> {
    let text = source.scan_json(style)?.collect::<Result<Vec<_>>>()?.concat();
    let parsed = serde_json::Deserializer::from_slice(&text).into_iter::<serde::de::IgnoredAny>();
    Ok(parsed.map(Result::unwrap).count())
}
