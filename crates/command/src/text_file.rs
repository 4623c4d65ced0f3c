//! Small text files that flags name.

use crate::failure::Failure;

/// `kind` says in an error what the file is for.
pub(crate) fn read_text(kind: &str, path: &str) -> Result<String, Failure> {
    let unreadable = |cause: String| Failure::Failed(format!("cannot read the {kind} file {path}: {cause}"));
    match encoding_rs::UTF_8.decode(&std::fs::read(path).map_err(|error| unreadable(error.to_string()))?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(unreadable(format!("it is not {} text; save it as UTF-8", encoding.name()))),
    }
}
