//! Sources as text.

use std::sync::Arc;

use rangeio_avro::ErrorKind::{InvalidArgument, Unsupported};
use rangeio_avro::Source;
use serde_json::{Value, json};

use crate::files::{beam_vector, ids, numbered, numbered_from, save};
use crate::read::{all, refused, unreadable};
use crate::shelf::Shelf;
use crate::support::options;

/// Stored checkpoints must open in every later release, so this text never changes.
const VERSION_1: &str = r#"{"rangeio_source":1,"directory":"DIRECTORY","files":[{"path":"a.avro","size":167}],
    "named":true,"range":[125,167],"resume":{"offset":125,"skip":1},"options":{"batch_rows":"1"},
    "pinned_schema":"\"long\""}"#;

/// [`VERSION_1`] in a caller's storage, with one member replaced.
fn altered(member: &str, value: Value) -> rangeio_avro::Result<Source> {
    let mut descriptor: Value = serde_json::from_str(&VERSION_1.replace("a.avro", "0")).unwrap();
    descriptor[member] = value;
    Source::from_descriptor_in(Arc::new(Shelf::new([beam_vector()])), &descriptor.to_string())
}

#[test]
fn a_version_1_descriptor_opens() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), "a.avro", &beam_vector().bytes);
    let text = VERSION_1.replace("DIRECTORY", folder.path().to_str().unwrap());
    assert_eq!(all(&Source::from_descriptor(&text).unwrap()), [103, 104]);
    assert_eq!(all(&Source::from_descriptor(&format!("\u{feff}{text}\r\n")).unwrap()), [103, 104]);
}

#[test]
fn a_descriptor_keeps_the_options_and_the_files_once_they_are_matched() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), "a.avro", &numbered("null", &[2]).bytes);
    let source = Source::new(folder.path().join("*.avro"), &options(&[("columns", "id")])).unwrap();
    let unmatched = source.descriptor().unwrap();
    source.validate().unwrap();
    let matched = source.descriptor().unwrap();
    save(folder.path(), "b.avro", &numbered_from(2, "null", &[1]).bytes);
    assert_eq!(all(&Source::from_descriptor(&unmatched).unwrap()), ids(0..3));
    let opened = Source::from_descriptor(&matched).unwrap();
    assert_eq!((all(&opened), opened.arrow_schema().unwrap().fields().len()), (ids(0..2), 1));
    assert_eq!(opened.descriptor().unwrap(), matched);
}

#[test]
fn bad_descriptors_are_refused() {
    for text in ["", "{}", "[]", "a.avro", r#"{"rangeio_source":1}"#, &VERSION_1[..80]] {
        refused(Source::from_descriptor(text), InvalidArgument, "invalid descriptor");
    }
    refused(altered("rangeio_source", json!(2)), Unsupported, "version 2");
    refused(altered("options", json!({"batch_rows": "0"})), InvalidArgument, "batch_rows");
    for (member, value) in [
        ("rnage", json!([0, 1])),
        ("range", json!([125, 100])),
        ("range", json!([0, 167])),
        ("range", json!([125, u64::MAX])),
        ("range", Value::Null),
        ("files", json!([])),
        ("files", json!([{"path": "0", "size": u64::MAX}])),
        ("resume", json!({"offset": 125, "skip": -1})),
    ] {
        refused(altered(member, value), InvalidArgument, "invalid descriptor");
    }
    unreadable(&altered("resume", json!({"offset": 125, "skip": 2})).unwrap(), InvalidArgument, "record 2 of 2");
}

#[test]
fn memory_has_no_descriptor_and_a_callers_storage_must_be_passed_again() {
    refused(beam_vector().source(&[]).descriptor(), InvalidArgument, "no descriptor");
    let text = Shelf::new([beam_vector()]).source(&[]).descriptor().unwrap();
    refused(Source::from_descriptor(&text), InvalidArgument, "caller's storage");
}
