//! The C API, the commands with their flags, and the option keys, against their released lists.

use std::io::Write;
use std::process::{Command, Stdio};

fn compare(name: &str, items: Vec<String>) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/compare");
    let mut child = Command::new(script).arg(name).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(items.join("\n").as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// `tests/c/linking` holds the libraries' symbols to the header.
#[test]
fn c_declarations() {
    let (mut items, mut open) = (Vec::new(), String::new());
    let lines = include_str!("../../include/rangeio.h").lines().map(str::trim);
    for line in lines.filter(|line| !line.starts_with("//") && !line.contains("extern \"C\"")) {
        if line.starts_with('#') {
            items.extend(line.starts_with("#define").then(|| line.to_owned()));
            continue;
        }
        open = format!("{open} {line}");
        if line.ends_with(';') && open.matches('{').count() == open.matches('}').count() {
            items.push(std::mem::take(&mut open).split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    compare("c", items);
}

fn usage_of(words: &str) -> Vec<String> {
    let help = Command::new(env!("CARGO_BIN_EXE_rangeio")).args(words.split(' ').skip(1)).arg("--help").output();
    let help = String::from_utf8(help.unwrap().stdout).unwrap();
    let mut items = Vec::new();
    for line in help.lines().take_while(|line| !line.starts_with("Examples")) {
        let text = line.trim_start();
        let is_flag = line.len() - text.len() <= 6 && text.starts_with('-');
        let is_argument = line.len() - text.len() == 2 && text.starts_with(['<', '[']);
        items.extend((is_flag || is_argument).then(|| format!("{words} {}", text.split("  ").next().unwrap())));
    }
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in commands.map(|line| line.split_whitespace().next().unwrap()).filter(|name| *name != "help") {
        items.extend(usage_of(&format!("{words} {name}")));
    }
    items
}

#[test]
fn commands_and_flags() {
    compare("command", usage_of("rangeio"));
}

#[test]
fn option_keys() {
    let (source, writer) = (rangeio::Options::all(), rangeio::WriterOptions::all());
    let keys = [
        ("source", source),
        ("writer", writer),
        ("decoder", rangeio::DecoderOptions::all()),
        ("log", rangeio::log::Options::all()),
    ]
    .into_iter();
    let line = |of, option: &rangeio::OptionInfo| format!("{of} {} {}", option.key, option.form);
    compare("options", keys.flat_map(|(of, all)| all.iter().map(move |option| line(of, option))).collect());
}
