//! Where data goes: standard output, or a file that appears only once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rangeio::Source;
use tempfile::TempPath;

use crate::failure::Failure;

pub(crate) struct Output {
    pub(crate) writer: BufWriter<File>,
    /// The draft, which is removed on drop, and what it becomes.
    rename: Option<(TempPath, PathBuf)>,
}

impl Output {
    pub(crate) fn standard() -> Result<Self, Failure> {
        // `Stdout` would search every batch for its last line break.
        Ok(Self::direct(io::stdout().as_fd().try_clone_to_owned()?.into()))
    }

    fn direct(file: File) -> Self {
        Self { writer: BufWriter::new(file), rename: None }
    }

    pub(crate) fn file(path: &Path) -> Result<Self, Failure> {
        let existing = fs::metadata(path).ok();
        if let Some(existing) = &existing {
            // Such as /dev/stdout. A rename would drop what else is written there.
            let standard = Self::standard()?;
            if standard.writer.get_ref().metadata().is_ok_and(|own| is_same(&own, existing)) {
                return Ok(standard);
            }
        }
        Self::open(path, existing).map_err(|error| Failure::Failed(format!("cannot write {}: {error}", path.display())))
    }

    fn open(path: &Path, existing: Option<fs::Metadata>) -> io::Result<Self> {
        let (target, kept) = match existing {
            Some(existing) if !existing.is_file() => return Ok(Self::direct(File::create(path)?)),
            Some(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
            None => (std::path::absolute(path)?, None),
        };
        let mut draft = tempfile::Builder::new();
        draft.prefix(".rangeio-").permissions(kept.clone().unwrap_or(fs::Permissions::from_mode(0o666)));
        let (file, draft) = draft.tempfile_in(target.parent().unwrap_or(&target))?.into_parts();
        crate::signals::remove_when_stopped(&draft)?;
        // The umask applied when the draft was made. A file system without permissions may refuse this.
        _ = kept.map(|permissions| file.set_permissions(permissions));
        Ok(Self { writer: BufWriter::new(file), rename: Some((draft, target)) })
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.writer.get_ref().is_terminal()
    }

    pub(crate) fn line(&mut self, line: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.writer, "{line}")
    }

    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        self.writer.flush()?;
        if let Some((draft, target)) = self.rename {
            self.writer.get_ref().sync_data()?;
            draft.persist(target).map_err(io::Error::from)?;
        }
        Ok(())
    }
}

pub(crate) fn refuse_an_input(output: &Path, source: &Source, schema: Option<&str>) -> Result<(), Failure> {
    let Ok(existing) = fs::metadata(output) else { return Ok(()) };
    let mut inputs = source.files()?.iter().map(|file| &*file.path).chain(schema);
    if inputs.any(|path| fs::metadata(path).is_ok_and(|input| is_same(&input, &existing))) {
        return Err(Failure::Usage(format!("the output {} is also an input", output.display())));
    }
    Ok(())
}

fn is_same(one: &fs::Metadata, other: &fs::Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

pub(crate) fn print_line(line: impl std::fmt::Display) -> Result<(), Failure> {
    let mut output = Output::standard()?;
    output.line(line)?;
    output.finish()
}
