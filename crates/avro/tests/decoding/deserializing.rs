//! Serde types get what `apache_avro::from_value` would give them, whatever they ask for and however they behave.

// Many fields are read only by `Debug`.
#![allow(dead_code)]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Debug;

use rangeio_avro::{ErrorKind, Result, Source};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Value as Json, json};

use crate::depth::{LINKED_LIST, linked_list, on_small_stack};
use crate::model::evolve::evolve;
use crate::model::generate;
use crate::outputs::*;
use crate::random::{blocks, each_seed, written_oddly};
use crate::support::{Container, long, options, sized};
use crate::visitors::{IDENTIFIER, REQUEST, REQUESTS, Requested, STR, Seen, unruly};

const UUID: &str = "0e8e2c2a-7f3b-4c56-9d1a-5b6f7a8c9d0e";
const AFTER: &str = "après";

/// Its second field shows whether the first one ended in the right place.
#[derive(Debug, Deserialize)]
struct Followed<T> {
    value: T,
    after: String,
}

/// Each value comes twice, since a struct takes its first record by name and may take later ones by position.
fn followed(type_: &Json, values: &[Vec<u8>]) -> Source {
    let records: Vec<_> = values.iter().chain(values).map(|value| [value.clone(), sized(AFTER)].concat()).collect();
    file(&record("Followed", json!([["value", type_], ["after", "string"]])), &records).source(&[])
}

/// Both fail or give the same, for each record. Returns how many records fitted.
#[track_caller]
fn assert_as_from_value<T: DeserializeOwned + Debug>(source: &Source) -> usize {
    let (mut reader, mut fitted) = (source.reader().unwrap(), 0);
    while let Some(record) = reader.next_record().unwrap() {
        let value = record.to_value().unwrap();
        let (ours, theirs) = (record.deserialize::<T>(), apache_avro::from_value::<T>(&value));
        let (name, request) = (std::any::type_name::<T>(), REQUEST.get());
        let [shown, expected] = [ours.as_ref().ok(), theirs.as_ref().ok()].map(|value| format!("{value:?}"));
        assert_eq!(shown, expected, "{name}, request {request}, from {value:?}: {ours:?} and {theirs:?}");
        fitted += usize::from(ours.is_ok());
    }
    fitted
}

fn pair(name: &str) -> Json {
    record(name, json!([["a", "int"], ["b", "string"]]))
}

