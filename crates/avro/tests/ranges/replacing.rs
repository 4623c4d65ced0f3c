//! A file that is replaced while it is read gives one version, or an error.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rangeio_avro::ErrorKind::Changed;
use rangeio_avro::{FileInfo, Source, Storage, StorageFile};
use tempfile::TempDir;

use crate::files::{SCHEMA, row};
use crate::read::{refused, take, unreadable};
use crate::support::{Container, MARKER, long, options};

const RECORDS: i64 = 40;

/// Versions have one size, and are larger than a reader's buffer.
fn version(sign: i64) -> Vec<u8> {
    let blocks = (1..=RECORDS).map(|id| row(sign * id, [7; 200_000]));
    blocks.fold(Container::new(SCHEMA, "null"), |file, data| file.block(1, data)).bytes
}

fn saved() -> (TempDir, PathBuf, Source) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.avro");
    fs::write(&path, version(1)).unwrap();
    let source = Source::new(&path, &options(&[("threads", "4")])).unwrap();
    (folder, path, source)
}

/// As `cp -p` and rsync do, it keeps the modification time.
fn write_keeping_time(path: &Path, like: &Path, bytes: &[u8]) {
    let (before, touched) = (fs::metadata(like).unwrap(), |file: &fs::Metadata| {
        use std::os::unix::fs::MetadataExt;
        (file.ctime(), file.ctime_nsec())
    });
    let file = File::options().write(true).create(true).truncate(false).open(path).unwrap();
    file.write_all_at(bytes, 0).unwrap();
    // The file system's clock moves in steps.
    while file
        .set_modified(before.modified().unwrap())
        .and_then(|()| file.metadata())
        .is_ok_and(|now| touched(&now) == touched(&before))
    {}
}

fn rename_over(path: &Path, bytes: &[u8]) {
    write_keeping_time(&path.with_extension("new"), path, bytes);
    fs::rename(path.with_extension("new"), path).unwrap();
}

#[test]
fn a_file_that_is_overwritten_gives_no_record_of_its_new_version() {
    for keeps_time in [false, true] {
        let (_folder, path, source) = saved();
        let mut reader = source.reader().unwrap();
        take(&mut reader, 1).unwrap();
        write_keeping_time(&path, &path, &version(-1));
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        if !keeps_time {
            File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        let failure =
            std::iter::repeat_with(|| take(&mut reader, 1)).find(|read| !matches!(read.as_deref(), Ok([1..=RECORDS])));
        refused(failure.unwrap(), Changed, "changed");
    }
}

#[test]
fn pieces_never_open_two_versions() {
    let (_folder, path, source) = saved();
    let pieces = source.split(1 << 20).unwrap();
    let mut first = pieces[0].reader().unwrap();
    take(&mut first, 1).unwrap();
    rename_over(&path, &version(-1));
    unreadable(&source, Changed, "replaced");
    assert_eq!(take(&mut first, usize::MAX).unwrap(), [2, 3, 4, 5, 6]);
    unreadable(&pieces[1], Changed, "replaced");
}

#[test]
fn shipped_pieces_tell_a_replacement_from_a_copy() {
    let (_folder, path, source) = saved();
    let shipped = source.split(1 << 20).unwrap()[1].descriptor().unwrap();
    rename_over(&path, &version(1));
    assert_eq!(take(&mut Source::from_descriptor(&shipped).unwrap().reader().unwrap(), 1).unwrap(), [7]);

    let mut other = version(-1);
    for start in Vec::from_iter(memchr::memmem::find_iter(&other, &MARKER)) {
        other[start] ^= 1;
    }
    rename_over(&path, &other);
    unreadable(&Source::from_descriptor(&shipped).unwrap(), Changed, "another header");
}

#[test]
fn a_file_that_is_only_moved_linked_or_protected_is_read_to_its_end() {
    let changes: [fn(&Path) -> io::Result<()>; 5] = [
        |path| fs::rename(path, path.with_extension("done")),
        |path| fs::hard_link(path, path.with_extension("link")),
        |path| fs::set_permissions(path, Permissions::from_mode(0o400)),
        |path| fs::set_permissions(path, fs::metadata(path)?.permissions()),
        |path| fs::remove_file(path),
    ];
    for change in changes {
        let (_folder, path, source) = saved();
        let mut reader = source.reader().unwrap();
        take(&mut reader, 1).unwrap();
        change(&path).unwrap();
        assert_eq!(take(&mut reader, usize::MAX).unwrap(), Vec::from_iter(2..=RECORDS));
    }
}

/// Gives the next of its files each time that it is opened, with that file's version.
struct Shifting([(Vec<u8>, Option<&'static str>); 2], AtomicUsize);
struct Opened(Vec<u8>, Option<&'static str>);

impl Storage for Shifting {
    fn open(&self, _: &str) -> io::Result<Box<dyn StorageFile>> {
        let (bytes, version) = self.0[self.1.fetch_add(1, Relaxed).min(1)].clone();
        Ok(Box::new(Opened(bytes, version)))
    }
}

impl StorageFile for Opened {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn version(&mut self) -> io::Result<Option<String>> {
        Ok(self.1.map(str::to_owned))
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        io::Read::read(&mut &self.0[offset as usize..], buffer)
    }
}

#[test]
fn a_file_that_was_listed_without_a_version_keeps_the_schema_that_was_promised() {
    let file = |schema: &str| Container::new(schema, "null").block(1, long(1)).bytes;
    let (longs, ints) = (file(r#""long""#), file(r#""int" "#));
    for versions in [[(longs.clone(), None), (ints, None)], [(longs.clone(), Some("1")), (longs.clone(), Some("2"))]] {
        let listed = vec![FileInfo::new("a", longs.len() as u64)];
        let source = Source::from_storage(Arc::new(Shifting(versions, 0.into())), listed, &options(&[])).unwrap();
        source.arrow_schema().unwrap();
        refused(source.reader().unwrap().next_batch(), Changed, "changed");
    }
}
