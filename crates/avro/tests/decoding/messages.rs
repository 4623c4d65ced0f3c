//! The decoder of messages, with schemas that are given. `tests/peers` has those from a registry.

use std::fs;

use apache_avro::rabin::Rabin;
use rangeio_avro::ErrorKind::*;
use rangeio_avro::{Decoder, DecoderOptions, JsonStyle, Options, Result};
use serde_json::{Value as Json, json};

use crate::model;
use crate::outputs::{assert_error, rows_of};
use crate::random::each_seed;
use crate::support::{Container, long, parse_lines, sized};

fn order(fields: Json) -> String {
    json!({"type": "record", "name": "shop.Order", "fields": fields}).to_string()
}

fn old() -> String {
    order(json!([{"name": "id", "type": "int"}]))
}

fn new() -> String {
    order(json!([{"name": "id", "type": "long"}, {"name": "tags", "type": {"type": "array", "items": "string"}}]))
}

/// With the fingerprint that apache-avro gives.
fn message(schema: &str, record: &[&[u8]]) -> Option<Vec<u8>> {
    let fingerprint = apache_avro::Schema::parse_str(schema).unwrap().fingerprint::<Rabin>().bytes;
    Some([&[0xc3, 0x01], &fingerprint[..], &record.concat()].concat())
}

fn decoder(pairs: &[(&str, &str)]) -> Result<Decoder> {
    Decoder::new(&pairs.iter().try_fold(DecoderOptions::new(), |options, (key, value)| options.with(key, value))?)
}

fn rows(decoder: &mut Decoder, payloads: &[Option<Vec<u8>>]) -> Result<Json> {
    Ok(rows_of(decoder.decode(payloads.iter().map(Option::as_ref))?).collect())
}

fn lines(decoder: &mut Decoder, payloads: &[Option<Vec<u8>>]) -> Result<Json> {
    Ok(parse_lines(&decoder.decode_json(payloads.iter().map(Option::as_ref), JsonStyle::Plain)?).into())
}

#[test]
fn random_messages_give_what_files_give() {
    let compared = std::cell::Cell::new(0);
    each_seed(250, |dice| compared.set(compared.get() + model::messages::compare(dice)));
    assert!(compared.get() > 3000, "{compared:?}");
}

#[test]
fn rows_have_the_merged_schema_and_lines_their_own() {
    let mut decoder = decoder(&[("writer_schema", &old()), ("writer_schema", &new())]).unwrap();
    let payloads = [message(&old(), &[&long(1)]), None, message(&new(), &[&long(2), &long(1), &sized("a"), &[0]])];
    assert_eq!(rows(&mut decoder, &payloads[..1]).unwrap(), json!([{"id": 1, "tags": null}]));
    let merged = json!([{"id": 1, "tags": null}, {"id": null, "tags": null}, {"id": 2, "tags": ["a"]}]);
    assert_eq!(rows(&mut decoder, &payloads).unwrap(), merged);
    assert_eq!(lines(&mut decoder, &payloads).unwrap(), json!([{"id": 1}, null, {"id": 2, "tags": ["a"]}]));
    assert_eq!(rows(&mut decoder, &[]).unwrap(), json!([]));
}

#[test]
fn many_groups_of_lists_keep_their_order() {
    let third =
        order(json!([{"name": "tags", "type": {"type": "array", "items": "string"}}, {"name": "id", "type": "int"}]));
    let given = [("writer_schema", &*new()), ("writer_schema", &*third), ("writer_schema", &*old())];
    let (mut decoder, mut random) = (decoder(&given).unwrap(), fastrand::Rng::with_seed(3));
    let marks = [new(), third.clone(), old()].map(|schema| message(&schema, &[]).unwrap());
    let mut each = |id: i64| {
        let tags = Vec::from_iter((0..random.usize(..12)).map(|index| format!("{id}-{index}")));
        let list =
            [long(tags.len() as i64), tags.iter().flat_map(sized).collect(), vec![0; tags.len().min(1)]].concat();
        match random.usize(..3) {
            0 => (Some([&marks[0][..], &long(id), &list].concat()), json!({"id": id, "tags": tags})),
            1 => (Some([&marks[1][..], &list, &long(id)].concat()), json!({"id": id, "tags": tags})),
            _ => (Some([&marks[2][..], &long(id)].concat()), json!({"id": id, "tags": null})),
        }
    };
    let (payloads, expected): (Vec<_>, Vec<_>) = (0..20_000).map(&mut each).unzip();
    assert!(rows(&mut decoder, &payloads).unwrap() == json!(expected));
}

