//! Each limit names its option and can be raised, and the defaults admit what people have.

use rangeio_avro::{ErrorKind, Result, Source};
use serde_json::{Value as Json, json};

use crate::outputs::*;
use crate::support::{Container, long, options, sized};

type Read = fn(&Source) -> Result<()>;

const ARROW: Read = |source| batches(source).map(drop);
const JSON: Read = |source| plain(source).map(drop);
const BINARY: Read = |source| binary(source).map(drop);
const VALUES: Read = |source| values(source).map(drop);
const ALL: &[Read] = &[ARROW, JSON, BINARY, VALUES];

/// `outputs` fail with `option` at `low`, and succeed with it at `high`.
#[track_caller]
fn assert_limit(file: &Container, given: &[(&str, &str)], option: &str, [low, high]: [&str; 2], outputs: &[Read]) {
    let source = |value| Source::from_bytes(file.bytes.clone(), &options(&[given, &[(option, value)]].concat()));
    for read in outputs {
        assert_error(source(low).and_then(|source| read(&source)), ErrorKind::Limit, &[&format!("raise {option}")]);
        read(&source(high).unwrap()).unwrap();
    }
}

/// Two of the type below at each level, and `leaf` at the bottom.
fn doubling(levels: usize, leaf: &str) -> Json {
    (1..levels).fold(record("D0", json!([["a", leaf], ["b", leaf]])), |inner, level| {
        record(&format!("D{level}"), json!([["a", inner], ["b", format!("D{}", level - 1)]]))
    })
}

