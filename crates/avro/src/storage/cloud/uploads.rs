//! Writes objects. A multipart upload is seen only once it is completed, so that waits until all are whole.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{MultipartId, ObjectStore, PutOptions, PutPayload};

use super::client::Root;
use super::fault::{Fault, with_retries};
use super::listing;
use super::transport::for_data;
use crate::error::{Error, Result};
use crate::storage::staging::{StagedFile, Staging, StagingFolder};
use crate::sync::lock;

/// S3 takes 10,000 parts of at least 5 MiB. So the size doubles after each thousand, which reaches past 5 TiB.
const FIRST_PART_BYTES: usize = 8 << 20;
const PARTS_PER_SIZE: usize = 1000;
const PARTS_IN_FLIGHT: usize = 4;
const REQUESTS_AT_ONCE: usize = 32;
/// Azure deletes at most this many in one request.
const KEYS_PER_DELETE: usize = 256;
/// Files of less than one part wait in memory, up to this much for all. Each then takes one request and not three.
const MAX_HELD_BYTES: usize = 8 << 20;

enum Staged {
    Open(MultipartId),
    Sealed(MultipartId, Vec<PartId>),
    Held(PutPayload),
}

#[derive(Default)]
struct Unrevealed {
    files: HashMap<Path, Staged>,
    held_bytes: usize,
}

/// The objects whose keys start with `prefix`.
#[derive(Clone)]
pub(super) struct Uploads(Arc<Shared>);

struct Shared {
    root: Root,
    prefix: String,
    objects: Arc<dyn ObjectStore>,
    parts: Arc<dyn MultipartStore>,
    /// `None` once they are discarded.
    unrevealed: Mutex<Option<Unrevealed>>,
}

impl Uploads {
    pub(super) fn new(root: Root, prefix: String) -> Result<Self> {
        let (objects, parts) = root.bucket().ok_or_else(|| Error::internal("uploads to a web server"))?;
        Ok(Self(Arc::new(Shared { root, prefix, objects, parts, unrevealed: Mutex::new(Some(Unrevealed::default())) })))
    }

    fn paths(&self, names: &[String]) -> Result<Vec<Path>> {
        names.iter().map(|name| self.0.path(name)).collect()
    }

    /// Makes a request for each item, several at once, until one fails.
    fn each<T, F>(&self, items: Vec<T>, request: impl Fn(Arc<Shared>, T) -> F + Send + 'static) -> Result<()>
    where
        T: Send + 'static,
        F: Future<Output = Result<()>> + Send,
    {
        let shared = self.0.clone();
        let requests = stream::iter(items).map(move |item| request(shared.clone(), item));
        self.0.root.client.runtime.wait(async { requests.buffer_unordered(REQUESTS_AT_ONCE).try_collect().await })?
    }
}

impl Shared {
    fn path(&self, name: &str) -> Result<Path> {
        Ok(self.root.target(&format!("{}{name}", self.prefix))?.path)
    }

    fn with<T>(&self, change: impl FnOnce(&mut Unrevealed) -> T) -> Result<T> {
        lock(&self.unrevealed).as_mut().map(change).ok_or_else(Error::cancelled)
    }

    async fn ask<T, F>(&self, path: &Path, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        let failed = |fault: Fault| Error::from(fault).in_file(&self.root.name_of(path.as_ref()));
        with_retries(self.root.retries, request).await.map_err(failed)
    }

    async fn put(&self, path: &Path, contents: PutPayload) -> Result<()> {
        let options = || PutOptions { extensions: for_data(), ..PutOptions::default() };
        self.ask(path, || self.objects.put_opts(path, contents.clone(), options())).await.map(drop)
    }

    async fn reveal(&self, path: Path) -> Result<()> {
        match self.with(|all| all.files.remove(&path))? {
            Some(Staged::Held(contents)) => self.put(&path, contents).await,
            Some(Staged::Sealed(id, parts)) => {
                // It stays known, so that it is aborted if this fails.
                self.with(|all| all.files.insert(path.clone(), Staged::Open(id.clone())))?;
                self.ask(&path, || self.parts.complete_multipart(&path, &id, parts.clone())).await?;
                self.with(|all| drop(all.files.remove(&path)))
            }
            _ => Err(Error::internal("a file was not sealed")),
        }
    }
}

impl Staging for Uploads {
    fn create(&self, name: &str) -> Result<Box<dyn StagedFile>> {
        let (shared, path, (buffer, running, done)) = (self.0.clone(), self.0.path(name)?, Default::default());
        Ok(Box::new(Upload { shared, path, id: None, buffer, running, done }))
    }

    fn reveal(&self) -> Result<()> {
        let paths = self.0.with(|all| all.files.keys().cloned().collect())?;
        self.each(paths, async |shared, path| shared.reveal(path).await)
    }

