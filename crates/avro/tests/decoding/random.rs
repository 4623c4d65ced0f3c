//! Seeded property tests: random schemas, records, reader schemas and projections, on every output.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value;
use rangeio_avro::{JsonStyle, Result, Source, UNBOUNDED};
use serde_json::Value as Json;

use crate::model::evolve::{evolve, project, resolve};
use crate::model::expected::{Style, json, lift};
use crate::model::{Dice, NULL, Schema, Type, generate};
use crate::outputs::{rows, values};
use crate::support::{Container, MARKER, json_records, options};

/// `RANGEIO_TEST_SEEDS=10000` searches further.
pub fn each_seed(usual: u64, test: impl Fn(&mut Dice)) {
    for seed in 0..std::env::var("RANGEIO_TEST_SEEDS").map_or(usual, |count| count.parse().unwrap()) {
        println!("seed {seed}");
        test(&mut Dice::seeded(seed));
    }
}

/// Mostly enough blocks to fill the kernel's lanes, and of differing lengths.
pub fn blocks(schema: &Schema, dice: &mut Dice) -> Vec<Vec<Value>> {
    let block = |dice: &mut Dice| (0..1 + dice.below(6)).map(|_| generate::record(schema, dice)).collect();
    (0..dice.pick(&[1, 5, 9, 12])).map(|_| block(dice)).collect()
}

