//! Where a format's bytes go: standard output, one file, or one file after another in a folder.

use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rangeio_avro::internal::{Destination, Draft, DraftFolder, StagedFile, first_within};
use rangeio_avro::{Options, Source};

use crate::failure::Failure;
use crate::signals::discard_when_stopped;
use crate::stdout::Output;

pub(crate) struct Parts<'a> {
    target: Target<'a>,
    /// The size that a file should not pass.
    pub(super) file_size: u64,
    in_file: u64,
    pub(super) files: u64,
    pub(super) bytes: u64,
}

enum Target<'a> {
    Standard(Output),
    File(Draft),
    Folder { folder: &'a DraftFolder, below: &'a str, open: Option<Box<dyn StagedFile>> },
}

impl<'a> Parts<'a> {
    fn new(target: Target<'a>, file_size: u64) -> Self {
        Self { target, file_size, in_file: 0, files: 0, bytes: 0 }
    }

    pub(crate) fn standard() -> Result<Self, Failure> {
        Ok(Self::new(Target::Standard(Output::standard()?), u64::MAX))
    }

    /// A file that appears only once it is whole, or else standard output. `schema` is the path that `--schema` gave.
    pub(crate) fn single(
        file: Option<&Path>,
        source: &Source,
        schema: Option<&str>,
        options: &Options,
    ) -> Result<Self, Failure> {
        let standard = Output::standard()?;
        let Some(path) = file else { return Ok(Self::new(Target::Standard(standard), u64::MAX)) };
        let existing = fs::metadata(path).ok();
        let is_output =
            |file: io::Result<Metadata>| file.ok().zip(existing.as_ref()).is_some_and(|(a, b)| is_same(&a, b));
        let inputs = || Ok::<_, Failure>(source.files()?.iter().map(|file| &*file.path).chain(schema));
        let is_linked = existing.is_some() && inputs()?.any(|input| is_output(fs::metadata(input)));
        if is_linked || first_within(&path.to_string_lossy(), inputs()?).is_some() {
            return Err(Failure::Usage(format!("the output {} is also an input, or holds one", path.display())));
        }
        // Such as /dev/stdout. A rename would drop what else is written there.
        if is_output(standard.writer.get_ref().metadata()) {
            return Ok(Self::new(Target::Standard(standard), u64::MAX));
        }
        let draft = Draft::new(path, options).map_err(Failure::of_output)?;
        discard_when_stopped(draft.discarder())?;
        Ok(Self::new(Target::File(draft), u64::MAX))
    }

    /// `below` is empty or ends in a slash.
    pub(crate) fn in_folder(folder: &'a DraftFolder, below: &'a str, file_size: u64) -> Self {
        Self::new(Target::Folder { folder, below, open: None }, file_size)
    }

    pub(crate) fn is_terminal(&self) -> bool {
        matches!(&self.target, Target::Standard(output) if output.writer.get_ref().is_terminal())
    }

    /// How many more bytes the file takes.
    pub(super) fn room(&self) -> u64 {
        self.file_size.saturating_sub(self.in_file)
    }

    fn writer(&mut self) -> io::Result<&mut dyn Write> {
        Ok(match &mut self.target {
            Target::Standard(output) => &mut output.writer,
            Target::File(draft) => draft,
            Target::Folder { open: Some(file), .. } => file,
            Target::Folder { folder, below, open } => {
                open.insert(folder.part(below, self.files as usize).map_err(rangeio_avro::Error::into_io)?)
            }
        })
    }
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

impl Write for Parts<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.writer()?.write(bytes)?;
        (self.in_file, self.bytes) = (self.in_file + count as u64, self.bytes + count as u64);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer()?.flush()
    }
}

impl Destination for Parts<'_> {
    /// An empty file takes anything.
    fn lacks_room_for(&self, bytes: u64) -> bool {
        self.in_file > 0 && bytes > self.room()
    }

    fn end_file(&mut self) -> io::Result<()> {
        self.flush()?;
        let ended = match &mut self.target {
            Target::Standard(_) => Ok(()),
            Target::File(draft) => draft.publish(),
            Target::Folder { open, .. } => open.take().map_or(Ok(()), |mut file| file.seal()),
        };
        (self.in_file, self.files) = (0, self.files + 1);
        ended.map_err(rangeio_avro::Error::into_io)
    }
}
