//! Records as Avro binary, values, serde types and through a parse function.

use apache_avro::types::Value;
use rangeio_avro::{ErrorKind, JsonStyle, Record};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::outputs::*;
use crate::support::{Container, long, sized};

fn schema() -> Json {
    record("Person", json!([["name", "string"], ["age", ["null", "int"]]]))
}

fn people() -> Container {
    let (ann, bob) = ([sized("Ann"), longs(&[1, 30])].concat(), [sized("Bob"), long(0)].concat());
    file(&schema(), &[ann.clone(), bob]).block(1, ann)
}

#[test]
fn values_are_those_of_apache_avro() {
    let file = people();
    let theirs: Vec<Value> = apache_avro::Reader::new(&file.bytes[..]).unwrap().map(Result::unwrap).collect();
    assert_eq!(values(&file.source(&[])).unwrap(), theirs);
}

#[test]
fn records_deserialize_and_a_misfit_spoils_only_itself() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Person<Age> {
        name: String,
        age: Age,
    }
    let reader = || people().source(&[]).reader().unwrap();
    let read: Vec<Person<Option<i32>>> = reader().deserialize().map(Result::unwrap).collect();
    assert_eq!(read[..2], [Person { name: "Ann".into(), age: Some(30) }, Person { name: "Bob".into(), age: None }]);

    let mut strict = reader().deserialize::<Person<i32>>();
    assert_eq!(strict.next().unwrap().unwrap().age, 30);
    assert_error(strict.next().unwrap(), ErrorKind::SchemaMismatch, &["record 1", "Person"]);
    assert_eq!(strict.next().unwrap().unwrap().age, 30);
}

#[test]
fn a_parse_function_sees_each_record_and_its_position() {
    let file = people();
    let parse = |record: &Record<'_>| -> Result<_, Box<dyn std::error::Error>> {
        Ok((record.block_offset(), record.index(), record.to_json(JsonStyle::Avro)?))
    };
    let read: Vec<_> = file.source(&[]).reader().unwrap().parse(parse).map(Result::unwrap).collect();
    let (ann, bob) = (r#"{"name":"Ann","age":{"int":30}}"#, r#"{"name":"Bob","age":null}"#);
    let [first, second] = [0, 1].map(|block| file.blocks[block].offset);
    assert_eq!(read, [(first, 0, ann.into()), (first, 1, bob.into()), (second, 0, ann.to_owned())]);
}

#[test]
fn an_iterator_ends_after_damage() {
    let read: Vec<_> = people().block(1, [9]).block(1, [0, 0]).source(&[]).reader().unwrap().values().collect();
    assert_eq!(read.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, true, true, false]);
}

#[test]
fn a_block_is_verbatim_when_nothing_changes() {
    // Rewriting would drop the needless byte.
    let stored = [sized("Ann"), long(1), vec![0x82, 0x00]].concat();
    let read = |age: Json| {
        let reader = record("Person", json!([["name", "bytes"], ["age", age]]));
        binary(&read_as(&schema(), std::slice::from_ref(&stored), &reader)).unwrap()
    };
    assert_eq!(binary(&file(&schema(), std::slice::from_ref(&stored)).source(&[])).unwrap(), stored);
    assert_eq!(read(json!(["null", "long", "string"])), stored);
    assert_eq!(read(json!(["int", "null"])), [sized("Ann"), longs(&[0, 1])].concat());
}

#[test]
fn a_large_block_comes_in_parts() {
    let mut reader = file(&json!("int"), &[1, 2, 3].map(long)).source(&[("batch_rows", "2")]).reader().unwrap();
    for (first, records) in [(0, &[1, 2][..]), (2, &[3])] {
        let block = reader.next_block().unwrap().unwrap();
        assert_eq!((block.first_index(), block.count(), block.data()), (first, records.len(), &longs(records)[..]));
        assert_eq!(block.schema(), r#""int""#);
    }
    assert!(reader.next_block().unwrap().is_none());
}