#[test]
fn a_bad_message_is_named_or_skipped() {
    let good = message(&old(), &[&long(5)]);
    let cases = [
        (message(&old(), &[]), "the message ends before its record does"),
        (message(&old(), &[&long(1), b"xy"]), "the message has 2 bytes left after its record"),
        (message(&new(), &[&long(1), &[0]]), "unknown schema: none has the fingerprint"),
        (Some(vec![0, 0, 0, 0, 7, 2]), "id 7; set schema_registry"),
        (Some([&[1][..], &[0xab; 16]].concat()), "GUID abababab-abab-abab-abab-abababababab"),
        (Some(vec![0, 0]), "ends inside the mark"),
        (Some(Vec::new()), "is empty"),
        (Some(b"{}".to_vec()), "starts with 7b7d"),
        (Some(Container::new(&old(), "null").bytes), "a whole Avro file"),
    ];
    let mut strict = decoder(&[("writer_schema", &old())]).unwrap();
    let mut lenient = decoder(&[("writer_schema", &old()), ("on_damage", "skip")]).unwrap();
    for (bad, words) in cases {
        let mut payloads = vec![good.clone(); 9];
        (payloads[6], payloads[8]) = (bad.clone(), bad);
        for read in [rows, lines] {
            assert_eq!(assert_error(read(&mut strict, &payloads), Damaged, &["message 6: ", words]).offset(), Some(6));
            assert_eq!(read(&mut strict, &payloads[..2]).unwrap(), json!([{"id": 5}, {"id": 5}]));
            assert_eq!(read(&mut lenient, &payloads).unwrap(), json!(vec![json!({"id": 5}); 7]));
            let [first, last] = lenient.damage() else { panic!("{:?}", lenient.damage()) };
            assert!(first.range == (6..7) && last.range == (8..9) && last.to_string().contains(words));
        }
    }
}

#[test]
fn limits_hold_for_each_message_and_are_never_skipped() {
    let nulls = r#"{"type": "array", "items": "null"}"#;
    let limited =
        |key, value| decoder(&[("writer_schema", nulls), ("framing", "bare"), ("on_damage", "skip"), (key, value)]);
    let payloads = [5, 5, 5, 5, 5, 5, 5, 5, 100].map(|count| Some([long(count), vec![0]].concat()));
    let mut decoder = limited("max_empty_items", "6").unwrap();
    assert_eq!(rows(&mut decoder, &payloads[..8]).unwrap().as_array().unwrap().len(), 8);
    assert_error(rows(&mut decoder, &payloads), Limit, &["message 8: the message has too many", "max_empty_items"]);
    assert_error(rows(&mut limited("max_block_bytes", "2").unwrap(), &payloads), Limit, &["message 8: ", "too large"]);
}

