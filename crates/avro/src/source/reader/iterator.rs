//! A reader's records as an iterator over values that the caller owns.

use apache_avro::types::Value;
use serde::de::DeserializeOwned;

use super::record::Record;
use super::sequential::Reader;
use crate::error::{Error, Result};

/// An iterator over a reader's records. It ends after an error in reading, and goes on after one in parsing.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Result, Source};
///
/// #[derive(serde::Deserialize)]
/// struct Trip {
///     fare: f64,
/// }
///
/// let reader = Source::new(path, &Options::new().columns(["fare"]))?.reader()?;
/// let fares: Vec<f64> = reader.deserialize::<Trip>().map(|trip| Ok(trip?.fare)).collect::<Result<_>>()?;
/// assert_eq!(fares.len(), 2000);
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct Records<F> {
    reader: Option<Reader>,
    parse: F,
}

impl Reader {
    /// The remaining records as values.
    pub fn values(self) -> Records<impl FnMut(&Record<'_>) -> Result<Value>> {
        self.parse(|record| record.to_value())
    }

    /// The remaining records as a type of the caller's. For a type that borrows, call [`Record::deserialize`].
    pub fn deserialize<T: DeserializeOwned>(self) -> Records<impl FnMut(&Record<'_>) -> Result<T>> {
        self.parse(|record| record.deserialize())
    }

    /// The remaining records, each passed through `parse`.
    pub fn parse<T, E: From<Error>, F: FnMut(&Record<'_>) -> Result<T, E>>(self, parse: F) -> Records<F> {
        Records { reader: Some(self), parse }
    }
}

impl<T, E: From<Error>, F: FnMut(&Record<'_>) -> Result<T, E>> Iterator for Records<F> {
    type Item = Result<T, E>;

    fn next(&mut self) -> Option<Self::Item> {
        let end = match self.reader.as_mut()?.next_record() {
            Ok(Some(record)) => return Some((self.parse)(&record)),
            end => end.err(),
        };
        self.reader = None;
        end.map(|error| Err(error.into()))
    }
}
