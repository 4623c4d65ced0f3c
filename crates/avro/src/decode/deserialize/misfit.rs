//! The error that a caller's `Deserialize` sees.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use super::table::Tag;
use crate::error::{Error, ErrorKind};

pub(super) type Result<T> = std::result::Result<T, Misfit>;

/// It keeps serde's trait off the public error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Misfit(Error);

impl From<Error> for Misfit {
    #[inline]
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl de::Error for Misfit {
    #[cold]
    fn custom<T: Display>(cause: T) -> Self {
        Self(Error::mismatch(cause.to_string()))
    }
}

impl Misfit {
    #[cold]
    pub(super) fn wrong_type(found: Tag, expected: &dyn Expected) -> Self {
        let found = match found {
            Tag::Null => "null",
            Tag::Boolean => "boolean",
            Tag::Int => "int",
            Tag::Long => "long",
            Tag::Float => "float",
            Tag::Double => "double",
            Tag::String => "string",
            Tag::Bytes => "bytes",
            Tag::Fixed => "fixed",
            Tag::Enum => "enum",
            Tag::Array => "array",
            Tag::Map => "map",
            Tag::Record => "record",
            Tag::Union => "union",
            Tag::Decimal | Tag::FixedDecimal => "decimal",
            Tag::BigDecimal => "big-decimal",
            Tag::Uuid | Tag::FixedUuid => "uuid",
            Tag::Duration => "duration",
        };
        de::Error::invalid_type(Unexpected::Other(&format!("Avro {found}")), expected)
    }

    #[cold]
    pub(super) fn value_before_key() -> Self {
        de::Error::custom("a visitor asked for a value before its key")
    }

    #[cold]
    pub(super) fn in_field(self, name: &str) -> Self {
        Self(self.0.in_field(name))
    }

    #[cold]
    pub(super) fn into_error(self, type_name: &str) -> Error {
        match self.0.kind() {
            ErrorKind::SchemaMismatch => self.0.summed_up(&format!("the record is not a {type_name}")),
            _ => self.0,
        }
    }
}