#[test]
fn a_later_schema_that_would_lose_a_field_is_an_error_whose_advice_works() {
    let refund = json!({"type": "record", "name": "Refund", "fields": [{"name": "id", "type": "int"}, {"name": "why", "type": "string"}]});
    let (order, refund) = (old(), refund.to_string());
    let given = [("writer_schema", &*order), ("writer_schema", &*refund)];
    let payloads = [message(&order, &[&long(1)]), message(&refund, &[&long(2), &sized("late")])];
    let mut fixed = decoder(&given).unwrap();
    assert_eq!(rows(&mut fixed, &payloads[..1]).unwrap(), json!([{"id": 1}]));
    assert_error(
        rows(&mut fixed, &payloads),
        SchemaMismatch,
        &["message 1: field why: ", "would be lost", "start again"],
    );

    let both = json!([{"id": 1, "why": null}, {"id": 2, "why": "late"}]);
    assert_eq!(rows(&mut decoder(&given).unwrap(), &payloads).unwrap(), both);
    for choice in [("columns", "id"), ("schema", &*order)] {
        let mut chosen = decoder(&[given[0], given[1], choice]).unwrap();
        rows(&mut chosen, &payloads[..1]).unwrap();
        assert_eq!(rows(&mut chosen, &payloads).unwrap(), json!([{"id": 1}, {"id": 2}]));
    }
}

#[test]
fn schemas_that_a_fingerprint_cannot_tell_apart_are_refused() {
    let [millis, micros] =
        ["millis", "micros"].map(|unit| format!(r#"{{"type":"long","logicalType":"timestamp-{unit}"}}"#));
    let mut decoder =
        decoder(&[("writer_schema", &millis), ("writer_schema", &micros), ("on_damage", "skip")]).unwrap();
    assert_error(
        lines(&mut decoder, &[message(r#""long""#, &[&long(1)])]),
        InvalidSchema,
        &["differ in logical types"],
    );
}

#[test]
fn files_in_a_folder_use_each_others_types() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let city = json!({"type": "record", "name": "shop.City", "fields": [{"name": "name", "type": "string"}]});
    let with_city = |type_: &Json| order(json!([{"name": "id", "type": "int"}, {"name": "to", "type": type_}]));
    save("a.avsc", with_city(&json!("City")).as_bytes());
    let utf16 =
        format!("\u{feff}// Saved on Windows\r\n{city}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    save("z.AVSC", &utf16);
    save("part-0", &Container::new(&old(), "null").bytes);
    save("README.md", b"Not a schema.");
    let path = folder.path().to_str().unwrap();

    let mut all = decoder(&[("writer_schemas", path)]).unwrap();
    assert_eq!(all.arrow_schema().unwrap().fields().len(), 2);
    let payloads = [message(&with_city(&city), &[&long(1), &sized("Oslo")]), message(&old(), &[&long(2)])];
    assert_eq!(rows(&mut all, &payloads).unwrap(), json!([{"id": 1, "to": {"name": "Oslo"}}, {"id": 2, "to": null}]));

    let [one, other] = ["a.avsc", "z.AVSC"].map(|name| format!("{path}/{name}"));
    let mut bare = decoder(&[("writer_schemas", &one), ("writer_schemas", &other), ("framing", "bare")]).unwrap();
    assert_eq!(lines(&mut bare, &[Some(vec![0, 0])]).unwrap(), json!([{"id": 0, "to": {"name": ""}}]));
    assert_error(decoder(&[("writer_schemas", &one)]), InvalidSchema, &["a.avsc", r#""City" is not defined"#]);
    assert_error(decoder(&[("writer_schemas", path), ("framing", "bare")]), InvalidArgument, &["one writer schema"]);
    save("y.avsc", city.to_string().replace("string", "bytes").as_bytes());
    assert_error(decoder(&[("writer_schemas", path)]), InvalidSchema, &["a.avsc", "more than one way"]);
}

#[test]
fn options_that_would_do_nothing_are_refused_and_secrets_are_hidden() {
    assert_error(decoder(&[]), InvalidArgument, &["needs schemas"]);
    assert_error(
        decoder(&[("writer_schema", &old()), ("subject", "a")]),
        InvalidArgument,
        &["without the option schema_registry"],
    );
    let for_files = DecoderOptions::new().writer_schema(&old()).reading(&Options::new().threads(2));
    assert_error(Decoder::new(&for_files), InvalidArgument, &["threads"]);
    let options = DecoderOptions::new().schema_registry("http://ann:hush@127.0.0.1").schema_registry_token("hush");
    assert!(!format!("{options:?} {:?}", Decoder::new(&options).err().unwrap()).contains("hush"));
}
