//! The Rust examples. Their text is here too, where it is compiled.

mod log;
mod messages;
mod reading;
mod writing;

use std::env;

use rangeio::log::{Log, Options};

use crate::manual::{ROOT, blocks, folder_with_samples};

fn readme() -> rangeio::Result<()> {
    for batch in rangeio::Source::new("trips/*.avro", &rangeio::Options::new())?.scan()? {
        println!("{} rows", batch?.num_rows());
    }
    Ok(())
}

#[test]
fn the_examples_are_this_code() {
    let words = |text: &str| text.replace("pub fn main", "fn main").split_whitespace().collect::<Vec<_>>().join(" ");
    let ([short], [reading, log]) = (blocks("README.md", "rust"), blocks("docs/using/rust.md", "rust"));
    let ([writing], [messages]) = (blocks("docs/using/writing.md", "rust"), blocks("docs/using/messages.md", "rust"));
    for (example, code) in [
        (short, include_str!("mod.rs")),
        (reading, include_str!("reading.rs")),
        (log, include_str!("log.rs")),
        (messages, include_str!("messages.rs")),
        (writing, include_str!("writing.rs")),
    ] {
        assert!(words(code).contains(&words(&example)), "{example}");
    }
}

#[test]
fn the_examples_run() {
    // No other test of this program depends on the working directory.
    let folder = folder_with_samples();
    env::set_current_dir(&folder).unwrap();
    [readme, reading::main, writing::main, messages::main, log::main].iter().for_each(|example| example().unwrap());
    let statuses = Log::open("rangeio.db", &Options::new()).unwrap().status("billing", None).unwrap();
    assert_eq!(statuses.iter().map(|status| status.cursor).sum::<u64>(), 1);
    env::set_current_dir(ROOT).unwrap();
}
