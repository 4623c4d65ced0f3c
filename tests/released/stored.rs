//! What each release stored opens whole. `stored/VERSION` holds a log with seen ids, an export and descriptors.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rangeio::log::{ID_ATTRIBUTE, Log, Message, Next, Options, Received, Subscriber};
use rangeio::{ErrorKind, FileInfo, JsonStyle, Source, Storage, StorageFile};
use tempfile::TempDir;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/stored");
const PART: &str = "export/part-0000000001.avro";

/// The third repeats the first's id.
fn messages() -> [Message; 4] {
    let with_id = |message: Message, id| message.with_key("key").with_attribute(ID_ATTRIBUTE, id);
    let mut full = Message::new([0, 255]).with_attribute("tag", "b").with_attribute("tag", "");
    full.attributes.insert("no values".into(), Vec::new());
    let mut null = Message::default().with_event_time(UNIX_EPOCH - Duration::from_nanos(1));
    null.data = None;
    [with_id(full, "1"), with_id(null, "2"), with_id(Message::new("again"), "1"), with_id(Message::new("new"), "3")]
}

fn options(pairs: &[(&str, &str)]) -> Options {
    pairs.iter().fold(Options::new(), |options, (key, value)| options.with(key, value).unwrap())
}

fn open(folder: &Path) -> Log {
    Log::open(folder.join("log.db").to_str().unwrap(), &Options::new()).unwrap()
}

fn rest_of(subscriber: &Subscriber) -> Vec<Received> {
    let next = || if let Next::Messages(batch) = subscriber.next(Duration::MAX).unwrap() { Some(batch) } else { None };
    std::iter::from_fn(next).flatten().collect()
}

fn whole(log: &Log, topic: &str) -> Vec<Received> {
    rest_of(&log.subscriber(&format!("all-{topic}"), &options(&[("topic", topic)])).unwrap())
}

/// Gives the files names that do not depend on where the folder is.
struct Bucket(PathBuf);
struct Object(File);

impl Storage for Bucket {
    fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>> {
        Ok(Box::new(Object(File::open(self.0.join(name))?)))
    }
}

impl StorageFile for Object {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset)
    }
}

fn part_in_bucket(folder: &Path, options: &rangeio::Options) -> Source {
    let file = FileInfo::new(PART, fs::metadata(folder.join(PART)).unwrap().len());
    Source::from_storage(Arc::new(Bucket(folder.into())), vec![file], options).unwrap()
}

/// Git keeps no modification times.
fn backdate_part(folder: &Path) {
    File::open(folder.join(PART)).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(1_800_000_000)).unwrap();
}

/// Adds four messages to `derived`, whose ids are computed.
fn import_and_copy(log: &Log, folder: &Path) {
    let (none, publisher) = (Options::new(), log.publisher("derived", &Options::new()).unwrap());
    publisher.import(&mut part_in_bucket(folder, &rangeio::Options::new()).reader().unwrap(), &none).unwrap();
    let subscriber = log.subscriber("mover", &options(&[("topic", "bare"), ("from", "beginning")])).unwrap();
    subscriber.copy_to(&publisher, &none).unwrap();
}

#[test]
#[ignore = "run it once for each release that changes a format"]
fn store_this_release() {
    let folder = Path::new(STORED).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir(&folder).unwrap();
    let log = open(&folder);
    for (topic, partitions, messages) in
        [("orders", 7, &messages()[..]), ("bare", 1, &[Message::new("a"), Message::new("b")]), ("derived", 1, &[])]
    {
        log.create_topic(topic, partitions).unwrap();
        let publisher = log.publisher(topic, &Options::new()).unwrap();
        publisher.publish_all(messages).and(publisher.flush()).unwrap();
    }
    let first_two = |name| {
        log.create_subscription(name, "orders").unwrap();
        log.subscriber(name, &options(&[("deduplicate", "true"), ("limit", "2")])).unwrap()
    };
    let billing = first_two("billing");
    assert_eq!(rest_of(&billing).len(), 2);
    billing.commit().unwrap();
    first_two("archive").export(folder.join("export"), &Options::new()).unwrap();
    backdate_part(&folder);
    import_and_copy(&log, &folder);

    let offsets = rangeio::Options::new().with("columns", "offset").unwrap();
    let after_one_record = |source: Source| {
        let mut reader = source.pin_schema().unwrap().reader().unwrap();
        reader.next_record().unwrap().unwrap();
        reader.control().checkpoint().unwrap().descriptor().unwrap()
    };
    std::env::set_current_dir(&folder).unwrap();
    let descriptors = [
        ("unmatched", Source::new("export/*.avro", &offsets).unwrap().descriptor().unwrap()),
        ("checkpoint", after_one_record(Source::new("export", &offsets).unwrap())),
        ("in-storage", after_one_record(part_in_bucket(&folder, &offsets))),
    ];
    for (name, text) in descriptors {
        fs::write(format!("{name}.json"), text.replace(folder.to_str().unwrap(), "FOLDER") + "\n").unwrap();
    }
    drop(billing);
    ["readers", "shm", "wal"].iter().for_each(|suffix| fs::remove_file(format!("log.db-{suffix}")).unwrap());
}

