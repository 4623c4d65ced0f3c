//! Arrow and Parquet output, read back.

use std::fs::File;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_ipc::reader::{FileReader, StreamReader};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::folder::{Folder, pairs};
use crate::support::{Container, long, sized};

/// A field's type, and the bytes of one value.
type Kind = (&'static str, Vec<u8>);

const FORMATS: [&str; 3] = ["arrow stream", "arrow file", "parquet"];

/// Three blocks of one record, which has a field of each kind.
fn of_kinds(kinds: &[Kind]) -> Container {
    let field =
        |(index, kind): (usize, &Kind)| format!(r#"{{"name":"f{index}","type":{},"field-id":{index}}}"#, kind.0);
    let fields: Vec<String> = kinds.iter().enumerate().map(field).collect();
    let schema = format!(r#"{{"type":"record","name":"R","fields":[{}]}}"#, fields.join(","));
    let record: Vec<u8> = kinds.iter().flat_map(|kind| kind.1.clone()).collect();
    (0..3).fold(Container::new(&schema, "null"), |file, _| file.block(1, &*record))
}

/// The rows of the output of `cat` in `format`, one by one.
fn written(folder: &Folder, arguments: &str, format: &str) -> Vec<RecordBatch> {
    let to_file = |format| {
        folder.run(&format!("cat {arguments} --format {format} -o out")).ok();
        File::open(folder.path("out")).unwrap()
    };
    let batches: Result<Vec<_>, _> = match format {
        "arrow file" => FileReader::try_new(to_file("arrow"), None).unwrap().collect(),
        "parquet" => ParquetRecordBatchReaderBuilder::try_new(to_file(format)).unwrap().build().unwrap().collect(),
        _ => {
            let stream = folder.run(&format!("cat {arguments} --format arrow")).ok().0.stdout;
            StreamReader::try_new(&stream[..], None).unwrap().collect()
        }
    };
    batches.unwrap().iter().flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1))).collect()
}

#[test]
fn every_format_has_the_rows_up_to_the_limit() {
    let folder = Folder::of(&pairs("null", 3)).with("none.avro", pairs("null", 0).bytes);
    for format in FORMATS {
        for (arguments, rows) in
            [("a.avro", 6), ("a.avro --limit 5 --batch-rows 4", 5), ("a.avro --limit 0", 0), ("none.avro", 0)]
        {
            let written = written(&folder, arguments, format);
            let ids: Vec<i64> = written.iter().map(|row| row["id"].as_primitive::<Int64Type>().value(0)).collect();
            assert_eq!(ids, (0..rows).collect::<Vec<_>>(), "{format}: {arguments}");
        }
    }
}

#[test]
fn every_format_keeps_each_kind_of_value_across_batches_and_files() {
    let file = of_kinds(&[
        (r#""null""#, vec![]),
        (r#""boolean""#, vec![1]),
        (r#""double""#, 1.5f64.to_le_bytes().into()),
        (r#"["null","string"]"#, long(0)),
        (r#"["null","int","string"]"#, [long(2), sized("é")].concat()),
        (r#"{"type":"enum","name":"E","symbols":["A","B"]}"#, long(0)),
        (r#"{"type":"array","items":"E"}"#, vec![4, 0, 2, 0]),
        (r#"{"type":"array","items":"null"}"#, vec![4, 0]),
        (r#"{"type":"map","values":["null","long"]}"#, [long(1), sized("k"), vec![2, 8, 0]].concat()),
        (r#"{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}"#, vec![7; 16]),
        (r#"{"type":"int","logicalType":"date"}"#, long(20_000)),
        (r#"{"type":"int","logicalType":"time-millis"}"#, long(1000)),
        (r#"{"type":"long","logicalType":"timestamp-nanos"}"#, long(-1)),
        (r#"{"type":"bytes","logicalType":"decimal","precision":1}"#, sized([0xff])),
        (r#"{"type":"bytes","logicalType":"decimal","precision":76,"scale":10}"#, sized([0x81; 30])),
        (r#"["null","R"]"#, long(0)),
    ]);
    let expected = file.source(&[]).scan().unwrap().next().unwrap().unwrap().slice(0, 1);
    // The same schema in other words makes a second decoder, with dictionaries of its own.
    let mut second = file.bytes.clone();
    let at = second.windows(26).position(|text| text == br#""type":"record","name":"R""#).unwrap();
    second[at..at + 26].copy_from_slice(br#""name":"R","type":"record""#);
    let folder = Folder::of(&file).with("b.avro", second);
    for format in FORMATS {
        let rows = written(&folder, "a.avro b.avro --batch-rows 2", format);
        assert_eq!(rows.len(), 6);
        rows.iter().for_each(|row| assert_eq!(row.columns(), expected.columns(), "{format}"));
    }
}

#[test]
fn parquet_gets_stand_ins_for_the_types_it_lacks() {
    let duration = [1u32, 2, 3].map(u32::to_le_bytes).concat();
    let folder = Folder::of(&of_kinds(&[
        (r#"{"type":"fixed","name":"D","size":12,"logicalType":"duration"}"#, duration.clone()),
        (r#"{"type":"record","name":"Empty","fields":[]}"#, vec![]),
        (r#"["null","Empty"]"#, long(0)),
        (r#"{"type":"fixed","name":"Nothing","size":0}"#, vec![]),
        (r#"{"type":"map","values":{"type":"array","items":"D"}}"#, [&[2, 0, 2], &duration[..], &[0, 0]].concat()),
    ]));
    let row = written(&folder, "a.avro --limit 2 --batch-rows 3", "parquet").pop().unwrap();
    let nested = row["f4"].as_map().value(0).column(1).as_list::<i32>().value(0);
    for parts in [row["f0"].as_struct(), nested.as_struct()] {
        assert_eq!(["months", "days"].map(|name| parts[name].as_primitive::<Int32Type>().value(0)), [1, 2]);
        assert_eq!(parts["milliseconds"].as_primitive::<Int64Type>().value(0), 3);
    }
    assert!(row["f1"].as_boolean().value(0) && row["f2"].is_null(0));
    assert_eq!(row["f3"].as_binary::<i32>().value(0), b"");
    assert_eq!(row.schema().field(3).metadata()["PARQUET:field_id"], "3");
}

#[test]
fn parquet_makes_an_enum_optional_under_a_record_that_can_be_null() {
    let outer = r#"["null",{"type":"record","name":"Outer","fields":[{"name":"inner","type":
        {"type":"record","name":"Inner","fields":[{"name":"e","type":"E"}]}}]}]"#;
    let folder = Folder::of(&of_kinds(&[(r#"{"type":"enum","name":"E","symbols":["A"]}"#, long(0)), (outer, long(0))]));
    let row = written(&folder, "a.avro", "parquet").pop().unwrap();
    assert!(row["f1"].is_null(0) && row["f1"].as_struct()["inner"].as_struct().fields()[0].is_nullable());
    assert!(!row.schema().field(0).is_nullable());
}

#[test]
fn rows_without_columns_fit_arrow_and_not_parquet() {
    let folder = Folder::of(&of_kinds(&[]));
    assert_eq!(written(&folder, "a.avro", "arrow file").len(), 3);
    folder.run("cat a.avro --format parquet").ends(1, "no columns");
}
