//! The pages of a listing, as each store may send them.

use rangeio::ErrorKind::Io;
use rangeio::{Result, Source};

use crate::read::refused;
use crate::server::{SECRET, Server, answer};

/// The names and versions in the folder `d`, when the server gives these answers in turn.
fn listed(server: &Server, scheme: &str, pages: &[&str]) -> Result<Vec<String>> {
    let status = if scheme == "http" { 207 } else { 200 };
    server.next(pages.iter().map(|page| answer(status, page)).collect());
    let folder = if scheme == "http" { server.address("d/") } else { format!("{scheme}://lake/d/") };
    let source = Source::new(&folder, &server.for_every_store(&[("retries", "0"), ("empty_match", "allow")]))?;
    let files = source.files()?.iter();
    Ok(files.map(|file| format!("{} {}", &file.path[folder.len()..], file.version.as_deref().unwrap_or("-"))).collect())
}

fn page(scheme: &str, keys: &[&str], next: &str) -> String {
    let entries = |entry: fn(&&str) -> String| keys.iter().map(entry).collect::<String>();
    match scheme {
        "az" => format!(
            "\u{feff}<?xml version=\"1.0\"?><EnumerationResults><Blobs>{}</Blobs><NextMarker>{next}</NextMarker>\
             </EnumerationResults>",
            entries(|key| format!(
                "<Blob><Name>{key}</Name><Properties><Etag>1</Etag><Content-Length>9</Content-Length>\
                 </Properties></Blob>"
            ))
        ),
        _ => format!(
            "<ListBucketResult><IsTruncated>{}</IsTruncated><NextContinuationToken>{next}</NextContinuationToken>{}\
             </ListBucketResult>",
            !next.is_empty(),
            entries(|key| format!("<Contents><Key>{key}</Key><ETag>&quot;1&quot;</ETag><Size>9</Size></Contents>"))
        ),
    }
}

fn member(href: &str, properties: &str) -> String {
    let group = |properties, status| {
        format!("<D:propstat><D:prop>{properties}</D:prop><D:status>HTTP/1.1 {status}</D:status></D:propstat>")
    };
    let groups = group("<D:getetag/><D:getcontentlength/>", "404 Not Found") + &group(properties, "200 OK");
    format!("<D:response><D:href>{href}</D:href>{groups}</D:response>")
}

fn collection(members: &str) -> String {
    let itself = member("/lake/d", "<D:resourcetype><D:collection/></D:resourcetype>");
    format!("<D:multistatus xmlns:D=\"DAV:\">{itself}{members}</D:multistatus>")
}

const BUCKETS: [&str; 3] = ["s3", "gs", "az"];
const LENGTH: &str = "<D:getcontentlength>9</D:getcontentlength>";

#[test]
fn markers_and_repeats_are_passed_over_and_names_are_kept_as_they_are() {
    let server = Server::web();
    for scheme in BUCKETS {
        let first = page(scheme, &["d/", "d/ a&amp;b ", "d/_tmp//odd", "d/east/"], "1");
        let pages =
            [&*first, &page(scheme, &[], "2"), &page(scheme, &["d/east/a"], "3"), &page(scheme, &["d/east/a"], "")];
        assert_eq!(listed(&server, scheme, &pages).unwrap(), [" a&b  1", "east/a 1"], "{scheme}");
        refused(listed(&server, scheme, &[&page(scheme, &["d//odd"], "")]), Io, "a key with an empty");
    }
}

