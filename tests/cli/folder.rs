//! A scratch folder to run the command in, and the files that tests put there.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Container, long, parse_lines, sized};

pub const SCHEMA: &str =
    r#"{"type":"record","name":"Row","fields":[{"name":"id","type":"long"},{"name":"data","type":["null","bytes"]}]}"#;

/// Blocks of two records each, numbered from 0.
pub fn pairs(codec: &str, blocks: i64) -> Container {
    let row = |id| [long(id), long(1), sized("hi")].concat();
    (0..blocks)
        .fold(Container::new(SCHEMA, codec), |file, block| file.block(2, [row(block * 2), row(block * 2 + 1)].concat()))
}

/// Five blocks, of which 1 and 3 have a wrong checksum.
pub fn damaged() -> Container {
    let mut file = pairs("snappy", 5);
    for block in [1, 3] {
        file.bytes[file.blocks[block].end as usize - 17] ^= 1;
    }
    file
}

pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Holds `file` as `a.avro`.
    pub fn of(file: &Container) -> Self {
        Self::empty().with("a.avro", &file.bytes)
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The paths of all that is below `folder` and is no folder itself.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files.map(|file| file.path().strip_prefix(self.path(folder)).unwrap().display().to_string()).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rangeio"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs under a limit of the shell's `ulimit`, such as `-f 8`.
    pub fn run_under(&self, limit: &str, line: &str) -> Run {
        let script = format!(r#"ulimit {limit} && exec "$0" {line}"#);
        let mut shell = Command::new("sh");
        Run(shell.args(["-c", &script, env!("CARGO_BIN_EXE_rangeio")]).current_dir(&self.0).output().unwrap())
    }

    pub fn run(&self, line: &str) -> Run {
        self.pipe(&[], line)
    }

    pub fn pipe(&self, input: &[u8], line: &str) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may end without reading all of it.
            scope.spawn(move || stdin.write_all(input).ok());
            Run(child.wait_with_output().unwrap())
        })
    }
}

pub struct Run(pub Output);

impl Run {
    pub fn messages(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    #[track_caller]
    pub fn ends(self, status: i32, words: &str) -> Self {
        let messages = self.messages();
        assert!(self.0.status.code() == Some(status) && messages.contains(words), "{}: {messages}", self.0.status);
        self
    }

    /// Succeeded, and said nothing on standard error.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.messages(), "");
        self.ends(0, "")
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.0.stdout).unwrap()
    }

    pub fn lines(&self) -> Vec<Value> {
        parse_lines(&self.0.stdout)
    }

    pub fn ids(&self) -> Vec<i64> {
        self.lines().iter().map(|line| line["id"].as_i64().unwrap()).collect()
    }
}