fn written_by_apache_avro(schema: &Schema, blocks: &[Vec<Value>]) -> Vec<u8> {
    let parsed = apache_avro::Schema::parse_str(&schema.text()).unwrap();
    let mut writer = apache_avro::Writer::builder().schema(&parsed).writer(Vec::new()).marker(MARKER).build().unwrap();
    for block in blocks {
        for record in block {
            writer.append_value(lift(schema, &schema.root, record)).unwrap();
        }
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}

pub fn written_oddly(schema: &Schema, blocks: &[Vec<Value>], dice: &mut Dice) -> Vec<u8> {
    let add = |file: Container, block: &Vec<Value>| {
        file.block(
            block.len() as u64,
            block.iter().flat_map(|record| generate::encode(record, dice)).collect::<Vec<_>>(),
        )
    };
    blocks.iter().fold(Container::new(&schema.text(), "null"), add).bytes
}

fn cut(file: Vec<u8>, given: &[(&str, &str)], dice: &mut Dice) -> Vec<Source> {
    let batching = [
        ("threads", "1"),
        ("batch_rows", dice.pick(&["65536", "65536", "1", "7", "20"])),
        ("batch_bytes", dice.pick(&["4MiB", "4MiB", "1", "500", "4000"])),
    ];
    let mut cuts: Vec<u64> = (0..dice.below(3)).map(|_| dice.below(file.len()) as u64).chain([0, UNBOUNDED]).collect();
    cuts.sort();
    let source = Source::from_bytes(file, &options(&[&batching, given].concat())).unwrap();
    cuts.windows(2).map(|cut| source.with_range(cut[0]..cut[1]).unwrap()).collect()
}

/// That crate refuses many valid defaults, and decoding needs none.
fn without_defaults(schema: &str) -> apache_avro::Schema {
    apache_avro::Schema::parse_str(&schema.replace(r#""default":"#, r#""unused":"#)).unwrap()
}

/// Decodes the record blocks with apache-avro, by the schema that they state.
fn decoded_blocks(source: &Source) -> Result<Vec<Value>> {
    let (mut reader, mut records, mut schema) = (source.reader()?, Vec::new(), None);
    while let Some(block) = reader.next_block()? {
        let schema = schema.get_or_insert_with(|| without_defaults(block.schema()));
        let (decoder, mut data) = (GenericDatumReader::builder(schema).build().unwrap(), block.data());
        records.extend((0..block.count()).map(|_| decoder.read_value(&mut data).unwrap()));
        assert!(data.is_empty());
    }
    Ok(records)
}

fn assert_outputs(pieces: &[Source], schema: &Schema, records: &[Value]) {
    fn assert_same<T: PartialEq + std::fmt::Debug>(
        output: &str,
        pieces: &[Source],
        read: impl Fn(&Source) -> Result<Vec<T>>,
        expected: impl ExactSizeIterator<Item = T>,
    ) {
        let read: Vec<T> = pieces.iter().flat_map(|piece| read(piece).unwrap()).collect();
        assert_eq!(read.len(), expected.len(), "{output}");
        for (read, expected) in read.into_iter().zip(expected) {
            assert_eq!(read, expected, "{output} of {}", pieces[0].avro_schema().unwrap());
        }
    }
    let as_json = |style| records.iter().map(move |record| json(schema, &schema.root, record, style));
    let as_row =
        |value: Json| if schema.fields(&schema.root).is_some() { value } else { serde_json::json!({"value": value}) };
    let as_values = || records.iter().map(|record| lift(schema, &schema.root, record));
    assert_same("Arrow", pieces, rows, as_json(Style::Arrow).map(as_row));
    assert_same("JSON", pieces, |piece| json_records(piece, JsonStyle::Plain), as_json(Style::Plain));
    assert_same("Avro JSON", pieces, |piece| json_records(piece, JsonStyle::Avro), as_json(Style::Avro));
    assert_same("values", pieces, values, as_values());
    assert_same("record blocks", pieces, decoded_blocks, as_values());
}

#[test]
fn what_apache_avro_writes_comes_back_from_any_cut() {
    each_seed(300, |dice| {
        let schema = generate::schema(dice);
        let blocks = blocks(&schema, dice);
        assert_outputs(&cut(written_by_apache_avro(&schema, &blocks), &[], dice), &schema, &blocks.concat());
    });
}

#[test]
fn evolved_schemas_read_as_the_specification_says() {
    each_seed(300, |dice| {
        let writer = generate::schema(dice);
        let (reader, blocks) = (evolve(&writer, dice), blocks(&writer, dice));
        let expected: Vec<_> = blocks.iter().flatten().map(|record| resolve(&writer, &reader, record)).collect();
        let file = written_oddly(&writer, &blocks, dice);
        assert_outputs(&cut(file, &[("schema", &reader.text())], dice), &reader, &expected);
    });
}

#[test]
fn projections_keep_exactly_the_columns_named() {
    each_seed(300, |dice| {
        let writer = generate::schema(dice);
        let evolved = dice.one_in(3).then(|| evolve(&writer, dice));
        let ((columns, narrowed), blocks) = (project(evolved.as_ref().unwrap_or(&writer), dice), blocks(&writer, dice));
        let reader = evolved.as_ref().unwrap_or(&writer);
        let read = |record| resolve(reader, &narrowed, &resolve(&writer, reader, record));
        let expected: Vec<_> = blocks.iter().flatten().map(read).collect();
        let text = evolved.as_ref().map(Schema::text);
        let given: Vec<_> = text.iter().map(|text| ("schema", &**text)).chain([("columns", &*columns)]).collect();
        assert_outputs(&cut(written_oddly(&writer, &blocks, dice), &given, dice), &narrowed, &expected);
    });
}

/// That crate ignores field aliases, takes a default of bytes as UTF-8, and chooses among a union's values by their
/// looks instead of their types. The specification's rules for those are tested above.
fn is_beyond_apache_avro(reader: &Schema) -> bool {
    fn has_choice(type_: &Type) -> bool {
        match type_ {
            Type::Array(inner) | Type::Map(inner) => has_choice(inner),
            Type::Union(branches) => {
                branches.iter().filter(|&branch| *branch != NULL).count() > 1 || branches.iter().any(has_choice)
            }
            _ => false,
        }
    }
    let mut fields = (0..reader.named.len()).filter_map(|index| reader.fields(&Type::Named(index))).flatten();
    has_choice(&reader.root)
        || fields.any(|field| {
            let default = format!("{:?}", field.default);
            field.alias.is_some() || has_choice(&field.type_) || default.contains("Bytes") || default.contains("Fixed")
        })
}

#[test]
fn evolved_schemas_read_as_in_apache_avro() {
    each_seed(300, |dice| {
        let (writer, reader) = loop {
            let writer = generate::schema(dice);
            match evolve(&writer, dice) {
                reader if is_beyond_apache_avro(&reader) => {}
                reader => break (writer, reader),
            }
        };
        let file = written_by_apache_avro(&writer, &blocks(&writer, dice)[..1]);
        let parsed = apache_avro::Schema::parse_str(&reader.text()).unwrap();
        let theirs = apache_avro::Reader::new(&file[..]).unwrap().map(|record| record?.resolve(&parsed));
        let theirs = theirs.collect::<Result<Vec<_>, _>>().unwrap();
        assert_eq!(
            values(&Source::from_bytes(file, &options(&[("schema", &reader.text())])).unwrap()).unwrap(),
            theirs
        );
    });
}

#[test]
#[cfg(debug_assertions)]
fn both_builds_of_the_kernels_agree_with_the_walker_on_sound_and_damaged_blocks() {
    let (sound, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    each_seed(600, |dice| {
        if let Some(accepted) = crate::model::lanes::compare(dice) {
            (if accepted.arrow { &sound } else { &refused }).update(|count| count + 1);
        }
    });
    assert!(sound.get() > refused.get() / 2 && refused.get() > sound.get() / 5, "{sound:?} and {refused:?}");
}
