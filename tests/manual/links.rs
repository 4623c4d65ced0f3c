//! Links between pages lead somewhere, and the README lists every page.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::manual::ROOT;

fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
    kept.to_lowercase().replace(' ', "-")
}

#[test]
fn links_lead_to_files_and_headings() {
    let readme = Path::new(ROOT).join("README.md");
    let docs = WalkDir::new(Path::new(ROOT).join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    for page in docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain([readme.clone()])
    {
        let name = page.file_name().unwrap().to_str().unwrap();
        let link = format!("({})", page.strip_prefix(ROOT).unwrap().display());
        assert!(page == readme || fs::read_to_string(&readme).unwrap().contains(&link), "{name}");
        // Every second part is code.
        let prose: String = fs::read_to_string(&page).unwrap().split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = page.with_file_name(if file.is_empty() { name } else { file });
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            let leads_somewhere = target.exists() && (heading.is_empty() || has_heading());
            assert!(link.starts_with("https://") || leads_somewhere, "{name} links to {link}");
        }
    }
}
