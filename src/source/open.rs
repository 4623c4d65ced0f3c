//! Opens a source's files, and refuses one that has changed since it was listed.

use std::sync::Arc;

use super::remote::{Planned, RemoteFile};
use super::{Source, headers, lock};
use crate::container::{Blocks, Header, Window};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Budget;
use crate::options::{OnDamage, Values};
use crate::storage::{FileInfo, StorageFile, UNKNOWN_SIZE};

/// A pipe's header, and the pipe itself until a reader takes it.
pub(super) type ParkedStream = (Header, Option<Box<dyn StorageFile>>);

impl Source {
    /// Attaches `file` to `window` and reads its header. The caller will read on to `ahead`.
    pub(super) fn open(
        &self,
        file: &FileInfo,
        planned: Option<Planned>,
        window: &mut Window,
        ahead: u64,
    ) -> Result<Header> {
        if self.context.is_remote(file) {
            let (object, options, cancelled) = (self.context.stores.object(file)?, self.options(), window.cancelled());
            window.attach(Box::new(RemoteFile::new(object.clone(), file.size, planned, cancelled.clone())), file.size);
            let fetch = || Header::read(window, options.max_header_bytes, 0);
            return headers::get_or_fetch(&object, options, &cancelled, fetch);
        }
        if file.size == UNKNOWN_SIZE
            && let Some((header, stream)) = lock(&self.context.streams).get_mut(&file.path)
        {
            window.attach(stream.take().ok_or_else(|| Error::argument("a stream can be read only once"))?, file.size);
            return Ok(header.clone());
        }
        window.attach(self.context.storage.open(&file.path).map_err(|error| Error::io(&error))?, file.size);
        check_unchanged(file, window)?;
        Header::read(window, self.options().max_header_bytes, ahead)
    }

    pub(super) fn window(&self) -> Window {
        Window::new(&Budget::new(self.options().max_memory_bytes), Arc::default())
    }

    pub(super) fn header_of(&self, file: &FileInfo, planned: Option<Planned>) -> Result<Header> {
        if let Some((header, _)) = lock(&self.context.streams).get(&file.path) {
            return Ok(header.clone());
        }
        let mut window = self.window();
        let header = self.open(file, planned, &mut window, 0).map_err(|error| error.in_file(&file.path))?;
        if file.size == UNKNOWN_SIZE {
            lock(&self.context.streams).insert(file.path.clone(), (header.clone(), window.detach()));
        }
        Ok(header)
    }

    /// Whether reading goes on after `error` in the header of `file`.
    pub(super) fn passes_over(&self, file: &FileInfo, error: &Error) -> bool {
        let named = self.listing.matched.get().is_some_and(|matched| matched.named);
        let skips = self.options().on_damage == OnDamage::Skip && file.size != UNKNOWN_SIZE;
        !named && error.is_damage() && (file.size == 0 || skips)
    }
}

pub(super) fn blocks<'a>(window: &'a mut Window, header: &Header, options: &Values) -> Blocks<'a> {
    Blocks {
        window,
        marker: header.sync_marker(),
        first: header.size(),
        max_block_bytes: options.max_block_bytes,
        skip_damage: options.on_damage == OnDamage::Skip,
    }
}

pub(super) fn check_unchanged(listed: &FileInfo, window: &mut Window) -> Result<()> {
    let changed = |how: String| Error::new(ErrorKind::Changed, format!("the file changed since it was listed: {how}"));
    let file = window.file()?;
    let size = file.size().map_err(|error| Error::io(&error))?;
    if size != listed.size {
        return Err(changed(format!("it had {} bytes and has {size}", listed.size)));
    }
    let Some(listed) = &listed.version else { return Ok(()) };
    match file.version().map_err(|error| Error::io(&error))? {
        Some(version) if version != *listed => Err(changed(format!("its version was {listed} and is {version}"))),
        _ => Ok(()),
    }
}
