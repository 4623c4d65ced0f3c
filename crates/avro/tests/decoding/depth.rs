//! Deep schemas and data on a thread with as little stack as a JVM or cgo caller may have.
//! Everything is made, read and dropped on that thread, except that a usual thread drops `apache_avro`'s values.

use apache_avro::types::Value;
use rangeio_avro::{ErrorKind, JsonStyle, Result, Source};
use serde::de::IgnoredAny;

use crate::outputs::{assert_error, assert_every_output_fails, binary, longs, values};
use crate::support::{Container, long, options};

const MAX_DEPTH: usize = 4000;
const MAX_SCHEMA_DEPTH: usize = 400;
pub const LINKED_LIST: &str = r#"{"type":"record","name":"L","fields":[{"name":"f","type":["null","L"]}]}"#;

pub fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

fn source(schema: &str, data: &[u8], given: &[(&str, &str)]) -> Source {
    Container::new(schema, "null").block(1, data).source(&[&[("threads", "1")], given].concat())
}

pub fn linked_list(links: usize) -> Vec<u8> {
    [long(1).repeat(links - 1), long(0)].concat()
}

/// `open` with its `#` numbered, `levels` times around an int.
fn nest(levels: usize, open: &str, close: &str) -> String {
    let opened: String = (0..levels).map(|level| open.replace('#', &level.to_string())).collect();
    format!("{opened}\"int\"{}", close.repeat(levels))
}

fn optional_records(levels: usize) -> String {
    nest(levels, r#"{"type":"record","name":"R#","fields":[{"name":"f","type":["null","string","#, "]}]}")
}

fn json(source: &Source) -> Result<String> {
    Ok(String::from_utf8(source.scan_json(JsonStyle::Plain)?.collect::<Result<Vec<_>>>()?.concat()).unwrap())
}

fn depth_of(value: &Value) -> usize {
    let levels = std::iter::successors(Some(value), |value| match value {
        Value::Record(fields) => fields.first().map(|(_, value)| value),
        Value::Union(_, value) => Some(value),
        Value::Array(items) => items.first(),
        Value::Map(entries) => entries.values().next(),
        _ => None,
    });
    levels.filter(|value| matches!(value, Value::Record(_) | Value::Array(_) | Value::Map(_))).count()
}

fn assert_every_output_reads(schema: &str, data: &[u8], levels: usize, given: &[(&str, &str)]) {
    let source = source(schema, data, given);
    assert_eq!(json(&source).unwrap().matches(['{', '[']).count(), levels);
    assert_eq!(binary(&source).unwrap(), data);
    assert_eq!(source.scan().unwrap().map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 1);
    source.arrow_schema().unwrap();
    source.avro_schema().unwrap();
    source.reader().unwrap().deserialize::<IgnoredAny>().next().unwrap().unwrap();
    let values = values(&source).unwrap();
    assert_eq!(depth_of(&values[0]), levels);
    std::thread::spawn(|| drop(values)).join().unwrap();
    let skipped = self::source(schema, data, &[given, &[("columns", "")]].concat());
    assert_eq!(json(&skipped).unwrap(), "{}\n");
    assert_eq!(skipped.reader().unwrap().next_batch().unwrap().unwrap().num_rows(), 1);
}

#[test]
fn a_linked_list_reads_up_to_the_limit() {
    on_small_stack(|| {
        for links in [1000, MAX_DEPTH] {
            assert_every_output_reads(LINKED_LIST, &linked_list(links), links, &[]);
        }
    });
}

#[test]
fn a_tree_of_maps_reads_up_to_the_limit() {
    on_small_stack(|| {
        let schema = r#"{"type":"record","name":"T","fields":[
            {"name":"f","type":["null",{"type":"map","values":["null","T"]}]}]}"#;
        let data = [longs(&[1, 1, 0, 1]).repeat(MAX_DEPTH / 2 - 1), long(1), long(0).repeat(MAX_DEPTH / 2)].concat();
        assert_every_output_reads(schema, &data, MAX_DEPTH, &[]);
    });
}

