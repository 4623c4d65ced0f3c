//! Reads pages, and parts of them, from a file that may be shorter.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

pub(super) fn is_page_size(length: usize) -> bool {
    length >= 512 && length.is_power_of_two()
}

/// Bytes past the end of the file are zero.
pub(super) fn bytes_at<const N: usize>(file: &File, offset: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    read_or_zero(file, &mut bytes, offset).map(|_| bytes)
}

pub(super) fn read_or_zero(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<bool> {
    let mut done = 0;
    while done < buffer.len() {
        match file.read_at(&mut buffer[done..], offset + done as u64) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    buffer[done..].fill(0);
    Ok(done == buffer.len())
}