#[test]
fn a_page_that_is_no_listing_fails_the_match() {
    let server = Server::web();
    let login = format!("<!DOCTYPE html><html><body>{SECRET}<br></body></html>");
    let error = |code| format!("<Error><Code>{code}</Code><Message>{SECRET}</Message></Error>");
    let bodies = [
        (&*login, "other than a listing", false),
        ("{\"error\": 1}", "other than a listing", false),
        ("", "ended early", true),
        (&error("InternalError"), "in place of a listing (InternalError)", true),
        (&error("AccessDenied"), "in place of a listing (AccessDenied)", false),
    ];
    for (body, words, is_retryable) in bodies {
        let first = BUCKETS.iter().chain(&["http"]).map(|scheme| listed(&server, scheme, &[body]));
        let second = BUCKETS.map(|scheme| listed(&server, scheme, &[&page(scheme, &["d/a"], "1"), body]));
        for result in first.chain(second) {
            let error = refused(result, Io, words);
            assert!(error.is_retryable() == is_retryable && !error.to_string().contains(SECRET), "{error}");
        }
    }
}

#[test]
fn a_page_that_is_cut_anywhere_is_worth_a_retry() {
    let server = Server::web();
    let webdav = collection(&member("a", LENGTH));
    for (scheme, whole) in [("s3", page("s3", &["d/a"], "")), ("az", page("az", &["d/a"], "")), ("http", webdav)] {
        let ends = whole.match_indices('>').flat_map(|(at, _)| [at, at + 1]).filter(|&end| end < whole.len());
        for end in ends.step_by(3) {
            assert!(refused(listed(&server, scheme, &[&whole[..end]]), Io, "ended early").is_retryable());
        }
    }
}

#[test]
fn a_listing_that_cannot_be_finished_fails_the_match() {
    let server = Server::web();
    for scheme in ["s3", "gs"] {
        for (inside, words) in [
            ("<IsTruncated>true</IsTruncated>", "no continuation token"),
            ("<IsTruncated> True </IsTruncated><NextContinuationToken/>", "no continuation token"),
            ("<NextMarker>d/a</NextMarker>", "no continuation token"),
            ("<Error><Code>InternalError</Code></Error>", "in place of a listing"),
        ] {
            refused(listed(&server, scheme, &[&format!("<ListBucketResult>{inside}</ListBucketResult>")]), Io, words);
        }
    }
    for scheme in BUCKETS {
        let [first, second] = ["1", "2"].map(|next| page(scheme, &["d/a"], next));
        refused(listed(&server, scheme, &[&first, &second, &first]), Io, "never ends");
    }
    let cut =
        "<D:response><D:href>/lake/d/</D:href><D:status>HTTP/1.1 507 Insufficient Storage</D:status></D:response>";
    refused(listed(&server, "http", &[&collection(&(member("a", LENGTH) + cut))]), Io, "not whole: it says 507");
    refused(listed(&server, "http", &[&collection(&member("a", ""))]), Io, "without its length");
    refused(listed(&server, "http", &["<multistatus/>"]), Io, "other than a listing");
}

#[test]
fn webdav_may_give_a_date_in_an_old_form_or_none() {
    let server = Server::web();
    let old = format!("{LENGTH}<D:getlastmodified>Sunday, 06-Nov-94 08:49:37 GMT</D:getlastmodified>");
    let members = member("/lake/d/a", &old) + &member("b", LENGTH);
    assert_eq!(listed(&server, "http", &[&collection(&members)]).unwrap(), ["a modified:784111777", "b -"]);
}

#[test]
fn a_later_page_that_says_nothing_or_holds_an_error_fails_the_listing() {
    let server = Server::web();
    for (scheme, last) in
        [("s3", "<ListBucketResult/>"), ("az", "<EnumerationResults><Blobs/><Error/></EnumerationResults>")]
    {
        refused(listed(&server, scheme, &[&page(scheme, &["d/a"], "more"), last]), Io, "listing");
    }
}

#[test]
fn azures_names_are_decoded_only_if_it_says_so() {
    let page = page("az", &["d/a%20", "d/b%EF%BF%BF", "d/c "], "").replace("<Name>d/b", "<Name Encoded=\"true\">d/b");
    assert_eq!(listed(&Server::web(), "az", &[&page]).unwrap(), ["a%20 1", "b\u{ffff} 1", "c  1"]);
}
