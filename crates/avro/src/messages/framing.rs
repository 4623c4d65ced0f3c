//! The marks by which a message names its writer's schema.

use std::fmt;

use crate::error::{Error, Result};

pub(super) const SINGLE_OBJECT: [u8; 2] = [0xc3, 0x01];
pub(super) const CONFLUENT_ID: u8 = 0;
const CONFLUENT_GUID: u8 = 1;

/// One message for a decoder.
#[derive(Clone, Copy, Default)]
pub struct Payload<'a> {
    /// `None` for a tombstone.
    pub data: Option<&'a [u8]>,
    /// The mark, if a header has it. The data is then only the record.
    pub header: Option<&'a [u8]>,
}

/// Plain numbers, so that two are compared without a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Mark {
    pub(super) form: Form,
    pub(super) number: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Bare,
    Fingerprint,
    Id,
    Guid,
}

impl Mark {
    pub(super) const BARE: Self = Self { form: Form::Bare, number: 0 };

    /// The mark that `bytes` start with, and what follows it.
    #[inline]
    pub(super) fn split(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (form, (number, rest)) = match bytes {
            [CONFLUENT_ID, rest @ ..] => {
                (Form::Id, rest.split_first_chunk().map(|(id, rest)| (u32::from_be_bytes(*id).into(), rest))?)
            }
            [CONFLUENT_GUID, rest @ ..] => {
                (Form::Guid, rest.split_first_chunk().map(|(guid, rest)| (u128::from_be_bytes(*guid), rest))?)
            }
            _ => {
                let (fingerprint, rest) = bytes.strip_prefix(&SINGLE_OBJECT)?.split_first_chunk()?;
                (Form::Fingerprint, (u64::from_le_bytes(*fingerprint).into(), rest))
            }
        };
        Some((Self { form, number }, rest))
    }

    /// A message's mark, from its header if it has one, and its record.
    #[inline]
    pub(super) fn of<'a>(data: &'a [u8], header: Option<&[u8]>) -> Result<(Self, &'a [u8])> {
        match header.map(Self::split) {
            None => Self::split(data).ok_or_else(|| unmarked(data)),
            Some(Some((mark, []))) => Ok((mark, data)),
            Some(_) => Err(Error::damaged("the header that should name its schema holds no id or GUID")),
        }
    }

    pub(super) fn fingerprint(self) -> [u8; 8] {
        (self.number as u64).to_le_bytes()
    }

    pub(super) fn guid(self) -> String {
        let digits = format!("{:032x}", self.number);
        [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::Bare => f.write_str("no mark"),
            Form::Fingerprint => write!(f, "fingerprint {}", hex(&self.fingerprint())),
            Form::Id => write!(f, "id {}", self.number),
            Form::Guid => write!(f, "GUID {}", self.guid()),
        }
    }
}

/// That of a message in the single-object encoding.
pub fn fingerprint_of(data: &[u8]) -> Option<[u8; 8]> {
    Mark::split(data).filter(|(mark, _)| mark.form == Form::Fingerprint).map(|(mark, _)| mark.fingerprint())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cold]
fn unmarked(data: &[u8]) -> Error {
    const ADVICE: &str = "if it is Avro with no mark, set framing=bare and give its writer's schema";
    match data {
        [] => Error::damaged("the message is empty, which is neither a record nor a tombstone"),
        [b'O', b'b', b'j', 1, ..] => Error::damaged("the message is a whole Avro file; read it as a source of bytes"),
        [CONFLUENT_ID | CONFLUENT_GUID, ..] | [0xc3] | [0xc3, 0x01, ..] => {
            Error::damaged("the message ends inside the mark that names its schema").with_advice(ADVICE)
        }
        _ => {
            let (start, marks) = (hex(&data[..data.len().min(2)]), "single-object (c301) or Confluent's (00 or 01)");
            Error::damaged(format!("the message starts with {start}, and not with a mark, {marks}")).with_advice(ADVICE)
        }
    }
}
