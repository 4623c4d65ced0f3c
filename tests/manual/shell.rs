//! Shell examples, run as they stand.

use std::fs;

use crate::manual::{blocks, folder_with_samples, shell};
use crate::support::parse_lines;

/// Runs the examples in turn, in one folder. Some show a failure, so messages count as output and nothing stops early.
fn assert_output<const N: usize>(examples: [String; N], shown: [String; N]) {
    let folder = folder_with_samples();
    for (commands, shown) in examples.iter().zip(shown) {
        assert_eq!(shell(&format!("exec 2>&1; set +e\n{commands}true"), folder.path()), shown, "{commands}");
    }
}

fn assert_page_output<const N: usize>(page: &str) {
    assert_output::<N>(blocks(page, "sh"), blocks(page, "text"));
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let [first, _make, _more] = blocks("README.md", "sh");
    let [_of_python, printed] = blocks("README.md", "text");
    assert_output([first], [printed]);
}

#[test]
fn the_pages_on_files_show_what_their_commands_print() {
    assert_page_output::<3>("docs/using/command-line.md");
    assert_page_output::<1>("docs/using/converting.md");
    assert_page_output::<2>("docs/using/damaged-files.md");
    assert_page_output::<1>("docs/using/messages.md");
    assert_page_output::<1>("docs/using/sources.md");
    assert_page_output::<2>("docs/using/splitting.md");
    assert_page_output::<1>("docs/reference/errors.md");
    assert_page_output::<1>("docs/reference/limits.md");

    let [_overview, renaming, mismatch] = blocks("docs/using/resolution.md", "sh");
    assert_output([renaming, mismatch], blocks("docs/using/resolution.md", "text"));
}

/// `tests/peers` runs those that need other programs.
#[test]
fn the_recipes_show_what_their_commands_print() {
    let [lake, mut examples @ ..] = blocks::<8>("docs/using/recipes.md", "sh");
    examples[0].insert_str(0, &lake);
    assert_output(examples, blocks("docs/using/recipes.md", "text"));
}

#[test]
fn the_readme_converts_verifies_and_imports_the_sample() {
    let (folder, [_first, _make, commands]) = (folder_with_samples(), blocks("README.md", "sh"));
    let printed = parse_lines(shell(&commands, folder.path()).as_bytes());
    assert_eq!(printed[0]["damaged_ranges"], 0);
    assert!(printed.last().unwrap()["data"]["fare"].is_f64());
    assert!(fs::read(folder.path().join("trips.parquet")).unwrap().ends_with(b"PAR1"));
}

#[test]
fn the_log_takes_and_gives_its_messages() {
    let (folder, [commands], [line]) =
        (folder_with_samples(), blocks("docs/using/log.md", "sh"), blocks("docs/using/log.md", "json"));
    assert_eq!(parse_lines(shell(&commands, folder.path()).as_bytes()).last().unwrap()["data"], "two coffees");

    fs::write(folder.path().join("line"), &line).unwrap();
    let read = shell("rangeio log write orders < line > /dev/null; rangeio log read billing", folder.path());
    let (written, read) = (&parse_lines(line.as_bytes())[0], &parse_lines(read.as_bytes())[0]);
    written.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&read[field], value));
}

#[test]
fn each_way_to_choose_fields_reads_every_record() {
    let (folder, [commands, _renaming, _mismatch]) = (folder_with_samples(), blocks("docs/using/resolution.md", "sh"));
    let today = r#"{"type":"record","name":"Trip","fields":[{"name":"paid","type":"boolean","default":true}]}"#;
    fs::write(folder.path().join("today.avsc"), today).unwrap();
    let records = parse_lines(shell(&commands, folder.path()).as_bytes());
    let fields: Vec<_> = records.chunks(4_000).map(|run| run[3_999].as_object().unwrap().len()).collect();
    assert_eq!(fields, [1, 2, 5]);
}
