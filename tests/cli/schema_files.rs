//! `--schema` files as people save them.

use serde_json::json;

use crate::folder::{Folder, pairs};
use crate::support::Container;

const CLEAN: &str = r#"{
  "type": "record", "name": "Row",
  "fields": [
    {"name": "id", "type": "double"},
    {"name": "site", "type": "string", "default": "x://café/*"}
  ]
}
"#;

fn spellings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(to_bytes).collect();
    let commented = format!("/* a \"note\" */ {}", text.replace('\n', " // it's a note\n"));
    [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows.clone().into(), commented.into()]
}

fn with_schema(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::of(&pairs("null", 1)).with("s.avsc", bytes)
}

#[test]
fn marks_encodings_line_ends_and_comments_change_nothing() {
    for bytes in spellings(CLEAN) {
        let run = with_schema(bytes).run("cat a.avro --schema s.avsc").ok();
        assert_eq!(run.lines(), [0.0, 1.0].map(|id| json!({"id": id, "site": "x://café/*"})));
    }
}

#[test]
fn an_avro_file_gives_its_headers_schema() {
    let avro = Container::new(CLEAN, "snappy").bytes;
    let (folder, expected) = (with_schema(&avro), [0.0, 1.0].map(|id| json!({"id": id, "site": "x://café/*"})));
    assert_eq!(folder.run("cat a.avro --schema s.avsc").ok().lines(), expected);
    for piped in [&avro, CLEAN.as_bytes()] {
        assert_eq!(folder.pipe(piped, "cat a.avro --schema /dev/stdin").ok().lines(), expected);
    }
    folder.run("log create t --partitions 1 --subscription s --log l.db").ok();
    folder.run("log import a.avro t --log l.db --schema s.avsc --format json").ok();
    assert!(folder.run("log read s --no-commit --log l.db").ok().text().contains("café"));
    folder.run("cat a.avro --schema s.avsc -o s.avsc --format json").ends(2, "is also an input");
    let clean = with_schema(CLEAN);
    assert_eq!(
        clean.run(&format!("cat a.avro --schema file://{}", clean.path("s.avsc").display())).ok().lines(),
        expected
    );
    with_schema(&avro[..40]).run("cat a.avro --schema s.avsc").ends(1, "schema file s.avsc");
}

#[test]
fn a_broken_file_gives_line_and_column() {
    for bytes in spellings(&CLEAN.replace("\"double\"},", "\"double\"}")) {
        with_schema(bytes)
            .run("cat a.avro --schema s.avsc")
            .ends(1, "s.avsc: invalid schema")
            .ends(1, "line 5 column 5");
    }
}

#[test]
fn a_file_that_is_missing_or_not_text_is_named() {
    let folder = with_schema(b"\"caf\xe9\"");
    folder.run("cat a.avro --schema absent.avsc").ends(1, "schema file absent.avsc");
    folder.run("cat a.avro --schema s.avsc").ends(1, "save it as UTF-8");
}
