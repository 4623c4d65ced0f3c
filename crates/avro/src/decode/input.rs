//! Reads Avro's primitive encodings from a slice, with every bound checked.

use crate::error::{Error, Result};
use crate::varint;

#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub(super) &'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub(super) fn long(&mut self) -> Result<i64> {
        if let Some((&byte @ ..0x80, rest)) = self.0.split_first() {
            self.0 = rest;
            return Ok(varint::unzigzag(byte.into()));
        }
        match varint::read(self.0) {
            Ok((value, length)) => {
                self.0 = &self.0[length..];
                Ok(value)
            }
            Err(varint::Invalid::CutOff) => Err(ended()),
            Err(varint::Invalid::TooLong) => Err(Error::damaged("an integer is malformed")),
        }
    }

    #[inline(always)]
    pub(super) fn int(&mut self) -> Result<i32> {
        let value = self.long()?;
        i32::try_from(value).map_err(|_| Error::damaged(format!("{value} is too large for an int")))
    }

    #[inline(always)]
    pub(super) fn boolean(&mut self) -> Result<bool> {
        match self.array()? {
            [byte @ (0 | 1)] => Ok(byte == 1),
            [byte] => Err(Error::damaged(format!("the byte {byte} is not a boolean"))),
        }
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&bytes, rest) = self.0.split_first_chunk().ok_or_else(ended)?;
        self.0 = rest;
        Ok(bytes)
    }

    #[inline(always)]
    pub(super) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(ended)
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.long()?;
        self.take(usize::try_from(length).map_err(|_| Error::damaged(format!("the length {length} is negative")))?)
    }

    #[inline(always)]
    pub(super) fn text(&mut self) -> Result<&'a str> {
        simdutf8::basic::from_utf8(self.bytes()?).map_err(|_| not_utf8())
    }

    /// Reads an index into `choices`, which are a union's branches or an enum's symbols.
    #[inline(always)]
    pub(super) fn choice<'c, T>(&mut self, choices: &'c [T], what: &str) -> Result<(usize, &'c T)> {
        let index = self.long()?;
        let found = usize::try_from(index).ok().and_then(|index| Some((index, choices.get(index)?)));
        found.ok_or_else(|| Error::damaged(format!("there is no {what} {index}: the schema has {}", choices.len())))
    }

    /// The number of items in the next stretch of an array or map; 0 ends it.
    #[inline(always)]
    pub(super) fn item_count(&mut self) -> Result<u64> {
        let count = self.long()?;
        if count < 0 {
            // The stretch's size in bytes. Trusting it would let a wrong one go unnoticed.
            self.long()?;
        }
        Ok(count.unsigned_abs())
    }

    /// What was read since `earlier`.
    #[inline(always)]
    pub(super) fn since(&self, earlier: Input<'a>) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}

#[cold]
pub(super) fn ended() -> Error {
    Error::damaged("the block's data ends before its records do")
}

#[cold]
pub(super) fn not_utf8() -> Error {
    Error::damaged("a string is not valid UTF-8 (invalid_utf8=replace mends it)")
}
