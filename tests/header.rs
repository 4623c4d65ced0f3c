//! The committed C header is the one that the source generates.

#[test]
fn the_committed_header_is_current() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/rangeio.h"));
    assert!(generated == include_str!("../include/rangeio.h"), "include/rangeio.h is out of date: run `make header`");
}
