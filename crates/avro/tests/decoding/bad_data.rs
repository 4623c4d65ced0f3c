//! Bytes that are not what their schema says. The kernel and the walker must refuse them alike.

use rangeio_avro::{ErrorKind, UNBOUNDED};
use serde_json::json;

use crate::outputs::*;
use crate::support::{Container, MARKER, long, sized};

#[test]
fn a_bad_value_is_damage_in_any_lane() {
    let too_long = [vec![0xff; 9], vec![2]].concat();
    for (type_, good, bad, cause) in [
        (json!("boolean"), vec![1], vec![2], "not a boolean"),
        (json!("int"), long(1), long(1 << 31), "too large for an int"),
        (json!("long"), long(1), too_long, "malformed"),
        (json!("long"), long(1), vec![0x80], "ends before"),
        (json!("double"), vec![0; 8], vec![0; 7], "ends before"),
        (json!("bytes"), long(0), long(-1), "negative"),
        (json!("bytes"), long(0), long(i64::MAX), "ends before"),
        (json!("string"), long(0), sized([0xc3]), "UTF-8"),
        (fixed(3), vec![0; 3], vec![0; 2], "ends before"),
        (enumeration(&["A"]), long(0), long(1), "no enum symbol 1"),
        (json!(["null", "int"]), long(0), long(2), "no union branch 2"),
        (json!(["int", "string"]), longs(&[0, 0]), long(-1), "no union branch -1"),
        (array("int"), long(0), long(i64::MAX), "ends before"),
        (array("int"), long(0), longs(&[i64::MIN, 0]), "ends before"),
        (map("null"), long(0), long(1 << 40), "ends before"),
    ] {
        let schema = record("R", json!([["f", type_]]));
        for place in 0..5 {
            let data = |block| [good.clone(), if block == place { &bad } else { &good }.clone()];
            let file = (1..5).fold(file(&schema, &data(0)), |file, block| file.block(2, data(block).concat()));
            let offset = format!("offset {}", file.blocks[place].offset);
            let words = [&offset, "record 1", "field f", cause];
            assert_every_output_fails(&file.source(&[("threads", "1")]), ErrorKind::Damaged, &words);
        }
    }
}

#[test]
fn a_block_holds_exactly_its_records() {
    for given in [&[][..], &[("columns", "")]] {
        let read = |records| file(&json!("string"), &[sized("a")]).block(records, [sized("b"), sized("c")].concat());
        assert_every_output_fails(&read(1).source(given), ErrorKind::Damaged, &["2 bytes left"]);
        assert_every_output_fails(&read(3).source(given), ErrorKind::Damaged, &["ends before"]);
    }
}

#[test]
fn a_character_split_between_two_strings_is_not_utf8() {
    let source = file(&json!("string"), &[sized([0xc3]), sized([0xa9])]).source(&[]);
    assert_every_output_fails(&source, ErrorKind::Damaged, &["record 0", "invalid_utf8=replace"]);
}

#[test]
fn invalid_utf8_is_replaced_on_request() {
    let schema = record("R", json!([["m", map("string")], ["next", ["null", "R"]]]));
    let entry = |key: &[u8], value: &[u8]| [long(1), sized(key), sized(value), long(0)].concat();
    let records = [
        [entry(b"k", "é".as_bytes()), long(0)].concat(),
        [entry(b"\xff", b"a\xc3"), long(1), entry(b"k", b"\xa9"), long(0)].concat(),
    ];
    let expected = json!([
        {"m": {"k": "é"}, "next": null},
        {"m": {"\u{fffd}": "a\u{fffd}"}, "next": {"m": {"k": "\u{fffd}"}, "next": null}},
    ]);
    assert_reads(&file(&schema, &records).source(&[("invalid_utf8", "replace")]), expected);
}

/// A fuzzer's file: nothing but damage and markers.
#[test]
fn pieces_report_the_gaps_of_the_whole_or_fail() {
    let between_markers: [&[u8]; 8] = [
        b"_block_\x06J\x00",
        b"LJ\x06\x06\x16",
        b"\x00JL\x06cK\x22scale\x22\x00_\x06J\x00",
        b"LJ\x06\x06\x00",
        b"\x00\x00\x01\x02ZKZn\x01\x01\x00\x00\x00\x00\x00\x00max_bbatch_rowsJ\x06\x06",
        b"\x00JL\x06cK\x22scale\x22\x00_\x06J\x00",
        b"LBZh11AY&SYJ\x06\x06\x00",
        b"LJ\x06LJ\x06cK\x00",
    ];
    let mut file = Container::new(r#""bytes""#, "null");
    file.bytes.extend(between_markers.join(&MARKER[..]));
    let source = file.source(&[("on_damage", "skip")]);
    let gaps = |range| -> rangeio_avro::Result<Vec<_>> {
        let mut reader = source.with_range(range)?.reader()?;
        assert!(reader.next_block()?.is_none());
        Ok(reader.control().damage().into_iter().map(|damage| damage.range).collect())
    };
    let whole = gaps(0..UNBOUNDED).unwrap();
    assert_eq!(whole.last().unwrap().end, file.bytes.len() as u64);
    for cut in 0..file.bytes.len() as u64 {
        if let (Ok(before), Ok(after)) = (gaps(0..cut), gaps(cut..UNBOUNDED)) {
            assert_eq!([before, after].concat(), whole, "cut at {cut}");
        }
    }
}
