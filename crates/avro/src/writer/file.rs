//! Puts finished blocks into a file, or into one file after another.

use std::io::{self, Write};

use crate::container::{FRAME_BYTES, Framer};
use crate::error::{Error, Result};
use crate::storage::Draft;

/// Where a writer's bytes go.
pub trait Destination: Write + Send {
    /// Whether `bytes` more belong in another file.
    fn lacks_room_for(&self, _bytes: u64) -> bool {
        false
    }

    /// The file is whole. Whatever is written next begins another.
    fn end_file(&mut self) -> io::Result<()> {
        self.flush()
    }
}

impl<D: Destination + ?Sized> Destination for &mut D {
    fn lacks_room_for(&self, bytes: u64) -> bool {
        (**self).lacks_room_for(bytes)
    }

    fn end_file(&mut self) -> io::Result<()> {
        (**self).end_file()
    }
}

impl Destination for Box<dyn Write + Send + '_> {}

impl Destination for Draft {
    fn end_file(&mut self) -> io::Result<()> {
        self.publish().map_err(Error::into_io)
    }
}

pub(super) struct Files<'a> {
    destination: Box<dyn Destination + 'a>,
    /// Empty until the schema is known.
    pub(super) header: Vec<u8>,
    open: Option<Framer>,
    pub(super) bytes: u64,
}

/// Counts what passes.
struct Counted<'a>(&'a mut dyn Write, &'a mut u64);

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| *self.1 += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<'a> Files<'a> {
    pub(super) fn new(destination: Box<dyn Destination + 'a>) -> Self {
        Self { destination, header: Vec::new(), open: None, bytes: 0 }
    }

    pub(super) fn block(&mut self, records: u64, payload: &[u8]) -> Result<()> {
        if self.open.is_some() && self.destination.lacks_room_for((payload.len() + 2 * FRAME_BYTES) as u64) {
            self.end()?;
        }
        self.framed(|framer, out| framer.block(records, payload, out))
    }

    pub(super) fn end(&mut self) -> Result<()> {
        self.framed(|framer, out| framer.end(out))?;
        self.open = None;
        self.destination.end_file().map_err(|error| Error::io(&error))
    }

    fn framed(&mut self, write: impl FnOnce(&mut Framer, &mut dyn Write) -> io::Result<()>) -> Result<()> {
        let out = &mut Counted(&mut self.destination, &mut self.bytes);
        let framer = match &mut self.open {
            Some(framer) => Ok(framer),
            none => Framer::begin(&self.header, out).map(|framer| none.insert(framer)),
        };
        framer.and_then(|framer| write(framer, out)).map_err(|error| Error::io(&error))
    }
}
