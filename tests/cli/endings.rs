//! Exit statuses, output files and closed pipes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::folder::{Folder, Run, damaged, pairs};
use crate::support::parse_lines;

const FORMATS: [&str; 7] = ["json", "avro-json", "arrow", "parquet", "avro", "csv", "table"];

#[test]
fn a_failure_is_status_1_and_names_file_and_cause() {
    let folder = Folder::of(&damaged()).with("text.avro", "{}");
    for command in ["cat", "count", "schema", "meta", "blocks", "verify"] {
        assert_eq!(folder.run(&format!("{command} absent.avro")).ends(1, "absent.avro: not found").text(), "");
        folder.run(&format!("{command} text.avro")).ends(1, "text.avro: not an Avro container file");
    }
    assert_eq!(folder.run("cat a.avro").ends(1, "checksum").ids(), [0, 1]);
    assert_eq!(folder.run("count a.avro").ends(1, "checksum").text(), "");
    folder.run("cat -").ends(1, "standard input: not an Avro container file: it is empty");
    folder.run("cat a.avro -o absent/out").ends(1, "cannot write absent/out");
}

#[test]
fn wrong_usage_is_status_2() {
    let folder = Folder::of(&pairs("null", 1));
    for (line, words) in [
        ("", "Usage"),
        ("cat", "SOURCE"),
        ("cat a.avro --colums id", "--columns"),
        ("cat a.avro --format orc", "parquet"),
        ("cat a.avro --threads 0", "threads"),
        ("cat a.avro --columns id,,data", "a name is empty"),
        ("cat a.avro --range 9:8", "starts after its end"),
        ("cat a.avro --range 9", "START:END"),
        ("cat a.avro a.avro --range 0:9", "one file"),
        ("cat a.avro -", "only source"),
        ("cat a.avro -o ./a.avro", "also an input"),
        ("splits a.avro --size big", "not a size"),
    ] {
        assert_eq!(folder.run(line).ends(2, words).text(), "");
    }
}

#[test]
fn skipped_damage_is_status_3() {
    let file = damaged();
    let folder = Folder::of(&file);
    for source in ["a.avro", "-"] {
        let run = folder.pipe(&file.bytes, &format!("cat {source} --on-damage skip")).ends(3, "are lost");
        assert_eq!((run.ids(), run.messages().lines().count()), (vec![0, 1, 4, 5, 8, 9], 2));
    }
    assert_eq!(folder.run("count a.avro --on-damage skip").ends(3, "are lost").lines(), [6]);
    folder.run("cat a.avro --on-damage skip -o out").ends(3, "are lost");
    assert_eq!(parse_lines(&fs::read(folder.path("out")).unwrap()).len(), 6);
}

#[test]
fn a_failed_run_leaves_no_partial_file_and_spares_an_old_one() {
    let folder = Folder::of(&damaged()).with("old", "kept");
    for format in FORMATS {
        for name in ["new", "old"] {
            folder.run(&format!("cat a.avro --format {format} -o {name}")).ends(1, "checksum");
        }
    }
    assert_eq!(folder.names(), ["a.avro", "old"]);
    assert_eq!(fs::read(folder.path("old")).unwrap(), b"kept");
}

#[test]
fn an_output_file_is_replaced_through_its_link_and_keeps_its_permissions() {
    let folder = Folder::of(&pairs("null", 1)).with("old", "replaced");
    symlink("old", folder.path("link")).unwrap();
    for mode in [0o600, 0o666] {
        fs::set_permissions(folder.path("old"), fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(folder.run("cat a.avro -o link").ok().text(), "");
        assert_eq!(fs::metadata(folder.path("old")).unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(fs::read_to_string(folder.path("old")).unwrap(), folder.run("cat a.avro -o -").ok().text());
    assert_eq!(folder.names(), ["a.avro", "link", "old"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::of(&pairs("null", 2000));
    let cats = FORMATS.map(|format| format!("cat a.avro --format {format} --batch-bytes 10kB"));
    for line in cats.iter().map(String::as_str).chain(["count a.avro", "blocks a.avro", "splits a.avro --size 1"]) {
        let closed = std::io::pipe().unwrap().1;
        Run(folder.command(line).stdout(closed).output().unwrap()).ok();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let folder = Folder::of(&pairs("null", 1));
    for format in FORMATS {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = folder.command(&format!("cat a.avro --format {format}")).stdout(full).output().unwrap();
        Run(output).ends(1, "No space left");
    }
}

#[test]
fn naming_standard_output_keeps_what_it_holds() {
    let folder = Folder::of(&pairs("null", 1)).with("log", "\"earlier\"\n");
    let log = fs::OpenOptions::new().append(true).open(folder.path("log")).unwrap();
    assert!(folder.command("cat a.avro --columns id -o /dev/stdout").stdout(log).status().unwrap().success());
    assert_eq!(fs::read_to_string(folder.path("log")).unwrap(), "\"earlier\"\n{\"id\":0}\n{\"id\":1}\n");
}

#[test]
fn a_stopped_run_leaves_no_draft() {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::of(&pairs("null", 1));
    let mut child = folder.command("cat - -o out").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so the command is reading by the time this returns.
    input.write_all(&pairs("null", 10_000).bytes).unwrap();
    assert_eq!(folder.names().len(), 2);
    // SAFETY: the process is our own child.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(folder.names(), ["a.avro"]);
}
