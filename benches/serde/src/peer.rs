//! The two ways to give a file to `serde_avro_fast`.
//!
//! That crate passes every decimal through `rust_decimal`, whereas rangeio hands over its bytes. So that both do the
//! same work for the same structs, the peer sees a header in which that logical type has an unknown name.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Result};
use std::path::Path;

use memmap2::{MmapMut, MmapOptions};

/// Every shape's header is within this.
const HEADER_BYTES: usize = 4 << 10;
const BUFFER_BYTES: usize = 256 << 10;

pub fn mapped(path: &Path) -> Result<MmapMut> {
    // SAFETY: nothing changes the benchmark's files while it runs. The mapping is private, so the file stays as it is.
    let mut bytes = unsafe { MmapOptions::new().map_copy(&File::open(path)?) }?;
    hide_decimals(&mut bytes[..HEADER_BYTES]);
    Ok(bytes)
}

pub fn buffered(path: &Path) -> Result<impl BufRead> {
    let (mut file, mut header) = (File::open(path)?, vec![0; HEADER_BYTES]);
    file.read_exact(&mut header)?;
    hide_decimals(&mut header);
    Ok(BufReader::with_capacity(BUFFER_BYTES, Cursor::new(header).chain(file)))
}

fn hide_decimals(header: &mut [u8]) {
    const NAME: &[u8] = br#""decimal""#;
    while let Some(at) = header.windows(NAME.len()).position(|window| window == NAME) {
        header[at + 1] = b'_';
    }
}
