//! Shell examples, run as they stand.

use std::fs;

use crate::manual::{blocks, folder_with_samples, shell};
use crate::support::parse_lines;

#[test]
fn the_readme_reads_converts_and_imports_the_sample() {
    let (folder, [_make, commands]) = (folder_with_samples(), blocks("README.md", "sh"));
    let printed = parse_lines(shell(&commands, folder.path()).as_bytes());
    assert_eq!(printed[2]["id"], 3);
    assert!(printed.last().unwrap()["data"].as_str().unwrap().contains("fare"));
    assert!(fs::read(folder.path().join("trips.parquet")).unwrap().ends_with(b"PAR1"));
}

#[test]
fn the_log_takes_and_gives_its_messages() {
    let (folder, [commands], [line]) =
        (folder_with_samples(), blocks("docs/log.md", "sh"), blocks("docs/log.md", "json"));
    assert_eq!(parse_lines(shell(&commands, folder.path()).as_bytes()).last().unwrap()["data"], "two coffees");

    fs::write(folder.path().join("line"), &line).unwrap();
    let read = shell("rangeio log write orders < line > /dev/null; rangeio log read billing", folder.path());
    let (written, read) = (&parse_lines(line.as_bytes())[0], &parse_lines(read.as_bytes())[0]);
    written.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&read[field], value));
}

#[test]
fn each_way_to_choose_fields_reads_every_record() {
    let (folder, [commands]) = (folder_with_samples(), blocks("docs/resolution.md", "sh"));
    let today = r#"{"type":"record","name":"Trip","fields":[{"name":"paid","type":"boolean","default":true}]}"#;
    fs::write(folder.path().join("today.avsc"), today).unwrap();
    let records = parse_lines(shell(&commands, folder.path()).as_bytes());
    let fields: Vec<_> = records.chunks(4_000).map(|run| run[3_999].as_object().unwrap().len()).collect();
    assert_eq!(fields, [1, 2, 5]);
}
