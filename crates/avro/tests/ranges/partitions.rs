//! The option `partition_columns`.

use rangeio_avro::arrow_schema::DataType;
use rangeio_avro::{ErrorKind, JsonStyle, Source};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::files::save;
use crate::read::refused;
use crate::support::{Container, json_records, long, options, sized};

const IDS: &str = r#"{"type":"record","name":"R","fields":[{"name":"id","type":"long"}]}"#;

/// A file in each folder, whose one record has the folder's index.
fn lake(folders: &[&str]) -> TempDir {
    let lake = tempfile::tempdir().unwrap();
    for (id, folder) in (0..).zip(folders) {
        save(lake.path(), &format!("{folder}/a=b.avro"), &Container::new(IDS, "null").block(1, long(id)).bytes);
    }
    lake
}

fn source(lake: &TempDir, more: &[(&str, &str)]) -> Source {
    Source::new(lake, &options(&[&[("partition_columns", "true")], more].concat())).unwrap()
}

fn rows(source: &Source) -> Value {
    let mut rows = json_records(source, JsonStyle::Plain).unwrap();
    rows.sort_by_key(|row| row["id"].as_i64());
    rows.into()
}

#[test]
fn a_column_is_a_long_or_a_date_only_if_every_value_prints_back_the_same() {
    let cases = [
        (["1", "-20"], DataType::Int64),
        (["1", "__HIVE_DEFAULT_PARTITION__"], DataType::Int64),
        (["2024-02-29", "1969-12-31"], DataType::Date32),
        (["1", "007"], DataType::Utf8),
        (["1", "+2"], DataType::Utf8),
        (["1", "-0"], DataType::Utf8),
        (["1", ""], DataType::Utf8),
        (["1", "9223372036854775808"], DataType::Utf8),
        (["1", "2024-02-29"], DataType::Utf8),
        (["2024-02-29", "2023-02-29"], DataType::Utf8),
        (["2024-02-29", "2024-3-1"], DataType::Utf8),
    ];
    for (values, expected) in cases {
        let lake = lake(&values.map(|value| format!("k={value}")).each_ref().map(String::as_str));
        let source = source(&lake, &[]);
        assert_eq!(source.arrow_schema().unwrap().field(1).data_type(), &expected, "{values:?}");
        let printed = |row: &Value| row["k"].as_str().map_or_else(|| row["k"].to_string(), str::to_owned);
        let read = Vec::from_iter(rows(&source).as_array().unwrap().iter().map(printed));
        assert_eq!(read, values.map(|value| value.replace("__HIVE_DEFAULT_PARTITION__", "null")));
    }
}

#[test]
fn escapes_are_undone_and_a_missing_folder_is_null() {
    let lake = lake(&["a%3Ab=x%2Fy%3D%C3%A9+/plain/n=1", "a%3Ab=100%/n=0/n=2", "a%3Ab=%FF=z"]);
    let expected = json!([
        {"id": 0, "a:b": "x/y=é+", "n": 1}, {"id": 1, "a:b": "100%", "n": 2}, {"id": 2, "a:b": "%FF=z", "n": null}
    ]);
    assert_eq!(rows(&source(&lake, &[])), expected);
    assert_eq!(rows(&source(&lake, &[("partition_columns", "false")]))[0], json!({"id": 0}));
}

#[test]
fn every_output_has_them_and_columns_may_name_them() {
    let lake = lake(&["k=1", "k=2", "k=3"]);
    for threads in ["1", "3"] {
        let source = source(&lake, &[("columns", "k,id"), ("threads", threads)]);
        let firsts = source.scan().unwrap().map(|batch| batch.unwrap().column(0).to_data().buffer::<i64>(0)[0]);
        assert_eq!(firsts.collect::<Vec<_>>(), [1, 2, 3]);
        let records: Vec<Value> = source.reader().unwrap().deserialize().map(Result::unwrap).collect();
        assert_eq!(records[2], json!({"k": 3, "id": 2}));
    }
    assert_eq!(rows(&source(&lake, &[("columns", "k"), ("merge_schemas", "true")]))[1], json!({"k": 2}));
    assert_eq!(rows(&source(&lake, &[("columns", "k"), ("schema", IDS)]))[1], json!({"k": 2}));
    refused(source(&lake, &[("columns", "day")]).arrow_schema(), ErrorKind::SchemaMismatch, "the schema has id, k");
}

#[test]
fn pieces_descriptors_and_checkpoints_keep_the_columns_of_the_whole() {
    let lake = lake(&["k=007/n=1", "k=1"]);
    let (whole, sent) = (source(&lake, &[]), |source: &Source| Source::from_descriptor(&source.descriptor().unwrap()));
    let mut reader = whole.reader().unwrap();
    reader.next_record().unwrap();
    reader.next_record().unwrap();
    let pieces = whole.split(1 << 20).unwrap();
    assert_eq!(rows(&sent(&pieces[1]).unwrap()), json!([{"id": 1, "k": "1", "n": null}]));
    for part in [&pieces[1], &reader.control().checkpoint().unwrap(), &whole.pin_schema().unwrap(), &source(&lake, &[])]
    {
        assert_eq!(sent(part).unwrap().arrow_schema().unwrap(), whole.arrow_schema().unwrap());
    }
}

#[test]
fn a_field_of_the_file_wins_and_a_file_that_lacks_it_takes_its_folders() {
    let lake = lake(&["k=05"]);
    let own = r#"{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"k","type":"int"}]}"#;
    save(lake.path(), "k=1/own.avro", &Container::new(own, "null").block(1, [long(1), long(99)].concat()).bytes);
    assert_eq!(rows(&source(&lake, &[])), json!([{"id": 0, "k": "05"}, {"id": 1, "k": 99}]));
    for chosen in [("merge_schemas", "true"), ("schema", own)] {
        assert_eq!(rows(&source(&lake, &[chosen])), json!([{"id": 0, "k": 5}, {"id": 1, "k": 99}]));
    }
    save(lake.path(), "k=many/a.avro", &Container::new(IDS, "null").block(1, long(2)).bytes);
    let read = json_records(&source(&lake, &[("schema", own)]), JsonStyle::Plain);
    refused(read, ErrorKind::SchemaMismatch, "field k: the file lacks this field, and its folder has \"many\"");
}

#[test]
fn only_the_outermost_record_gains_them() {
    let (lake, list) = (lake(&[]), r#"{"type":"record","name":"N","fields":[{"name":"next","type":["null","N"]}]}"#);
    save(lake.path(), "k=1/a.avro", &Container::new(list, "null").block(1, [long(1), long(0)].concat()).bytes);
    save(lake.path(), "k=2/a.avro", &Container::new(r#""string""#, "null").block(1, sized("bare")).bytes);
    assert_eq!(rows(&source(&lake, &[])), json!([{"next": {"next": null}, "k": 1}, {"value": "bare", "k": 2}]));
}
