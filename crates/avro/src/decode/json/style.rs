//! The kinds of JSON that records can be written as.

/// How records are written as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JsonStyle {
    /// Unions as their value, logical types as text, bytes as Base64.
    Plain,
    /// The same, but bytes that are UTF-8 are written as text.
    TextBytes,
    /// The JSON encoding of Avro's specification.
    Avro,
}
