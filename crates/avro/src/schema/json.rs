//! Reads a schema's JSON, with comments and Python's extensions, to any allowed depth.

use std::io::Read;

use json_comments::{CommentSettings, StripComments};
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::stack;

/// A nested record takes an object, its list of fields, a field and perhaps a union.
const JSON_LEVELS_PER_TYPE: usize = 4;
/// A type takes a few JSON values: the field, its name, documentation, default and so on.
const JSON_VALUES_PER_TYPE: usize = 8;

/// Parses `text` and lends it to `consume`, with enough stack to build, print and drop it.
pub(super) fn with_json<T>(text: &str, limits: &ParsedOptions, consume: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
    let (json, depth) = standard_json(text, limits)?;
    stack::with_room(depth, || consume(&parse_json(&json)?))
}

/// The text as standard JSON that is within the limits, and how deep it nests.
pub(super) fn standard_json(text: &str, limits: &ParsedOptions) -> Result<(Vec<u8>, usize)> {
    if text.len() > limits.max_header_bytes {
        return Err(Error::limit("the schema is too long", "max_header_bytes", limits.max_header_bytes));
    }
    let json = without_extensions(&without_comments(text.strip_prefix('\u{feff}').unwrap_or(text)));
    let (depth, values) = measure(&json);
    if depth / JSON_LEVELS_PER_TYPE > limits.max_schema_depth {
        return Err(too_deep(limits));
    }
    if values / JSON_VALUES_PER_TYPE > limits.max_schema_nodes {
        return Err(too_large(limits));
    }
    Ok((json, depth))
}

/// The stack must have room for its depth, until the value is dropped.
pub(super) fn parse_json(json: &[u8]) -> Result<Value> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    parser.disable_recursion_limit();
    let value = Value::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    value.map_err(|error| invalid(format!("it is not valid JSON: {error}")))
}

/// Comments become spaces, so errors keep their line and column.
fn without_comments(text: &str) -> Vec<u8> {
    let mut json = text.as_bytes().to_vec();
    if StripComments::with_settings(CommentSettings::c_style(), text.as_bytes()).read_exact(&mut json).is_err() {
        // The last byte blanked was a slash that starts no comment. The JSON parser will say where it is.
        if let Some((blanked, byte)) = json.iter_mut().zip(text.bytes()).rfind(|(now, before)| **now != *before) {
            *blanked = byte;
        }
    }
    for line_break in memchr::memchr_iter(b'\n', text.as_bytes()) {
        json[line_break] = b'\n';
    }
    json
}

/// Python writes a bare `NaN` or `Infinity`, which gets Java's quotes, and half a surrogate pair, which becomes U+FFFD.
fn without_extensions(json: &[u8]) -> Vec<u8> {
    let unit = |text: &[u8]| u16::from_str_radix(str::from_utf8(text.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok();
    let (mut standard, mut rest, mut in_string) = (Vec::with_capacity(json.len()), json, false);
    while let Some(&byte) = rest.first() {
        let (length, replacement): (usize, Option<&[u8]>) = match byte {
            b'\\' if in_string => match unit(rest) {
                Some(0xd800..0xdc00) if matches!(unit(&rest[6..]), Some(0xdc00..0xe000)) => (12, None),
                Some(0xd800..0xe000) => (6, Some(b"\\ufffd")),
                _ => (rest.len().min(2), None),
            },
            _ if in_string && byte != b'"' => (memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len()), None),
            b'N' if rest.starts_with(b"NaN") => (3, Some(b"\"NaN\"")),
            b'I' if rest.starts_with(b"Infinity") => (8, Some(b"\"Infinity\"")),
            b'-' if rest.starts_with(b"-Infinity") => (9, Some(b"\"-Infinity\"")),
            _ => (1, None),
        };
        in_string ^= byte == b'"';
        standard.extend_from_slice(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    standard
}

/// The deepest nesting and roughly the number of values, found before anything is built.
fn measure(json: &[u8]) -> (usize, usize) {
    let (mut depth, mut deepest, mut values, mut in_string) = (0usize, 0, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            _ if in_string => {}
            b'[' | b'{' => {
                depth += 1;
                deepest = deepest.max(depth);
                // A parsed object takes as much memory as a whole type, however little it holds.
                values += if *byte == b'{' { JSON_VALUES_PER_TYPE } else { 1 };
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
    }
    (deepest, values)
}

pub(super) fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidSchema, format!("invalid schema: {cause}"))
}

pub(crate) fn too_deep(limits: &ParsedOptions) -> Error {
    Error::limit("the schema is nested too deep", "max_schema_depth", limits.max_schema_depth)
}

pub(crate) fn too_large(limits: &ParsedOptions) -> Error {
    Error::limit("the schema unfolds into too many types", "max_schema_nodes", limits.max_schema_nodes)
}
