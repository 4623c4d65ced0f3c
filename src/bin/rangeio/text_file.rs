//! Small text files that flags name. `kind` says in an error what the file is for.

use std::fmt::Display;

use crate::failure::Failure;

pub(crate) fn read_text(kind: &str, path: &str) -> Result<String, Failure> {
    decode_text(kind, path, &std::fs::read(path).map_err(|error| unreadable(kind, path, error))?)
}

pub(crate) fn decode_text(kind: &str, path: &str, bytes: &[u8]) -> Result<String, Failure> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            Err(unreadable(kind, path, format!("it is not {} text; save it as UTF-8", encoding.name())))
        }
    }
}

pub(crate) fn unreadable(kind: &str, path: &str, cause: impl Display) -> Failure {
    Failure::Failed(format!("cannot read the {kind} file {path}: {cause}"))
}