fn samples() -> Vec<(Json, Vec<Vec<u8>>)> {
    let numbers = |values: &[i64]| values.iter().copied().map(long).collect::<Vec<_>>();
    let texts = |values: &[&str]| values.iter().map(sized).collect::<Vec<_>>();
    let branch = |index, value: Vec<u8>| [long(index), value].concat();
    let (one, two) = (branch(1, sized("x")), branch(2, sized("y")));
    let tagged = |tag: Json, content: Json| record("T", json!([["type", tag], ["value", content], ["more", "long"]]));
    let mut samples = vec![
        (json!("null"), vec![vec![]]),
        (json!("boolean"), vec![vec![0], vec![1]]),
        (json!("int"), numbers(&[0, -1, 200, 70_000, i32::MIN.into()])),
        (json!("long"), numbers(&[7, -1, 1 << 31, 1 << 55, i64::MAX, i64::MIN])),
        (json!("float"), vec![1.5f32.to_le_bytes().into(), f32::NAN.to_le_bytes().into()]),
        (json!("double"), vec![0.1f64.to_le_bytes().into(), 1e300f64.to_le_bytes().into()]),
        (json!("string"), texts(&["", "é", "A", "B", UUID, &"long".repeat(20), &"longer".repeat(1500)])),
        (json!("bytes"), vec![sized(""), sized("é"), sized("AB"), sized([0xff])]),
        (fixed(0), vec![vec![]]),
        (fixed(4), vec![b"a\0\0\0".into(), vec![0xff; 4]]),
        (fixed(8), vec![b"12345678".into()]),
        (fixed(16), vec![(240..=255).collect()]),
        (enumeration(&["B", "A", "Z"]), numbers(&[0, 1, 2])),
        (logical("int", "date"), numbers(&[-3, 3])),
        (logical("long", "timestamp-micros"), numbers(&[-3, 1 << 50])),
        (logical("string", "uuid"), texts(&[UUID, &UUID.to_uppercase(), &UUID.replace('-', "")])),
        (logical(fixed(16), "uuid"), vec![(1..=16).collect()]),
        (logical(fixed(12), "duration"), vec![(1..=12).collect()]),
        (decimal("bytes", 9, 2), vec![sized(""), sized([0, 0, 5]), sized([0xff, 0xff, 0x80])]),
        (decimal(fixed(8), 9, 2), vec![vec![0; 8], vec![0xff; 8]]),
        (logical("bytes", "big-decimal"), [2, -2].map(|scale| sized([sized([0, 1, 2]), long(scale)].concat())).into()),
        (array("int"), vec![long(0), longs(&[2, 5, 6, 0]), longs(&[1, 5, -2, 2, 6, 7, 0])]),
        (array("null"), vec![longs(&[3, 0])]),
        (array(pair("P")), vec![[long(2), one.clone(), two.clone(), long(0)].concat()]),
        (map("int"), vec![long(0), [long(1), sized("b"), longs(&[5, 1]), sized("a"), longs(&[6, 0])].concat()]),
        (pair("P"), vec![one.clone(), two]),
        (record("P", json!([])), vec![vec![]]),
        (record("T", json!([["type", "string"]])), texts(&["A", "B", "Z"])),
        (tagged(json!("string"), json!("int")), ["A", "B"].map(|tag| [sized(tag), longs(&[4, 5])].concat()).into()),
        (tagged(enumeration(&["A", "C"]), array("int")), vec![longs(&[0, 0, 9]), longs(&[1, 2, 4, 5, 0, 9])]),
        (tagged(enumeration(&["D"]), pair("P")), vec![[long(0), one.clone(), long(9)].concat()]),
    ];
    let optional = |(type_, values): &(Json, Vec<Vec<u8>>)| {
        [(json!(["null", type_]), 0), (json!([type_, "null"]), 1)].map(|(union, null)| {
            (union, values.iter().map(|value| branch(1 - null, value.clone())).chain([long(null)]).collect())
        })
    };
    samples.extend(samples.iter().flat_map(optional).collect::<Vec<_>>());
    let branches = vec![long(0), longs(&[1, 4]), longs(&[2, 2, 4, 5, 0]), branch(3, one), branch(4, sized("A"))];
    samples.push((json!(["null", "int", array("int"), pair("P"), "string"]), branches));
    samples.push((json!(["null", "null"]), numbers(&[0, 1])));
    samples.push((json!(["int"]), vec![longs(&[0, 4])]));
    samples
}

#[test]
fn every_request_of_every_type_is_answered_as_by_from_value() {
    for (type_, values) in samples() {
        let (source, mut fitted) = (followed(&type_, &values), 0);
        let is_enum = [&type_, &type_[0], &type_[1]].iter().any(|type_| type_["type"] == "enum");
        // That crate gives a symbol only to a request for an owned string.
        for request in (0..REQUESTS).filter(|&request| !(is_enum && matches!(request, STR | IDENTIFIER))) {
            REQUEST.set(request);
            fitted += assert_as_from_value::<Followed<Requested>>(&source);
        }
        assert!(fitted > 0, "{type_}");
    }
}

