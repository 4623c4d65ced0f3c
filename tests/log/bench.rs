//! A log on any backend, with names and a folder that no other test uses.

use std::fmt::Debug;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rangeio::ErrorKind;
use rangeio::log::{Cursor, ID_ATTRIBUTE, Log, Message, Next, Options, Publisher, Received, Subscriber};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::parse_lines;

/// Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub type Pairs<'a> = &'a [(&'a str, &'a str)];

pub struct Bench {
    pub log: Log,
    pub address: String,
    pub topic: String,
    pub subscription: String,
    folder: TempDir,
}

impl Bench {
    pub fn embedded() -> Self {
        Self::at(None)
    }

    pub fn at(remote: Option<String>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let (folder, number) = (tempfile::tempdir().unwrap(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
        let state = remote.as_ref().map(|_| path("rangeio/state.db"));
        state.iter().for_each(|_| std::fs::create_dir(path("rangeio")).unwrap());
        let address = remote.unwrap_or(path("rangeio.db"));
        let log = open(&address, state.as_deref().map(|state| ("state", state)).as_slice());
        let parent =
            |kind| if is_lite(&address) { format!("projects/7/locations/us-east1-b/{kind}/") } else { String::new() };
        let (topic, subscription) =
            (format!("{}topic-{number}", parent("topics")), format!("{}reader-{number}", parent("subscriptions")));
        Self { log, address, topic, subscription, folder }
    }

    pub fn is_lite(&self) -> bool {
        is_lite(&self.address)
    }

    /// Deletes old messages, which on Lite only the server can.
    pub fn trim(&self, cursor: Cursor) {
        #[cfg(feature = "pubsublite")]
        if self.is_lite() {
            crate::lite::server::order(self, &format!("trim TOPIC {} {}", cursor.partition, cursor.offset));
            return;
        }
        self.log.trim(&self.topic, &[cursor]).unwrap();
    }

    pub fn create(&self, partitions: u32) -> &Self {
        self.log.create_topic(&self.topic, partitions).unwrap();
        self.log.create_subscription(&self.subscription, &self.topic).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn publisher(&self, pairs: Pairs) -> Publisher {
        self.log.publisher(&self.topic, &options(pairs)).unwrap()
    }

    pub fn publish(&self, messages: impl IntoIterator<Item = Message>) {
        let publisher = self.publisher(&[]);
        messages.into_iter().for_each(|message| publisher.publish(&message).unwrap());
        publisher.flush().unwrap();
    }

    pub fn subscriber(&self, pairs: Pairs) -> Subscriber {
        self.log.subscriber(&self.subscription, &options(pairs)).unwrap()
    }

    /// Reads to the head, and does not commit.
    pub fn read(&self, pairs: Pairs) -> Vec<Received> {
        rest_of(&self.subscriber(pairs))
    }

    pub fn cursors(&self) -> Vec<u64> {
        self.log.status(&self.subscription, None).unwrap().iter().map(|status| status.cursor).collect()
    }

    pub fn heads(&self) -> Vec<u64> {
        self.log.status(&self.subscription, None).unwrap().iter().map(|status| status.head).collect()
    }

    pub fn fill_in(&self, line: &str) -> String {
        line.replace("TOPIC", &self.topic).replace("SUBSCRIPTION", &self.subscription)
    }

    /// `rangeio log` and `line`, in which TOPIC and SUBSCRIPTION stand for the bench's.
    pub fn command(&self, line: &str) -> Command {
        let line = self.fill_in(line) + if self.is_lite() { " --plaintext --anonymous" } else { "" };
        let mut command = Command::new(env!("CARGO_BIN_EXE_rangeio"));
        command.arg("log").args(line.split_whitespace()).args(["--log", &self.address]).current_dir(&self.folder);
        command.env("XDG_STATE_HOME", self.folder.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.pipe("", line)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Run {
        Run::of(&mut self.command(line), input.as_ref())
    }
}

fn is_lite(address: &str) -> bool {
    address.starts_with("pubsublite://")
}

/// A Lite server gets explicit credentials, so that nothing looks for Google's.
pub fn open(address: &str, pairs: Pairs) -> Log {
    let local: Pairs = if is_lite(address) { &[("plaintext", "true"), ("anonymous", "true")] } else { &[] };
    Log::open(address, &options(&[local, pairs].concat())).unwrap()
}

pub struct Run(pub Output);

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may end without reading all of it.
            scope.spawn(move || stdin.write_all(input).ok());
            Self(child.wait_with_output().unwrap())
        })
    }

    pub fn messages(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    #[track_caller]
    pub fn ends(self, status: i32, words: &str) -> Self {
        let messages = self.messages();
        assert!(self.0.status.code() == Some(status) && messages.contains(words), "{}: {messages}", self.0.status);
        self
    }

    /// What it printed, if it succeeded and said nothing on standard error but that it was only looking.
    #[track_caller]
    pub fn ok(self) -> Vec<Value> {
        assert_eq!(self.messages().lines().find(|line| !line.contains("only looking")), None);
        self.ends(0, "").lines()
    }

    pub fn lines(&self) -> Vec<Value> {
        parse_lines(&self.0.stdout)
    }
}

pub fn options(pairs: Pairs) -> Options {
    pairs.iter().fold(Options::new(), |options, (key, value)| options.with(key, value).unwrap())
}

pub fn at(partition: u32, offset: u64) -> Cursor {
    Cursor { partition, offset }
}

pub fn numbered(numbers: std::ops::Range<u64>) -> impl Iterator<Item = Message> {
    numbers.map(|number| Message::new(number.to_string()))
}

pub fn with_id(id: &str, data: &str) -> Message {
    Message::new(data).with_attribute(ID_ATTRIBUTE, id)
}

/// A key that every backend sends to this one of two partitions.
pub fn key_for(partition: u32) -> &'static str {
    ["c", "f"][partition as usize]
}

pub fn text(received: &Received) -> &str {
    str::from_utf8(received.message.data.as_ref().unwrap()).unwrap()
}

pub fn texts(messages: &[Received]) -> Vec<&str> {
    messages.iter().map(text).collect()
}

pub fn numbers(messages: &[Received]) -> Vec<u64> {
    messages.iter().map(|received| text(received).parse().unwrap()).collect()
}

pub fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

#[track_caller]
pub fn null_message() -> Message {
    let mut message = Message::default();
    message.data = None;
    message
}

pub fn batch_of(subscriber: &Subscriber) -> Vec<Received> {
    match subscriber.next(PATIENCE).unwrap() {
        Next::Messages(batch) => batch.to_vec(),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn at_least(count: usize, subscriber: &Subscriber) -> Vec<Received> {
    let mut all = Vec::new();
    while all.len() < count {
        all.extend(batch_of(subscriber));
    }
    all
}

/// What comes before the end or an error.
pub fn until_stopped(subscriber: &Subscriber) -> (Vec<Received>, rangeio::Result<()>) {
    let mut all = Vec::new();
    loop {
        match subscriber.next(PATIENCE) {
            Ok(Next::Messages(batch)) => all.extend_from_slice(&batch),
            Ok(Next::Timeout) => panic!("no end after {} messages", all.len()),
            ending => return (all, ending.map(drop)),
        }
    }
}

#[track_caller]
pub fn rest_of(subscriber: &Subscriber) -> Vec<Received> {
    let (all, ending) = until_stopped(subscriber);
    ending.unwrap();
    all
}

#[track_caller]
pub fn refused<T>(outcome: rangeio::Result<T>, kind: ErrorKind, words: &str) -> rangeio::Error {
    let error = outcome.err().expect("an error");
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
    error
}

#[track_caller]
pub fn eventually(what: impl Debug, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "still waiting for {what:?}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[cfg(any(feature = "kafka", feature = "pubsublite"))]
/// Below the range that outgoing connections take their ports from, so that they stay free over a restart.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(10_000..30_000))
        .find(|&port| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}