#[test]
fn sizes() {
    let large = Container::new(r#""bytes""#, "deflate").block(1, sized(vec![0; 3 << 20]));
    assert_limit(&large, &[], "max_block_bytes", ["1MiB", "4MiB"], ALL);
    assert_limit(&large, &[], "max_memory_bytes", ["2MiB", "64MiB"], ALL);
    let documented = file(&with("int", json!({"doc": "x".repeat(2000)})), &[long(1)]);
    assert_limit(&documented, &[], "max_header_bytes", ["2000", "3000"], ALL);
}

#[test]
fn depths() {
    let nested = file(&array(map(array("int"))), &[longs(&[1, 1, 0, 0, 0, 0])]);
    assert_limit(&nested, &[], "max_schema_depth", ["2", "3"], ALL);
    assert_limit(&nested, &[], "max_depth", ["2", "3"], ALL);
    let skipped = file(&record("R", json!([["a", array(array("int"))]])), &[longs(&[1, 0, 0])]);
    assert_limit(&skipped, &[("columns", "")], "max_depth", ["2", "3"], ALL);
}

#[test]
fn what_a_schema_unfolds_into() {
    assert_limit(&file(&doubling(8, "int"), &[vec![0; 256]]), &[], "max_schema_nodes", ["300", "600"], &[ARROW]);
    assert_limit(&file(&doubling(8, "null"), &[vec![]]), &[], "max_schema_nodes", ["300", "600"], ALL);
    let endless = file(&doubling(100, "null"), &[vec![]]).source(&[]);
    assert_every_output_fails(&endless, ErrorKind::Limit, &["max_schema_nodes"]);
}

#[test]
fn a_long_namespace_counts_for_each_name_it_is_copied_into() {
    let name = format!("{}.R", "n".repeat(10_000));
    let aliased = with(record(&name, json!([["a", "int"]])), json!({"aliases": vec!["A"; 100]}));
    assert_limit(&file(&aliased, &[long(1)]), &[], "max_schema_nodes", ["1000", "10000"], ALL);
}

#[test]
fn objects_in_a_property_count_as_types() {
    let annotated = with("int", json!({"notes": vec![json!({}); 100]}));
    assert_limit(&file(&annotated, &[long(1)]), &[], "max_schema_nodes", ["100", "200"], ALL);
}

#[test]
fn values_that_take_no_bytes() {
    let nulls = file(&array("null"), &[longs(&[60, 0]), longs(&[40, 0])]);
    assert_limit(&nulls, &[], "max_empty_items", ["99", "100"], ALL);
    assert_limit(&nulls, &[("columns", "")], "max_empty_items", ["99", "100"], ALL);
    assert_limit(&file(&json!("null"), &vec![vec![]; 100]), &[], "max_empty_items", ["99", "100"], ALL);
    for endless in
        [file(&array("null"), &[longs(&[i64::MAX, 0])]), Container::new(r#""null""#, "null").block(1 << 60, [])]
    {
        assert_every_output_fails(&endless.source(&[]), ErrorKind::Limit, &["max_empty_items"]);
    }
}

#[test]
fn an_empty_record_counts_wherever_one_byte_brings_it() {
    // Ten times 31 values.
    let empty = || doubling(4, "null");
    for (schema, data) in [
        (array(empty()), longs(&[1, 0])),
        (map(empty()), longs(&[1, 0, 0])),
        (json!(["int", empty()]), long(1)),
        (record("R", json!([["n", "int"], ["e", empty()]])), long(1)),
    ] {
        assert_limit(&file(&schema, &vec![data; 10]), &[], "max_empty_items", ["309", "310"], ALL);
    }
}

#[test]
fn a_default_obeys_the_limits_on_every_output() {
    let reader = record("R", json!([["added", array(array(array("null"))), {"default": [[[null, null, null]]]}]]));
    let (file, reader) = (file(&record("R", json!([["a", "int"]])), &[long(1)]), reader.to_string());
    assert_limit(&file, &[("schema", &reader)], "max_depth", ["2", "3"], ALL);
    assert_limit(&file, &[("schema", &reader)], "max_empty_items", ["2", "3"], ALL);
}

#[test]
fn decimal_digits() {
    let long_one = file(&decimal("bytes", 1000, 0), &[sized([1; 100])]);
    assert_limit(&long_one, &[], "max_decimal_digits", ["200", "300"], &[ARROW, JSON]);
    let scaled = file(&logical("bytes", "big-decimal"), &[sized([sized([1]), long(-250)].concat())]);
    assert_limit(&scaled, &[], "max_decimal_digits", ["200", "300"], &[ARROW, JSON]);
}

#[test]
fn growth_of_one_record() {
    let file = file(&array(record("R", json!([["a", "int"]]))), &[[long(100), vec![0; 101]].concat()]);
    let reader = array(record("R", json!([["text", "string", {"default": "x".repeat(1000)}]]))).to_string();
    assert_limit(&file, &[("schema", &reader)], "max_expansion_bytes", ["50KB", "200KB"], ALL);
}

#[test]
fn batches_are_cut_by_bytes_but_hold_any_one_record() {
    let lengths = [vec![100; 50], vec![5000], vec![100; 50]].concat();
    let records: Vec<_> = lengths.iter().map(|&length| sized(vec![b'x'; length])).collect();
    let mut read = Vec::new();
    for batch in batches(&file(&json!("string"), &records).source(&[("batch_bytes", "1000")])).unwrap() {
        let texts = arrow_array::cast::as_string_array(batch.column(0));
        assert!(batch.num_rows() == 1 || texts.value_data().len() <= 1000);
        read.extend(texts.offsets().lengths());
    }
    assert_eq!(read, lengths);
}

#[test]
fn ten_thousand_columns_in_a_header_of_megabytes_need_no_option() {
    let fields = (0..10_000).map(|index| json!([format!("c{index}"), ["null", "long"], {"doc": "x".repeat(200)}]));
    let data: Vec<u8> = (0..10_000).flat_map(|index| longs(&[1, index])).collect();
    let file = file(&record("Wide", fields.collect()), &[data]);
    assert!(file.blocks[0].offset > 2 << 20);
    let expected: Json = (0..10_000).map(|index| (format!("c{index}"), index)).collect();
    assert_reads(&file.source(&[]), json!([expected]));
}

#[test]
fn a_value_tree_stays_within_max_memory_bytes() {
    let file = crate::support::Container::new(r#"{"type": "array", "items": "null"}"#, "null");
    let source = file.block(1, longs(&[1_000_000, 0])).source(&[("max_memory_bytes", "16MiB")]);
    assert_error(source.reader().unwrap().values().next().unwrap(), ErrorKind::Limit, &["max_memory_bytes"]);
}

#[test]
fn a_record_needs_no_memory_for_the_items_of_the_one_before() {
    let data = [long(100_000), vec![2; 100_000], long(0)].concat();
    let file = Container::new(&array("long").to_string(), "null").block(1, data.clone()).block(1, data);
    let read = batches(&file.source(&[("max_memory_bytes", "1536KiB"), ("threads", "1")])).unwrap();
    assert_eq!(read.iter().map(|batch| batch.num_rows()).sum::<usize>(), 2);
}

/// A lane that repeated its long list while the others went through their short ones would not finish for hours.
#[test]
fn skipping_lists_of_unequal_lengths_takes_time_in_proportion() {
    const ITEMS: usize = 1_000_000;
    let schema = record("R", json!([["dropped", array(array("string"))], ["kept", "long"]]));
    let many = [long(ITEMS as i64), vec![0; ITEMS + 1]].concat();
    let lists = [[long(1), many.clone(), long(0)].concat(), many.clone(), many, long(0)];
    let add = |file: Container, (kept, list): (i64, Vec<u8>)| file.block(1, [list, long(kept)].concat());
    let file = (0..).zip(lists).fold(Container::new(&schema.to_string(), "null"), add);
    let read = rows(&file.source(&[("columns", "kept"), ("threads", "1")])).unwrap();
    assert_eq!(read, [0, 1, 2, 3].map(|kept| json!({"kept": kept})));
}