fn copies() -> Vec<TempDir> {
    let copy = |release: io::Result<fs::DirEntry>| {
        let copy = tempfile::tempdir().unwrap();
        let status = Command::new("cp").arg("-R").arg(release.unwrap().path().join(".")).arg(copy.path()).status();
        assert!(status.unwrap().success());
        backdate_part(copy.path());
        copy
    };
    let copies: Vec<_> = fs::read_dir(STORED).unwrap().map(copy).collect();
    assert!(!copies.is_empty());
    copies
}

fn offsets_in(source: &Source) -> String {
    let lines = source.scan_json(JsonStyle::Plain).unwrap().flat_map(Result::unwrap);
    lines.map(char::from).filter(char::is_ascii_digit).collect()
}

#[test]
fn a_log_keeps_its_messages_routing_cursors_and_seen_ids() {
    for folder in copies() {
        let log = open(folder.path());
        let unseen = rest_of(&log.subscriber("billing", &options(&[("deduplicate", "true")])).unwrap());
        assert_eq!(Vec::from_iter(unseen.iter().map(|received| received.offset)), [3]);

        let publisher = log.publisher("orders", &Options::new()).unwrap();
        publisher.publish_all(&messages()).and(publisher.flush()).unwrap();
        let read = whole(&log, "orders").into_iter().map(|received| (received.offset, received.message));
        assert_eq!(Vec::from_iter(read), Vec::from_iter((0..8).zip(messages().into_iter().cycle())));
    }
}

fn version_of(folder: &Path) -> i32 {
    let file = rusqlite::Connection::open(folder.join("log.db")).unwrap();
    file.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_log_gets_checksums_when_it_is_opened() {
    for folder in copies() {
        assert_eq!((whole(&open(folder.path()), "orders").len(), version_of(folder.path())), (4, 2));
        let file = rusqlite::Connection::open(folder.path().join("log.db")).unwrap();
        file.execute_batch("UPDATE cursors SET next = next + 1").unwrap();
        assert_eq!(open(folder.path()).status("billing", None).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_log_that_is_damaged_already_is_refused_and_not_migrated() {
    let damages = [
        "UPDATE partitions SET head = head - 1 WHERE head > 0",
        "UPDATE partitions SET start = 4 WHERE head = 4",
        "UPDATE partitions SET number = 8 WHERE number = 6",
        "UPDATE subscriptions SET topic = 9",
        "UPDATE cursors SET subscription = 'cilling' WHERE subscription = 'billing'",
        "UPDATE chunks SET first = 3 WHERE first = 2",
    ];
    for damage in damages {
        for folder in copies() {
            let version = version_of(folder.path());
            let file = rusqlite::Connection::open(folder.path().join("log.db")).unwrap();
            assert_ne!(file.execute(damage, []).unwrap(), 0, "{damage}");
            let error = open(folder.path()).status("billing", None).unwrap_err();
            assert_eq!((error.kind(), version_of(folder.path())), (ErrorKind::Damaged, version), "{damage}");
        }
    }
}

#[test]
fn an_import_or_copy_that_is_run_again_gives_the_same_messages_and_ids() {
    for folder in copies() {
        let log = open(folder.path());
        import_and_copy(&log, folder.path());
        let read = Vec::from_iter(whole(&log, "derived").into_iter().map(|received| received.message));
        assert_eq!(read[..4], read[4..]);
    }
}

#[test]
fn an_export_goes_on_where_its_files_end() {
    for folder in copies() {
        let (again, export) = ([("deduplicate", "true"), ("from", "beginning")], folder.path().join("export"));
        open(folder.path()).subscriber("archive", &options(&again)).unwrap().export(&export, &Options::new()).unwrap();
        let offsets = rangeio::Options::new().with("columns", "offset").unwrap();
        assert_eq!(offsets_in(&Source::new(export, &offsets).unwrap()), "013");
    }
}

#[test]
fn descriptors_open_at_their_records() {
    for folder in copies() {
        let text = |name| {
            let stored = fs::read_to_string(folder.path().join(format!("{name}.json"))).unwrap();
            stored.replace("FOLDER", folder.path().to_str().unwrap())
        };
        assert_eq!(offsets_in(&Source::from_descriptor(&text("unmatched")).unwrap()), "01");
        assert_eq!(offsets_in(&Source::from_descriptor(&text("checkpoint")).unwrap()), "1");
        let bucket = Arc::new(Bucket(folder.path().into()));
        assert_eq!(offsets_in(&Source::from_descriptor_in(bucket, &text("in-storage")).unwrap()), "1");
    }
}
