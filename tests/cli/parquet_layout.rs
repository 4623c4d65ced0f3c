//! What other readers depend on in a Parquet file: stored widths, annotations and row groups.

use std::fs::File;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{LogicalType, TimeUnit};

use crate::folder::Folder;
use crate::support::{Container, long, sized};

fn record(fields: &str) -> Container {
    Container::new(&format!(r#"{{"type":"record","name":"R","fields":[{fields}]}}"#), "snappy")
}

fn as_parquet(file: &Container) -> ParquetRecordBatchReaderBuilder<File> {
    let folder = Folder::of(file);
    folder.run("cat a.avro -o o.parquet").ok();
    ParquetRecordBatchReaderBuilder::try_new(File::open(folder.path("o.parquet")).unwrap()).unwrap()
}

#[test]
fn wide_decimals_take_24_or_32_bytes_at_any_depth() {
    for (precision, width, bytes) in [(38, 16, 15), (39, 24, 16), (57, 24, 23), (58, 32, 24), (76, 32, 31)] {
        let decimal = format!(r#"{{"type":"bytes","logicalType":"decimal","precision":{precision},"scale":2}}"#);
        let nested = format!(r#"{{"type":"array","items":["null",{decimal}]}}"#);
        let row = [sized(vec![0x81; bytes]), long(2), long(0), long(1), sized(vec![0x7f; bytes]), long(0)].concat();
        let file = record(&format!(r#"{{"name":"a","type":{decimal}}},{{"name":"b","type":{nested}}}"#)).block(1, row);
        let parquet = as_parquet(&file);
        for column in parquet.parquet_schema().columns() {
            assert_eq!((column.type_precision(), column.type_length()), (precision, width));
        }
        let read: RecordBatch = parquet.build().unwrap().next().unwrap().unwrap();
        assert_eq!(read.columns(), file.source(&[]).scan().unwrap().next().unwrap().unwrap().columns());
    }
}

#[test]
fn annotations_follow_the_type_and_never_an_attribute() {
    let parquet = as_parquet(&record(
        r#"{"name":"a","type":{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}},
           {"name":"b","type":{"type":"array","items":["null","int","U"]}},
           {"name":"c","type":["null","R"]},
           {"name":"d","type":{"type":"fixed","name":"F","size":16},"ARROW:extension:name":"arrow.uuid"},
           {"name":"e","type":{"type":"int","logicalType":"time-millis"},"adjusted_to_utc":false}"#,
    ));
    let types: Vec<_> = parquet.parquet_schema().columns().iter().map(|it| it.logical_type_ref().cloned()).collect();
    let (uuid, time) = (Some(LogicalType::Uuid), Some(LogicalType::time(false, TimeUnit::MILLIS)));
    assert_eq!(types, [uuid.clone(), None, uuid, Some(LogicalType::Json), None, time]);
}

#[test]
fn row_groups_are_cut_by_their_data_however_well_it_compresses() {
    let row = [long(1), sized("k"), sized("x".repeat(100_000)), long(0)].concat();
    let mut file = record(r#"{"name":"m","type":{"type":"map","values":"string"}}"#).block(10, row.repeat(10));
    let block = file.bytes[file.blocks[0].offset as usize..].to_vec();
    file.bytes.extend(block.repeat(139));
    let rows: Vec<i64> = as_parquet(&file).metadata().row_groups().iter().map(|group| group.num_rows()).collect();
    assert!(matches!(rows[..], [first @ 1290..=1342, second] if first + second == 1400), "{rows:?}");
}

#[test]
fn many_columns_do_not_make_many_row_groups() {
    let fields: Vec<_> = (0..3000).map(|index| format!(r#"{{"name":"c{index}","type":"long"}}"#)).collect();
    let file = (0..3).fold(record(&fields.join(",")), |file, _| file.block(100, long(1).repeat(300_000)));
    assert_eq!(as_parquet(&file).metadata().num_row_groups(), 1);
}

#[test]
fn a_column_with_a_nan_has_no_bounds() {
    let rows = [1.0, 1.0, f64::NAN, 2.0].map(f64::to_le_bytes).concat();
    let parquet = as_parquet(&record(r#"{"name":"a","type":"double"},{"name":"b","type":"double"}"#).block(2, rows));
    let columns = parquet.metadata().row_group(0).columns();
    assert_eq!(Vec::from_iter(columns.iter().map(|column| column.statistics().is_some())), [false, true]);
}
