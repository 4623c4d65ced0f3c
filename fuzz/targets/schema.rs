//! Any text as a writer schema, a reader schema and columns, followed by a record. Zero bytes part the four.

#![no_main]

use rangeio_avro::Source;
use rangeio_fuzz::support::Container;
use rangeio_fuzz::{checked, options, read_all};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(4, |&byte| byte == 0);
    let [writer, reader, columns] = [(); 3].map(|()| String::from_utf8_lossy(parts.next().unwrap_or_default()));
    let file = Container::new(&writer, "null").block(1, parts.next().unwrap_or_default());
    let given = [("schema", &*reader), ("columns", &*columns)];
    let given: Vec<_> = given.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    let Ok(source) = checked(Source::from_bytes(file.bytes, &options(&given))) else { return };
    checked(source.arrow_schema()).ok();
    read_all(&source);

    // A schema that is printed is one that can be read again.
    if let Ok(printed) = checked(source.avro_schema())
        && let Err(error) = Source::from_bytes([], &options(&[("schema", &printed)]))
    {
        assert_eq!(error.kind(), rangeio_avro::ErrorKind::Limit, "{printed}: {error}");
    }
});
