//! CSV, tables and completions.

use serde_json::json;

use crate::folder::{Folder, Run, pairs};
use crate::support::{Container, long, sized};

fn strings(texts: &[Option<&str>]) -> Folder {
    let schema = json!({"type": "record", "name": "R", "fields": [
        {"name": "n", "type": "long"}, {"name": "text", "type": ["null", "string"]}
    ]});
    let row = |text: &Option<&str>| [long(-1), text.map_or(long(0), |text| [long(1), sized(text)].concat())].concat();
    Folder::of(
        &Container::new(&schema.to_string(), "null")
            .block(texts.len() as u64, Vec::from_iter(texts.iter().flat_map(row))),
    )
}

#[test]
fn csv_tells_null_from_empty_and_quotes_what_needs_it() {
    let folder = strings(&[None, Some(""), Some("a,\"b\"\nc"), Some("x;=1")]);
    let expected = "n,text\n-1,\n-1,\"\"\n-1,\"a,\"\"b\"\"\nc\"\n-1,\"x;=1\"\n";
    assert_eq!(folder.run("cat a.avro --format csv").ok().text(), expected);
    assert_eq!(folder.run("cat a.avro --format csv --limit 0").ok().text(), "n,text\n");
}

#[test]
fn csv_marks_formulas_and_says_so_unless_the_text_is_to_be_exact() {
    let folder = strings(&["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "＝1", "a=1"].map(Some));
    let marked = folder.run("cat a.avro --format csv").ends(0, "put a ' before 6 cells");
    assert_eq!(marked.text(), "n,text\n-1,'=1+1\n-1,'+1\n-1,'-2+3\n-1,'@SUM(A1)\n-1,' =1\n-1,'＝1\n-1,a=1\n");
    assert_eq!(folder.run("cat a.avro --format csv --exact-text").ok().text(), marked.text().replace('\'', ""));
}

#[test]
fn csv_flattens_records_and_holds_the_rest_as_json() {
    let address = json!({"type": "record", "name": "A", "fields": [
        {"name": "city", "type": "string"}, {"name": "since", "type": {"type": "int", "logicalType": "date"}}
    ]});
    let schema = json!({"type": "record", "name": "R", "fields": [
        {"name": "address", "type": ["null", address]},
        {"name": "tags", "type": {"type": "array", "items": "string"}},
        {"name": "either", "type": ["int", "string"]},
        {"name": "next", "type": ["null", "R"]},
    ]});
    let bare = [long(0), long(0), long(0), long(7), long(0)].concat();
    let full = [long(1), sized("Oslo"), long(1), long(1), sized("a"), long(0), long(1), sized("b"), long(1)].concat();
    let folder = Folder::of(&Container::new(&schema.to_string(), "null").block(2, [&bare[..], &full, &bare].concat()));
    let expected = concat!(
        "address.city,address.since,tags,either,next\n,,[],7,\n",
        r#"Oslo,1970-01-02,"[""a""]",b,"{""address"":null,""tags"":[],""either"":7,""next"":null}""#,
        "\n"
    );
    assert_eq!(folder.run("cat a.avro --format csv").ok().text(), expected);
    let placed = folder.run("cat a.avro --format csv --columns address.city --position-columns").ok();
    assert!(placed.text().starts_with("address.city,_file,_block_offset,_record_index\n,a.avro,"));
}

#[test]
fn a_table_fits_the_width_and_shows_no_control_character() {
    let folder = strings(&[Some("\u{1b}[31mred\n\u{202e}\u{9b}"), Some(&"日本語".repeat(30)), None]);
    for width in [8, 20, 40, 80] {
        let run =
            Run(folder.command("cat a.avro --format table").env("COLUMNS", width.to_string()).output().unwrap()).ok();
        let text = run.text();
        assert!(text.lines().all(|line| console::measure_text_width(line) <= width), "{text}");
        assert!(!text.contains(|sign: char| sign != '\n' && sign.is_control()) && !text.contains('\u{202e}'), "{text}");
        assert_eq!(text.contains(r"\u{1b}[31mred\n") && text.contains("NULL"), width >= 40, "{text}");
        assert_eq!(text.contains("1 more"), width <= 20, "{text}");
    }
}

#[test]
fn a_long_table_has_every_row() {
    let run = Folder::of(&pairs("null", 1100)).run("cat a.avro --format table").ok();
    assert_eq!((run.text().matches("aGk=").count(), run.text().matches("data").count()), (2200, 3));
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::empty();
    let script = folder.run("completions bash").ok().text().to_owned();
    let ask = "COMP_WORDS=(rangeio convert --file); COMP_CWORD=2; _rangeio rangeio --file convert; echo $COMPREPLY";
    let folder = folder.with("script", format!("{script}\n{ask}"));
    assert_eq!(
        std::process::Command::new("bash").arg(folder.path("script")).output().unwrap().stdout,
        b"--file-size\n"
    );
}
