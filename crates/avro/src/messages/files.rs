//! Schemas in files: as text, or in the header of an Avro file.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::options::Options;
use crate::source::Source;

const AVRO_MAGIC: &[u8] = b"Obj\x01";

/// The schema in a local file, or in an Avro file at a URL. `options` give credentials and the limit on its size.
pub fn read_schema(path: &str, options: &Options) -> Result<String> {
    read(path, options, true).map(Option::unwrap_or_default)
}

/// Each distinct schema with its first file. In a folder, only `.avsc` files and Avro files count.
pub(super) fn read_all(locations: &[String], options: &Options) -> Result<Vec<(String, String)>> {
    let (mut schemas, mut seen) = (Vec::new(), HashSet::new());
    for location in locations {
        let (is_folder, source, mut is_empty) = (Path::new(location).is_dir(), Source::new(location, options)?, true);
        // A pipe is opened only once.
        let is_one_file = !is_folder && Path::new(location).exists();
        let paths = match is_one_file {
            true => vec![location.clone()],
            false => source.files()?.iter().map(|file| file.path.clone()).collect(),
        };
        for path in paths {
            if let Some(text) = read(&path, options, !is_folder || path.to_ascii_lowercase().ends_with(".avsc"))? {
                is_empty = false;
                schemas.extend(seen.insert(text.clone()).then_some((path, text)));
            }
        }
        if is_empty {
            return Err(
                Error::new(ErrorKind::NotFound, "the folder has no .avsc file and no Avro file").in_file(location)
            );
        }
    }
    Ok(schemas)
}

/// `None` for a file that is not Avro, unless it `may_be_text`.
fn read(path: &str, options: &Options, may_be_text: bool) -> Result<Option<String>> {
    let path = path.strip_prefix("file://").unwrap_or(path);
    let source = if path.contains("://") {
        Source::new(path, options)?
    } else {
        let failed = |error| Error::io(&error).in_file(path);
        let (mut file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
        file.by_ref().take(AVRO_MAGIC.len() as u64).read_to_end(&mut bytes).map_err(failed)?;
        if bytes != AVRO_MAGIC {
            let text = || text_of(Cursor::new(bytes).chain(file), options.parsed().max_header_bytes);
            return may_be_text.then(text).transpose().map_err(|error| error.in_file(path));
        }
        Source::from_stream(path, Cursor::new(bytes).chain(file), options)?
    };
    match source.header() {
        Ok(header) => Ok(Some(header.schema().to_owned())),
        Err(error) if error.kind() == ErrorKind::NotAvro => {
            Err(error.with_advice("a schema at a URL must be an Avro file, so download one that is JSON"))
        }
        Err(error) => Err(error),
    }
}

fn text_of(file: impl Read, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    if file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(|error| Error::io(&error))? > limit {
        return Err(Error::limit("the schema is too long", "max_header_bytes", limit));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            Err(Error::new(ErrorKind::InvalidSchema, format!("it is not {} text; save it as UTF-8", encoding.name())))
        }
    }
}
