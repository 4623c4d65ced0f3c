//! The writer: what was read comes back, from each form that records can be given in.

use std::io::{self, Write};

use apache_avro::types::Value;
use rangeio_avro::{Codec, ErrorKind, JsonStyle, Options, Result, Source, Writer, WriterOptions};
use serde_json::json;

use crate::model::expected::lift;
use crate::model::generate;
use crate::outputs::{assert_error, batches, binary, file, record, rows};
use crate::random::{blocks, each_seed, written_oddly};
use crate::support::{CODECS, Container, json_records, long, sized};

pub fn written(options: &WriterOptions, write: impl FnOnce(&mut Writer<'_>) -> Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, options)?;
    write(&mut writer)?;
    let totals = writer.finish()?;
    assert_eq!(totals.bytes, bytes.len() as u64);
    assert_eq!(totals.records, sizes(&bytes).iter().sum::<u64>());
    Ok(bytes)
}

pub fn source(bytes: &[u8]) -> Source {
    Source::from_bytes(bytes.to_vec(), &Options::new()).unwrap()
}

fn sizes(bytes: &[u8]) -> Vec<u64> {
    source(bytes).blocks().unwrap().map(|block| block.unwrap().records).collect()
}

fn through_arrow(source: &Source, options: &WriterOptions) -> Result<Vec<u8>> {
    written(options, |writer| {
        // Slices start in the middle of every buffer.
        batches(source)?.iter().try_for_each(|batch| {
            let half = batch.num_rows() / 2;
            writer.write_batch(&batch.slice(0, half))?;
            writer.write_batch(&batch.slice(half, batch.num_rows() - half))
        })
    })
}

#[test]
fn random_schemas_come_back_from_arrow_as_the_same_values() {
    each_seed(600, |dice| {
        let schema = generate::schema(dice);
        let blocks = blocks(&schema, dice);
        let options = WriterOptions::new().schema(&schema.text()).with("codec", dice.pick(&CODECS)).unwrap();
        let options = options.block_bytes(dice.pick(&[1, 300, 65536])).threads(dice.pick(&[1, 3]));
        let bytes = through_arrow(&source(&written_oddly(&schema, &blocks, dice)), &options).unwrap();
        let read: Vec<Value> = apache_avro::Reader::new(&bytes[..]).unwrap().map(|value| value.unwrap()).collect();
        let expected = Vec::from_iter(blocks.iter().flatten().map(|record| lift(&schema, &schema.root, record)));
        assert_eq!(read, expected, "{}", schema.text());
    });
}

#[test]
fn a_derived_schema_reads_as_the_same_rows() {
    let compared = std::cell::Cell::new(0);
    each_seed(300, |dice| {
        let schema = generate::schema(dice);
        let original = source(&written_oddly(&schema, &blocks(&schema, dice), dice));
        let arrow = format!("{:?}", original.arrow_schema().unwrap());
        match through_arrow(&original, &WriterOptions::new()) {
            // The child for a named branch has a dot in its name.
            Err(error) => assert!(error.to_string().contains("cannot be a field's name"), "{error}"),
            Ok(_) if arrow.contains("arrow.json") => {}
            Ok(bytes) => {
                assert_eq!(rows(&source(&bytes)).unwrap(), rows(&original).unwrap());
                compared.update(|count| count + 1);
            }
        }
    });
    assert!(compared.get() > 100, "{compared:?}");
}

#[test]
fn a_union_inside_a_recursive_record_keeps_its_branch() {
    let pair = |name: &str| record(name, json!([["left", "int"]]));
    let twins = json!(["null", pair("Add"), pair("Mul"), "string", "bytes"]);
    let odd = json!(["double", "string", {"type": "map", "values": "long"}]);
    let schema = record("Node", json!([["twin", twins], ["odd", odd], ["next", ["null", "Node"]]]));
    let node = |twin: Vec<u8>, odd: Vec<u8>| [long(0), long(1), sized(""), long(1), twin, odd, long(0)].concat();
    let nan = [long(0), f64::NAN.to_le_bytes().into()].concat();
    let records = [
        node([long(2), long(7)].concat(), nan),
        node([long(3), sized("YWJj")].concat(), [long(1), sized("NaN")].concat()),
        node([long(4), sized("abc")].concat(), [long(2), long(1), sized("double"), long(1), long(0)].concat()),
    ];
    let original = file(&schema, &records).source(&[]);
    let inner = Vec::from_iter(rows(&original).unwrap().iter().map(|row| row["next"].clone()));
    assert_eq!(inner[0], json!({"twin": {"Mul": {"left": 7}}, "odd": {"double": "NaN"}, "next": null}));
    assert_eq!(inner[1], json!({"twin": {"string": "YWJj"}, "odd": "NaN", "next": null}));
    let bytes = through_arrow(&original, &WriterOptions::new().schema(&schema.to_string())).unwrap();
    assert_eq!(binary(&source(&bytes)).unwrap(), records.concat());
}

#[test]
fn deep_data_is_written_on_a_small_stack() {
    let schema = record("Node", json!([["next", ["null", "Node"]]]));
    let chain = [vec![2; 3000], vec![0]].concat();
    let original = file(&schema, std::slice::from_ref(&chain)).source(&[]);
    let (batch, options) = (batches(&original).unwrap().remove(0), WriterOptions::new().schema(&schema.to_string()));
    let write = move || written(&options, |writer| writer.write_batch(&batch)).unwrap();
    let bytes = std::thread::Builder::new().stack_size(256 << 10).spawn(write).unwrap().join().unwrap();
    assert_eq!(binary(&source(&bytes)).unwrap(), chain);
}

fn numbers() -> WriterOptions {
    WriterOptions::new().schema(r#""long""#)
}

fn encoded(numbers: std::ops::Range<i64>) -> Vec<u8> {
    numbers.flat_map(long).collect()
}

#[test]
fn blocks_are_cut_at_their_size_and_keep_their_order_on_any_number_of_threads() {
    for (codec, threads) in CODECS.into_iter().flat_map(|codec| [(codec, 1), (codec, 4)]) {
        let options = numbers().with("codec", codec).unwrap().block_bytes(200).threads(threads);
        let bytes = written(&options, |writer| writer.write_records(&encoded(100..4100), 4000)).unwrap();
        assert_eq!(source(&bytes).header().unwrap().codec(), codec);
        assert_eq!((binary(&source(&bytes)).unwrap(), sizes(&bytes)), (encoded(100..4100), vec![100; 40]));
    }
}

#[test]
fn values_that_take_no_bytes_make_blocks_that_readers_accept() {
    let options = WriterOptions::new().schema(r#"{"type":"array","items":"null"}"#);
    let bytes = written(&options, |writer| writer.write_records(&[long(600_000), long(0)].concat().repeat(20), 20));
    assert_eq!(sizes(&bytes.unwrap()), [2; 10]);
}

#[test]
fn whole_blocks_are_copied_as_they_are_and_tiny_ones_are_joined() {
    let small = (0..3).fold(Container::new(r#""long""#, "deflate"), |file, id| file.block(1, long(id)));
    let original = small.block(9000, encoded(3..9003));
    let stored =
        |index: usize| &original.bytes[original.blocks[index].offset as usize..original.blocks[index].end as usize];
    let options = numbers().codec(Codec::Deflate);
    let bytes = written(&options, |writer| (0..4).try_for_each(|index| writer.write_block(stored(index)))).unwrap();
    assert_eq!((binary(&source(&bytes)).unwrap(), sizes(&bytes)), (encoded(0..9003), vec![3, 9000]));
    assert!(bytes[..bytes.len() - 16].ends_with(&stored(3)[..stored(3).len() - 16]));

    assert_error(written(&numbers(), |writer| writer.write_block(stored(3))), ErrorKind::Damaged, &["snappy"]);
    assert_error(written(&options, |writer| writer.write_block(&stored(3)[..99])), ErrorKind::Damaged, &["has 99"]);
    let doubles = options.schema(r#""double""#);
    assert_error(written(&doubles, |writer| writer.write_block(stored(3))), ErrorKind::Damaged, &["ends before"]);
}

#[test]
fn encoded_records_are_checked() {
    let texts = WriterOptions::new().schema(r#""string""#);
    for (data, count, words) in
        [(sized("a"), 2, "ends before"), (sized("a").repeat(2), 1, "left"), (sized([0xff]), 1, "UTF-8")]
    {
        assert_error(written(&texts, |writer| writer.write_records(&data, count)), ErrorKind::Damaged, &[words]);
    }
    let unknown = written(&WriterOptions::new(), |writer| writer.write_records(&[], 0));
    assert_error(unknown, ErrorKind::InvalidArgument, &["no schema"]);
}

#[test]
fn the_header_has_the_schema_as_given_unless_others_could_not_parse_it() {
    let header = |schema: &str| {
        let options = WriterOptions::new().schema(schema).metadata("owner", [0xff, 0]);
        written(&options, |_| Ok(())).map(|bytes| source(&bytes).header().unwrap())
    };
    let spaced = header(r#"{ "type": "long" }"#).unwrap();
    assert_eq!((spaced.schema(), &spaced.metadata()["owner"][..]), (r#"{ "type": "long" }"#, &[0xff, 0][..]));
    assert_eq!(header("// why\n\"long\"").unwrap().schema(), r#""long""#);
    let ahead = record("R", json!([["a", "F"], ["b", {"type": "fixed", "name": "F", "size": 1}]]));
    assert!(header(&ahead.to_string()).unwrap().schema().ends_with(r#"{"name":"b","type":"F"}]}"#));
    assert_error(header(r#"["int",{"type":"int","logicalType":"date"}]"#), ErrorKind::InvalidSchema, &["int twice"]);
    let field = |name: &str, type_| record("R", json!([[name, type_, {"default": null}]])).to_string();
    assert!(!header(&field("a", json!("long"))).unwrap().schema().contains("default"));
    assert_error(header(&field("a-b", json!("null"))), ErrorKind::Unrepresentable, &["a-b"]);
    for options in [numbers().metadata("avro.codec", "xz"), numbers().block_bytes(1 << 30), numbers().threads(0)] {
        assert_eq!(written(&options, |_| Ok(())).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn an_output_never_passes_for_whole_before_the_end() {
    struct Checking(Vec<u8>);
    impl Write for Checking {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            assert!(json_records(&source(&self.0), JsonStyle::Plain).is_err());
            self.0.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut output = Checking(Vec::new());
    let mut writer = Writer::new(&mut output, &numbers().block_bytes(10).threads(1)).unwrap();
    writer.write_records(&encoded(0..50), 50).unwrap();
    writer.finish().unwrap();
    assert_eq!(binary(&source(&output.0)).unwrap(), encoded(0..50));
}

#[test]
fn a_path_changes_only_when_its_writer_finishes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.avro");
    std::fs::write(&path, "old").unwrap();
    let start = || {
        let mut writer = Writer::create(&path, &numbers().block_bytes(10)).unwrap();
        writer.write_records(&encoded(0..50), 50).map(|()| writer).unwrap()
    };
    let (dropped, mut failed, finished) = (start(), start(), start());
    drop(dropped);
    let error = failed.write_records(&[0x80], 1).unwrap_err().to_string();
    assert_eq!(failed.write_records(&long(1), 1).unwrap_err().to_string(), error);
    assert_eq!(failed.finish().unwrap_err().to_string(), error);
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    finished.finish().unwrap();
    assert_eq!(binary(&Source::new(&path, &Options::new()).unwrap()).unwrap(), encoded(0..50));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}
