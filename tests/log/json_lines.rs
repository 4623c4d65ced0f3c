//! The JSON that `rangeio log write` takes and `read` prints.

use serde_json::{Value, json};

use crate::bench::*;

/// What `read` prints for `input`, without the fields that it adds.
fn round_trip(input: impl AsRef<[u8]>) -> Vec<Value> {
    let bench = Bench::embedded();
    bench.create(1).pipe(input, "write TOPIC").ok();
    let mut lines = bench.run("read SUBSCRIPTION --commit").ok();
    lines.iter_mut().for_each(|line| {
        line.as_object_mut()
            .unwrap()
            .retain(|name, _| !["partition", "offset", "publish_time"].contains(&name.as_str()))
    });
    lines
}

#[test]
fn what_read_prints_can_be_written_again() {
    let messages = [
        json!({"key":"k\n\"é","data":{"base64":"/wA="},"attributes":{"a":["1",{"base64":"gA=="}],"b":[]},"event_time":"9999-12-31T23:59:59.999999999Z"}),
        json!({"key":{"base64":"/w=="},"data":null,"attributes":{},"event_time":"0001-01-01T00:00:00Z"}),
        json!({"key":"","data":"","attributes":{},"event_time":"1969-12-31T23:59:59.5Z"}),
    ];
    let bench = Bench::embedded();
    bench.create(1).pipe(messages.iter().map(|message| format!("{message}\n")).collect::<String>(), "write TOPIC").ok();
    assert_eq!(round_trip(bench.run("read SUBSCRIPTION").0.stdout), messages);
}

#[test]
fn short_forms_mean_the_same() {
    let short = r#"{}
        {"key":null,"attributes":{"a":"1"},"data":{"base64":"YQ"},"event_time":"2026-01-31 13:00:00+01:00"}"#;
    let expected = [
        json!({"key":"","data":"","attributes":{},"event_time":null}),
        json!({"key":"","data":"a","attributes":{"a":["1"]},"event_time":"2026-01-31T12:00:00Z"}),
    ];
    assert_eq!(round_trip(short), expected);
}

#[test]
fn files_as_editors_save_them_give_the_same_messages() {
    let clean = "{\"data\":\"é\"}\n{\"data\":\"b\"}\n";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let variants = [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.trim_end().into(),
        clean.replace('\n', " \t\n\n \n").into(),
    ];
    let expected = round_trip(clean);
    assert_eq!(expected[0]["data"], "é");
    variants.iter().for_each(|variant| assert_eq!(round_trip(variant), expected));
}

#[test]
fn a_bad_line_is_named_and_all_before_it_is_published() {
    let too_large = format!(r#"{{"data":"{}"}}"#, "x".repeat(3_670_017));
    let endless = "{".repeat(34 << 20);
    let cases: [(&[u8], &str); 15] = [
        (b"{}\r{}", "not CR alone"),
        (b"hello", "expected an object on each line"),
        (br#"["k","d"]"#, "expected an object on each line"),
        (br#"{"data":"cut"#, "a message must be on one line"),
        (br#"{"data":"a"}{"data":"b"}"#, "trailing characters at column 13"),
        (br#"{"value":"a"}"#, "unknown field `value`"),
        (br#"{"data":"a","data":"b"}"#, "duplicate field `data`"),
        (br#"{"attributes":{"a":"1","a":"2"}}"#, r#"the attribute "a" appears twice"#),
        (br#"{"key":7}"#, r#"expected a string or {"base64":"..."}"#),
        (br#"{"data":{"id":1}}"#, "put JSON in a string"),
        (br#"{"data":{"base64":"*"}}"#, "bad Base64"),
        (br#"{"event_time":"2026-01-31T12:00:00"}"#, "not a time with a zone"),
        (b"{\"data\":\"caf\xe9\"}", "not UTF-8"),
        (too_large.as_bytes(), "raise max_message_bytes"),
        (endless.as_bytes(), "longer than 33554432 bytes"),
    ];
    let bench = Bench::embedded();
    bench.create(1);
    for (line, words) in cases {
        let run = bench.pipe([b"{}\n\n{}\n", line, b"\n{}\n"].concat(), "write TOPIC").ends(1, words);
        run.ends(1, "rangeio: line 4: ").ends(1, "; messages published before it: 2");
    }
    assert_eq!(bench.heads(), [2 * cases.len() as u64]);
}
