//! The loopback server, which ends with the test program.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use crate::bench::Bench;

pub struct Server {
    process: Mutex<Child>,
    pub port: u16,
}

pub fn shared() -> &'static Server {
    static SERVER: LazyLock<Server> = LazyLock::new(|| Server::start(&[]));
    &SERVER
}

/// Gives the shared server a command, in which TOPIC and SUBSCRIPTION stand for the bench's. "ok" counts as 0.
pub fn order(bench: &Bench, command: &str) -> u64 {
    let mut process = shared().process.lock().unwrap();
    writeln!(process.stdin.as_ref().unwrap(), "{}", bench.fill_in(command)).unwrap();
    let answer = line_from(&mut process);
    drop(process);
    if answer == "ok" { 0 } else { answer.parse().expect(&answer) }
}

pub fn java(class: &str) -> Command {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lite/run"));
    command.arg(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("lite")).arg(class);
    command
}

fn line_from(process: &mut Child) -> String {
    BufReader::new(process.stdout.as_mut().unwrap()).lines().next().expect("the server has ended").unwrap()
}

impl Server {
    pub fn start(certificate_and_key: &[&OsStr]) -> Self {
        let mut process =
            java("lite.Server").args(certificate_and_key).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { port: line_from(&mut process).parse().unwrap(), process: Mutex::new(process) }
    }

    pub fn bench(&self) -> Bench {
        Bench::at(Some(format!("pubsublite://127.0.0.1:{}", self.port)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input first.
        drop(self.process.get_mut().map(Child::wait));
    }
}