#[test]
fn usual_types_read_as_by_from_value() {
    #[derive(Debug, Deserialize)]
    struct Pair {
        a: Option<i32>,
    }
    #[derive(Debug, Deserialize)]
    struct Tuple(i32, i64);
    #[derive(Debug, Deserialize)]
    struct Newtype(Option<String>);
    #[derive(Debug, Deserialize)]
    enum External {
        A,
        B(i32),
        C(i32, i32),
        D {
            a: i32,
            b: String,
        },
        #[serde(other)]
        Other,
    }
    #[derive(Debug, Deserialize)]
    #[serde(tag = "type")]
    enum Internal {
        A,
        B { more: i64 },
    }
    #[derive(Debug, Deserialize)]
    #[serde(tag = "type", content = "value")]
    enum Adjacent {
        B(i32),
        D { b: String },
    }
    #[derive(Debug, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Unit,
        Small(u8),
        Text(String),
        List(Vec<i64>),
        Pair { a: i32 },
    }
    let sources: Vec<_> = samples().iter().map(|(type_, values)| followed(type_, values)).collect();
    macro_rules! check {
        ($($type:ty),+) => {$(
            let fitted: usize = sources.iter().map(assert_as_from_value::<Followed<$type>>).sum();
            assert!(fitted > 0, stringify!($type));
        )+};
    }
    check!((), bool, u8, i32, u64, i128, f32, f64, char, String, apache_avro::Uuid, Json, IgnoredAny);
    check!(Option<i64>, Vec<i32>, [i32; 1], BTreeMap<String, Seen>, Vec<BTreeMap<String, Seen>>);
    check!(Pair, Tuple, Newtype, External, Adjacent, Untagged);
    // That crate cannot take an internal tag from a symbol.
    let tags = sources.iter().filter(|source| !source.avro_schema().unwrap().contains("symbols"));
    assert!(tags.map(assert_as_from_value::<Followed<Internal>>).sum::<usize>() > 0);
}

/// Each choice and order of four int fields, and three records of it.
fn field_orders() -> Vec<Source> {
    let mut orders = vec![vec![]];
    for name in ["a", "b", "c", "d"] {
        for order in orders.clone() {
            orders.extend((0..=order.len()).map(|at| [&order[..at], &[name], &order[at..]].concat()));
        }
    }
    let source = |order: &Vec<&str>| {
        let values = |start| longs(&(start..).take(order.len()).collect::<Vec<_>>());
        file(&record("R", order.iter().map(|name| json!([name, "int"])).collect()), &[1, 100, 1000].map(values))
            .source(&[])
    };
    orders.iter().map(source).collect()
}

