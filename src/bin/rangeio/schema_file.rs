//! The file that `--schema` names: a schema's text, or an Avro file whose header has one.

use std::fs::File;
use std::io::{Cursor, Read};

use rangeio::{ErrorKind, Options, Source};

use crate::failure::Failure;
use crate::text_file::{decode_text, unreadable};

const AVRO_MAGIC: &[u8] = b"Obj\x01";

/// `options` give an object store's credentials and the limit on a header.
pub(crate) fn read_schema(path: &str, options: &Options) -> Result<String, Failure> {
    let path = path.strip_prefix("file://").unwrap_or(path);
    let source = if path.contains("://") {
        Source::new(path, options)
    } else {
        // It may be a pipe, so it is opened once.
        let failed = |error| unreadable("schema", path, error);
        let (mut file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
        file.by_ref().take(AVRO_MAGIC.len() as u64).read_to_end(&mut bytes).map_err(failed)?;
        if bytes != AVRO_MAGIC {
            file.read_to_end(&mut bytes).map_err(failed)?;
            return decode_text("schema", path, &bytes);
        }
        Source::from_stream(path, Cursor::new(bytes).chain(file), options)
    };
    match source.and_then(|source| source.header()) {
        Ok(header) => Ok(header.schema().to_owned()),
        Err(error) if error.kind() == ErrorKind::NotAvro => {
            Err(Failure::Failed(format!("a schema at a URL must be an Avro file; download one that is JSON: {error}")))
        }
        Err(error) => Err(Failure::Failed(format!("cannot read the schema file: {error}"))),
    }
}
