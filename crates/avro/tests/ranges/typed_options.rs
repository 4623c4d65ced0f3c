//! The typed methods of options, and the scan behind Arrow's own trait.

use std::time::Duration;

use rangeio_avro::ErrorKind::{Damaged, InvalidArgument};
use rangeio_avro::arrow_array::RecordBatchReader;
use rangeio_avro::arrow_schema::ArrowError;
use rangeio_avro::{EmptyMatch, Error, InvalidUtf8, LogicalTypes, OnDamage, Options, Source};

use crate::files::{ids, numbered};
use crate::read::{batch_ids, refused};
use crate::support::{Container, long, options};

fn descriptor(options: &Options) -> String {
    Source::new("/a.avro", options).unwrap().descriptor().unwrap()
}

#[test]
fn typed_methods_set_what_pairs_set() {
    let typed = (Options::new().columns(["a", "b.c"]).threads(3).merge_schemas(true).min_bundle_size(7))
        .on_damage(OnDamage::Skip)
        .empty_match(EmptyMatch::AllowIfWildcard)
        .logical_types(LogicalTypes::Ignore)
        .invalid_utf8(InvalidUtf8::Replace)
        .aws_region("eu-north-1")
        .request_timeout(Duration::from_millis(1500))
        .retries(0);
    let pairs = options(&[
        ("columns", "a,b.c"),
        ("threads", "3"),
        ("merge_schemas", "true"),
        ("min_bundle_size", "7"),
        ("on_damage", "skip"),
        ("empty_match", "allow_if_wildcard"),
        ("logical_types", "ignore"),
        ("invalid_utf8", "replace"),
        ("aws_region", "eu-north-1"),
        ("request_timeout", "1.5"),
        ("retries", "0"),
    ]);
    assert_eq!(descriptor(&typed), descriptor(&pairs));
}

#[test]
fn the_largest_values_mean_no_limit() {
    let widest = Options::new().max_memory_bytes(usize::MAX).batch_rows(usize::MAX).request_timeout(Duration::MAX);
    let source = Source::from_bytes(numbered("null", &[3]).bytes, &widest).unwrap();
    assert_eq!(source.reader().unwrap().values().count(), 3);
}

#[test]
fn a_value_out_of_range_fails_where_the_options_are_used() {
    refused(Source::new("/a.avro", &Options::new().threads(0)), InvalidArgument, "option threads");
    assert_eq!(descriptor(&Options::new().threads(0).threads(2)), descriptor(&options(&[("threads", "2")])));

    let source = numbered("null", &[1]).source(&[]);
    let bad_store = Options::new().aws_secret_access_key("hunter\n2");
    assert!(!format!("{bad_store:?}").contains("hunter"));
    refused(source.with_store_options(&bad_store).validate(), InvalidArgument, "option aws_secret_access_key");
    source
        .with_store_options(&bad_store)
        .with_store_options(&Options::new().aws_secret_access_key("a"))
        .validate()
        .unwrap();
    source.with_store_options(&Options::new().threads(0)).validate().unwrap();
}

#[test]
fn a_comma_in_a_listed_column_is_a_part_of_its_name() {
    let schema = r#"{"type":"record","name":"R","fields":[{"name":"a,b","type":"int"},{"name":"a","type":"int"}]}"#;
    let file = Container::new(schema, "null").block(1, [long(1), long(2)].concat());
    let found = Source::from_bytes(file.bytes, &Options::new().columns(["a,b"])).unwrap().arrow_schema().unwrap();
    assert_eq!(Vec::from_iter(found.fields().iter().map(|field| field.name())), ["a,b"]);
}

#[test]
fn a_batch_reader_gives_the_scans_schema_batches_and_error() {
    let mut file = numbered("null", &[3, 4, 5]);
    *file.bytes.last_mut().unwrap() ^= 1;
    let source = file.source(&[("batch_rows", "2")]);
    let mut reader = source.batch_reader().unwrap();
    assert_eq!(reader.schema(), source.arrow_schema().unwrap());

    let mut batches: Vec<_> = reader.by_ref().collect();
    let Some(Err(ArrowError::ExternalError(cause))) = batches.pop() else { panic!("the damage was not reported") };
    assert_eq!(cause.downcast_ref::<Error>().unwrap().kind(), Damaged);
    let batches: Vec<_> = batches.into_iter().map(Result::unwrap).collect();
    assert!(batches.iter().all(|batch| batch.schema() == reader.schema()));
    assert_eq!(Vec::from_iter(batches.iter().flat_map(batch_ids)), ids(0..7));
    assert_eq!(reader.control().records_read(), 7);
}