    /// It gives up at the first failure. The bucket's lifecycle rule must then remove the rest, as after a crash.
    fn discard(&self) {
        let mut unrevealed = lock(&self.0.unrevealed);
        let begun = unrevealed.take().into_iter().flat_map(|all| all.files).filter_map(|(path, staged)| match staged {
            Staged::Open(id) | Staged::Sealed(id, _) => Some((path, id)),
            Staged::Held(_) => None,
        });
        let begun: Vec<_> = begun.collect();
        drop(unrevealed);
        _ = self.each(begun, async |shared, (path, id)| {
            shared.parts.abort_multipart(&path, &id).await.map_err(|error| Fault::from(error).into())
        });
    }
}

impl StagingFolder for Uploads {
    fn is_atomic(&self) -> bool {
        false
    }

    fn contents(&self) -> Result<[Vec<String>; 2]> {
        let (root, prefix) = (self.0.root.clone(), self.0.prefix.clone());
        let (folder, runtime) = (root.name_of(&prefix), root.client.runtime);
        let listed = runtime.wait(listing::in_folder(root, prefix))??;
        let files = listed.files.into_iter().map(|file| file.path).collect();
        // The pages of a listing may overlap.
        let below = |urls: Vec<String>| {
            BTreeSet::from_iter(urls.iter().filter_map(|url| Some(url.strip_prefix(&folder)?.to_owned())))
        };
        Ok([files, listed.left_out].map(|urls| below(urls).into_iter().collect()))
    }

    fn put(&self, names: &[String], contents: &'static [u8]) -> Result<()> {
        self.each(self.paths(names)?, move |shared, path| async move {
            shared.put(&path, PutPayload::from_static(contents)).await
        })
    }

    fn remove(&self, names: &[String]) -> Result<()> {
        let some = self.paths(names)?.chunks(KEYS_PER_DELETE).map(<[Path]>::to_vec).collect();
        self.each(some, async |shared, paths: Vec<Path>| {
            let delete = || {
                let deleted = shared.objects.delete_stream(stream::iter(paths.clone()).map(Ok).boxed());
                // A request that is repeated finds some of them gone.
                let is_gone = |error: &object_store::Error| matches!(error, object_store::Error::NotFound { .. });
                deleted.filter(move |one| std::future::ready(!one.as_ref().is_err_and(is_gone))).try_collect::<Vec<_>>()
            };
            shared.ask(&paths[0], delete).await.map(drop)
        })
    }
}

struct Upload {
    shared: Arc<Shared>,
    path: Path,
    id: Option<MultipartId>,
    buffer: Vec<u8>,
    running: VecDeque<Receiver<Result<PartId>>>,
    done: Vec<PartId>,
}

impl Upload {
    fn next_part(&self) -> usize {
        self.done.len() + self.running.len()
    }

    fn begin(&mut self) -> Result<MultipartId> {
        let (shared, path) = (self.shared.clone(), self.path.clone());
        let id = self.shared.root.client.runtime.wait(async move {
            let id = shared.ask(&path, || shared.parts.create_multipart(&path)).await?;
            shared.with(|all| all.files.insert(path, Staged::Open(id.clone()))).map(|_| id)
        })??;
        Ok(self.id.insert(id).clone())
    }

    fn send_part(&mut self) -> Result<MultipartId> {
        let id = self.id.clone().map_or_else(|| self.begin(), Ok)?;
        self.wait_until(PARTS_IN_FLIGHT - 1)?;
        let (shared, path, index, own) = (self.shared.clone(), self.path.clone(), self.next_part(), id.clone());
        let (bytes, (reply, answer)) = (PutPayload::from(std::mem::take(&mut self.buffer)), mpsc::channel());
        self.shared.root.client.runtime.spawn(async move {
            drop(reply.send(shared.ask(&path, || shared.parts.put_part(&path, &own, index, bytes.clone())).await));
        });
        self.running.push_back(answer);
        Ok(id)
    }

    fn wait_until(&mut self, running: usize) -> Result<()> {
        for answer in self.running.drain(..self.running.len().saturating_sub(running)) {
            self.done.push(answer.recv().map_err(|_| Error::internal("a request panicked"))??);
        }
        Ok(())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A full part waits for more bytes, so that the last one is never empty.
        if self.buffer.len() == FIRST_PART_BYTES << (self.next_part() / PARTS_PER_SIZE) && !bytes.is_empty() {
            self.send_part().map_err(Error::into_io)?;
        }
        let room = (FIRST_PART_BYTES << (self.next_part() / PARTS_PER_SIZE)) - self.buffer.len();
        self.buffer.write(&bytes[..bytes.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl StagedFile for Upload {
    fn seal(&mut self) -> Result<()> {
        let (bytes, is_begun) = (self.buffer.len(), self.id.is_some());
        let is_held = self.shared.with(|all| {
            let fits = !is_begun && all.held_bytes + bytes <= MAX_HELD_BYTES;
            all.held_bytes += if fits { bytes } else { 0 };
            fits
        })?;
        let staged = if is_held {
            self.buffer.shrink_to_fit();
            Staged::Held(std::mem::take(&mut self.buffer).into())
        } else {
            let id = self.send_part()?;
            self.wait_until(0)?;
            Staged::Sealed(id, std::mem::take(&mut self.done))
        };
        self.shared.with(|all| drop(all.files.insert(self.path.clone(), staged)))
    }
}