#[test]
fn a_struct_takes_its_fields_by_name_whatever_its_attributes() {
    fn negated<'de, D: Deserializer<'de>>(from: D) -> Result<i32, D::Error> {
        i32::deserialize(from).map(|value| -value)
    }
    fn unread<'de, D: Deserializer<'de>>(_: D) -> Result<i32, D::Error> {
        Ok(-1)
    }
    let sources = field_orders();
    macro_rules! check {
        ($($(#[$attribute:meta])* {$($fields:tt)*})+) => {$({
            #[derive(Debug, Default, Deserialize)]
            $(#[$attribute])*
            struct Fields {$($fields)*}
            let fitted: usize = sources.iter().map(assert_as_from_value::<Fields>).sum();
            assert!(fitted > 0, stringify!($($fields)*));
        })+};
    }
    check! {
        {}
        { a: i32, b: i32, c: i32 }
        { c: i32, a: u8 }
        { #[serde(rename = "b")] a: i32, #[serde(rename = "a")] b: i32 }
        { #[serde(alias = "b")] a: i32, c: i32 }
        { #[serde(alias = "a")] b: i32, #[serde(default, alias = "d")] c: i32 }
        { a: i32, #[serde(skip)] b: i32, c: i32 }
        { #[serde(alias = "b")] a: i32, #[serde(skip_deserializing)] b: i32 }
        { a: i32, #[serde(default)] b: i32, #[serde(default)] c: i32 }
        { #[serde(deserialize_with = "unread")] a: i32, #[serde(deserialize_with = "negated")] b: i32 }
        { b: i32, #[serde(flatten)] rest: BTreeMap<String, i32> }
        { a: IgnoredAny, b: i32, absent: Option<i32> }
        #[serde(default)] { a: i32, b: i32, c: i32 }
        #[serde(deny_unknown_fields)] { a: i32, b: i32 }
        #[serde(deny_unknown_fields, default)] { a: i32, #[serde(skip)] b: i32, c: i32 }
        #[serde(expecting = "two numbers")] { a: i32, b: i32 }
    }
}

#[test]
fn structs_of_one_name_and_one_list_of_names_are_told_apart() {
    let schema = record("R", json!([["a", "int"], ["b", "int"]]));
    let mut reader = file(&schema, &vec![longs(&[1, 2]); 3]).source(&[]).reader().unwrap();
    while let Some(record) = reader.next_record().unwrap() {
        {
            #[derive(Deserialize)]
            struct Twin {
                a: i32,
                b: i32,
            }
            assert_eq!(record.deserialize::<Twin>().unwrap().b, 2);
        }
        #[derive(Deserialize)]
        struct Twin {
            #[serde(alias = "b")]
            a: i32,
        }
        assert_error(record.deserialize::<Twin>(), ErrorKind::SchemaMismatch, &["duplicate field"]);
    }
}

#[test]
fn random_records_read_as_by_from_value() {
    each_seed(300, |dice| {
        let writer = generate::schema(dice);
        let (reader, blocks) = (evolve(&writer, dice).text(), blocks(&writer, dice));
        let file = written_oddly(&writer, &blocks, dice);
        for given in [&[][..], &[("schema", &*reader)]] {
            let source = Source::from_bytes(file.clone(), &options(given)).unwrap();
            assert_eq!(assert_as_from_value::<Seen>(&source), blocks.concat().len());
        }
    });
}

#[test]
fn an_unruly_type_does_not_disturb_the_next_field() {
    #[derive(Deserialize)]
    struct Ignoring(#[serde(deserialize_with = "unruly")] ());
    fastrand::seed(1);
    let check = |source: Source| {
        let mut reader = source.reader().unwrap();
        while let Some(record) = reader.next_record().unwrap() {
            (0..10).for_each(|_| assert_eq!(record.deserialize::<Followed<Ignoring>>().unwrap().after, AFTER));
        }
    };
    samples().iter().for_each(|(type_, values)| check(followed(type_, values)));
    each_seed(200, |dice| {
        let schema = generate::schema(dice);
        let values: Vec<_> = (0..3).map(|_| generate::encode(&generate::record(&schema, dice), dice)).collect();
        check(followed(&serde_json::from_str(&schema.text()).unwrap(), &values));
    });
}

#[test]
fn strings_and_bytes_are_borrowed() {
    #[derive(Deserialize)]
    struct Borrowing<'a> {
        #[serde(borrow)]
        text: Cow<'a, str>,
        bytes: &'a [u8],
        id: &'a str,
        entries: BTreeMap<&'a str, Option<&'a str>>,
        symbol: &'a str,
    }
    let (uuid, entries) = (logical("string", "uuid"), map(json!(["null", "string"])));
    let fields = json!([
        ["text", "string"],
        ["bytes", "bytes"],
        ["id", uuid],
        ["entries", entries],
        ["symbol", enumeration(&["A"])]
    ]);
    let data =
        [sized("é"), sized([0xff]), sized(UUID), long(1), sized("k"), long(1), sized("v"), longs(&[0, 0])].concat();
    let mut reader = file(&record("R", fields), &[data.clone(), data]).source(&[]).reader().unwrap();
    for _ in 0..2 {
        let record = reader.next_record().unwrap().unwrap();
        let Borrowing { text, bytes, id, entries, symbol } = record.deserialize().unwrap();
        assert_eq!((&*text, bytes, id, symbol), ("é", &[0xff][..], UUID, "A"));
        assert_eq!(entries, [("k", Some("v"))].into());
        assert!(record.data().as_ptr_range().contains(&text.as_ptr()));
    }
}

#[test]
fn text_that_is_not_utf8_never_reaches_a_type() {
    let (bad, bad_key) = (sized([b'a', 0xff]), [long(1), sized([b'a', 0xff]), long(0)].concat());
    let cases = [
        (json!("string"), json!("string"), bad.clone(), json!("a\u{fffd}")),
        (json!("bytes"), json!("string"), bad, json!("a\u{fffd}")),
        (map("null"), map("null"), bad_key, json!({"a\u{fffd}": null})),
    ];
    for (writer, reader, data, mended) in cases {
        let first = |policy| {
            let given = [("schema", &*reader.to_string()), ("invalid_utf8", policy)];
            file(&writer, std::slice::from_ref(&data)).source(&given).reader()?.deserialize::<Json>().next().unwrap()
        };
        assert_error(first("fail"), ErrorKind::Damaged, &["UTF-8"]);
        assert_eq!(first("replace").unwrap(), mended);
    }
}

#[test]
fn an_error_names_the_record_the_type_and_the_field() {
    #[derive(Debug, Deserialize)]
    struct Narrow {
        a: u8,
    }
    let values = [1, 300].map(|a| [longs(&[1, a]), sized("x"), long(0)].concat());
    let read: Vec<_> = followed(&array(pair("P")), &values).reader().unwrap().deserialize().collect();
    let [Ok(_), misfit, Ok(_), Err(_)]: [Result<Followed<Vec<Narrow>>>; 4] = read.try_into().unwrap() else {
        panic!("only 300 is too large")
    };
    assert_error(misfit, ErrorKind::SchemaMismatch, &["record 1", "Narrow", "value.a", "300", "u8"]);
    let first = followed(&json!("int"), &[long(1)]).reader().unwrap().deserialize::<Followed<String>>().next();
    assert_error(first.unwrap(), ErrorKind::SchemaMismatch, &["record 0", "value", "Avro int", "a string"]);
}

#[test]
fn a_record_of_too_many_values_is_refused_even_if_the_type_swallows_that() {
    #[derive(Debug, Deserialize)]
    struct Lenient(#[serde(deserialize_with = "count")] usize);
    fn count<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
        Ok(Vec::<()>::deserialize(from).map_or(0, |items| items.len()))
    }
    let source =
        file(&array("null"), &[longs(&[10_000, 0]), longs(&[3, 0])]).source(&[("max_expansion_bytes", "4KiB")]);
    let mut read = source.reader().unwrap().deserialize::<Lenient>();
    assert_error(read.next().unwrap(), ErrorKind::Limit, &["max_expansion_bytes"]);
    assert_eq!(read.next().unwrap().unwrap().0, 3);
}

#[test]
fn a_recursive_type_reads_deep_data_on_a_small_stack() {
    const LINKS: usize = 4000;
    /// Keeps only the length, so that dropping it takes no stack.
    #[derive(Deserialize)]
    #[serde(from = "Link")]
    struct Length(usize);
    #[derive(Deserialize)]
    struct Link {
        f: Option<Length>,
    }
    impl From<Link> for Length {
        fn from(link: Link) -> Self {
            Self(link.f.map_or(1, |rest| rest.0 + 1))
        }
    }
    /// Serde buffers the whole value for this, and then recurses alone.
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Buffered {
        List(Length),
    }
    on_small_stack(|| {
        let source = Container::new(LINKED_LIST, "null").block(2, linked_list(LINKS).repeat(2)).source(&[]);
        let mut reader = source.reader().unwrap();
        for _ in 0..2 {
            let record = reader.next_record().unwrap().unwrap();
            assert_eq!(record.deserialize::<Length>().unwrap().0, LINKS);
            assert!(matches!(record.deserialize().unwrap(), Buffered::List(Length(LINKS))));
        }
    });
}