#[test]
fn deeper_data_is_refused() {
    on_small_stack(|| {
        for given in [&[][..], &[("columns", "")]] {
            for links in [MAX_DEPTH + 1, 1_000_000] {
                assert_every_output_fails(
                    &source(LINKED_LIST, &linked_list(links), given),
                    ErrorKind::Limit,
                    &["max_depth"],
                );
            }
        }
        let endless = r#"{"type":"record","name":"R","fields":[{"name":"f","type":"R"}]}"#;
        assert_every_output_fails(&source(endless, &[0], &[]), ErrorKind::Limit, &["max_depth"]);
    });
}

#[test]
fn a_raised_limit_is_safe_too() {
    on_small_stack(|| {
        let source = source(LINKED_LIST, &linked_list(20_000), &[("max_depth", "20000")]);
        assert_eq!(json(&source).unwrap().matches('{').count(), 20_000);
        assert_eq!(source.reader().unwrap().next_batch().unwrap().unwrap().num_rows(), 1);
    });
}

#[test]
fn nested_schemas_read_up_to_the_limit() {
    on_small_stack(|| {
        for levels in [100, MAX_SCHEMA_DEPTH] {
            let (schema, data) = (optional_records(levels), long(2).repeat(levels + 1));
            let path = vec!["f"; levels].join(".");
            for given in [("merge_schemas", "true"), ("schema", &schema), ("columns", &path)] {
                assert_every_output_reads(&schema, &data, levels, &[given]);
            }
            let arrays = nest(levels, r#"{"type":"array","items":["null","string","#, "]}");
            assert_every_output_reads(
                &arrays,
                &[longs(&[1, 2]).repeat(levels), vec![0; levels + 1]].concat(),
                levels,
                &[],
            );
            let maps = nest(levels, r#"{"type":"map","values":["null","string","#, "]}");
            assert_every_output_reads(
                &maps,
                &[longs(&[1, 0, 2]).repeat(levels), vec![0; levels + 1]].concat(),
                levels,
                &[],
            );
        }
    });
}

#[test]
fn deeper_schemas_are_refused() {
    on_small_stack(|| {
        let deep_property = format!(r#"{{"type":"int","doc":{}}}"#, nest(100_000, "[", "]"));
        for schema in [optional_records(MAX_SCHEMA_DEPTH + 1), nest(100_000, r#"{"type":"#, "}"), deep_property] {
            assert_every_output_fails(&source(&schema, &[0], &[]), ErrorKind::Limit, &["max_schema_depth"]);
            assert_error(
                Source::from_bytes([], &options(&[("schema", &schema)])),
                ErrorKind::Limit,
                &["max_schema_depth"],
            );
        }
    });
}

#[test]
fn a_chain_of_names_nests_deeper_than_its_text() {
    on_small_stack(|| {
        let link = |level: usize| {
            let below = level.checked_sub(1).map_or("int".to_owned(), |below| format!("R{below}"));
            format!(r#"{{"type":"record","name":"R{level}","fields":[{{"name":"f","type":"{below}"}}]}}"#)
        };
        let schema = format!("[{}]", (0..5000).map(link).collect::<Vec<_>>().join(","));
        assert_eq!(json(&source(&schema, &longs(&[999, 1]), &[])).unwrap().matches('{').count(), 1000);
        assert_error(json(&source(&schema, &longs(&[4999, 1]), &[])), ErrorKind::Limit, &["max_depth"]);
        assert_error(source(&schema, &[0], &[]).arrow_schema(), ErrorKind::Limit, &["max_schema_"]);
    });
}

#[test]
fn deep_lists_in_four_lanes_are_read_and_skipped() {
    on_small_stack(|| {
        for levels in [60, MAX_SCHEMA_DEPTH - 2] {
            let lists = nest(levels, r#"{"type":"array","items":"#, "}");
            let schema = format!(r#"{{"type":"record","name":"R","fields":[{{"name":"f","type":{lists}}}]}}"#);
            let data = [long(1).repeat(levels), long(7), long(0).repeat(levels)].concat();
            let file = (0..4).fold(Container::new(&schema, "null"), |file, _| file.block(1, data.clone()));
            for given in [&[][..], &[("columns", "")]] {
                assert_eq!(file.source(given).reader().unwrap().next_batch().unwrap().unwrap().num_rows(), 4);
            }
        }
    });
}
