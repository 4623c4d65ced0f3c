//! One page of a listing, read from the store's XML.
//!
//! `object_store` has readers for these, but they take an error or a page that is cut short for a whole listing, drop
//! an Azure blob that is named as the prefix, and cannot tell a folder's marker from a file.

use http::StatusCode;
use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fault::{Cause, plain_word};
use super::version::{seconds_of, version};

#[derive(Clone, Default)]
pub(super) struct Page {
    pub(super) objects: Vec<Entry>,
    /// Keys that end in a slash, or the root's empty one.
    pub(super) folders: Vec<String>,
    /// The token that asks for the next page.
    pub(super) next: Option<String>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) size: u64,
    pub(super) version: Option<String>,
}

impl Entry {
    fn new(key: String, size: u64, tag: Option<String>, modified: Option<String>) -> Self {
        Self { key, size, version: version(tag.as_deref(), modified.as_deref().and_then(seconds_of)) }
    }
}

/// By the name of the root element.
#[derive(Deserialize)]
enum Document {
    #[serde(rename = "ListBucketResult")]
    Bucket(Bucket),
    #[serde(rename = "EnumerationResults")]
    Container(Container),
    #[serde(rename = "multistatus")]
    Collection { response: Vec<Member> },
    #[serde(rename_all = "PascalCase")]
    Error { code: Option<String> },
}

impl Page {
    /// S3's, Cloud Storage's or Azure's.
    pub(super) fn of_bucket(body: &[u8]) -> Result<Self, Cause> {
        match parse(body)? {
            Document::Bucket(bucket) => bucket.into_page(),
            Document::Container(container) => container.into_page(),
            other => Err(other.into_refusal()),
        }
    }

    /// The answer to a `PROPFIND` of `url`.
    pub(super) fn of_webdav(body: &[u8], url: &Url) -> Result<Self, Cause> {
        match parse(body)? {
            Document::Collection { response } => {
                let mut page = Self::default();
                response.into_iter().try_for_each(|member| member.add_to(&mut page, url))?;
                Ok(page)
            }
            other => Err(other.into_refusal()),
        }
    }
}

fn no_listing() -> Cause {
    Cause::Other("the server sent something other than a listing, such as a proxy's or a login page".into())
}

/// The parser's own message is not shown: it may quote the body, and that may hold a secret.
fn parse(body: &[u8]) -> Result<Document, Cause> {
    use quick_xml::{DeError, Error, errors::IllFormedError};
    quick_xml::de::from_reader(body).map_err(|error| match error {
        // A listing without a stated length shows only by its syntax that it was cut off.
        DeError::UnexpectedEof
        | DeError::InvalidXml(
            Error::Syntax(_) | Error::IllFormed(IllFormedError::MissingEndTag(_) | IllFormedError::UnclosedReference),
        ) => Cause::Broken("the response ended early".into()),
        _ => no_listing(),
    })
}

impl Document {
    fn into_refusal(self) -> Cause {
        match self {
            Self::Error { code } => Cause::ErrorForListing(code.as_deref().and_then(plain_word)),
            _ => no_listing(),
        }
    }
}

fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Bucket {
    #[serde(default)]
    contents: Vec<BucketObject>,
    #[serde(default)]
    common_prefixes: Vec<Prefix>,
    is_truncated: Option<String>,
    name: Option<IgnoredAny>,
    next_continuation_token: Option<String>,
    /// From a server that knows only the first version of the call.
    next_marker: Option<String>,
    /// A server that fails after it has begun the page may say so inside it.
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BucketObject {
    key: String,
    size: u64,
    e_tag: Option<String>,
    last_modified: Option<String>,
}

#[derive(Deserialize)]
struct Prefix {
    #[serde(rename = "Prefix")]
    key: String,
}

fn folders(prefixes: Vec<Prefix>) -> Vec<String> {
    prefixes.into_iter().map(|prefix| with_slash(prefix.key)).collect()
}

fn with_slash(key: String) -> String {
    if key.is_empty() || key.ends_with('/') { key } else { key + "/" }
}

impl Bucket {
    fn into_page(self) -> Result<Page, Cause> {
        if self.error.is_some() {
            return Err(Cause::ErrorForListing(None));
        }
        let has_entries = !self.contents.is_empty() || !self.common_prefixes.is_empty();
        if !has_entries && self.is_truncated.is_none() && self.name.is_none() && self.next_marker.is_none() {
            return Err(no_listing());
        }
        let next = filled(self.next_continuation_token);
        let has_more = match filled(self.is_truncated) {
            Some(flag) => !matches!(&*flag.trim().to_lowercase(), "false" | "0"),
            None => filled(self.next_marker).is_some(),
        };
        if has_more && next.is_none() {
            let cause = "the listing is cut short and has no continuation token; the server must support ListObjectsV2";
            return Err(Cause::Other(cause.into()));
        }
        let entry = |object: BucketObject| Entry::new(object.key, object.size, object.e_tag, object.last_modified);
        let objects = self.contents.into_iter().map(entry).collect();
        Ok(Page { objects, folders: folders(self.common_prefixes), next })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Container {
    blobs: Blobs,
    error: Option<IgnoredAny>,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blobs {
    #[serde(default)]
    blob: Vec<Blob>,
    #[serde(default)]
    blob_prefix: Vec<BlobPrefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BlobPrefix {
    name: BlobName,
}

/// Azure percent-encodes a name that has characters which XML cannot hold.
#[derive(Deserialize)]
struct BlobName {
    #[serde(rename = "@Encoded", default)]
    is_encoded: bool,
    #[serde(rename = "$text", default)]
    text: String,
}

impl BlobName {
    fn decoded(self) -> String {
        if self.is_encoded {
            percent_encoding::percent_decode_str(&self.text).decode_utf8_lossy().into()
        } else {
            self.text
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blob {
    name: BlobName,
    properties: BlobProperties,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BlobProperties {
    #[serde(rename = "Content-Length")]
    size: u64,
    #[serde(rename = "Last-Modified")]
    modified: Option<String>,
    etag: Option<String>,
    resource_type: Option<String>,
}

impl Container {
    fn into_page(self) -> Result<Page, Cause> {
        if self.error.is_some() {
            return Err(Cause::ErrorForListing(None));
        }
        let is_file = |blob: &Blob| blob.properties.resource_type.as_deref() != Some("directory");
        let entry =
            |Blob { name, properties: facts }| Entry::new(name.decoded(), facts.size, facts.etag, facts.modified);
        let objects = self.blobs.blob.into_iter().filter(is_file).map(entry).collect();
        let folders = self.blobs.blob_prefix.into_iter().map(|prefix| with_slash(prefix.name.decoded())).collect();
        Ok(Page { objects, folders, next: filled(self.next_marker) })
    }
}

#[derive(Deserialize)]
struct Member {
    href: String,
    /// In place of properties. 507 says that the server has left members out.
    status: Option<String>,
    /// One for each status. Those that a member lacks, such as a folder's length, come with 404.
    #[serde(default)]
    propstat: Vec<PropertyGroup>,
}

#[derive(Deserialize)]
struct PropertyGroup {
    prop: Properties,
    status: String,
}

#[derive(Default, Deserialize)]
struct Properties {
    resourcetype: Option<ResourceType>,
    getcontentlength: Option<String>,
    getetag: Option<String>,
    getlastmodified: Option<String>,
}

#[derive(Deserialize)]
struct ResourceType {
    collection: Option<IgnoredAny>,
}

/// Of a line such as `HTTP/1.1 200 OK`.
fn status_of(line: &str) -> Option<StatusCode> {
    line.split_whitespace().nth(1)?.parse().ok()
}

impl Member {
    fn add_to(self, page: &mut Page, url: &Url) -> Result<(), Cause> {
        let url = url.join(&self.href).map_err(|_| no_listing())?;
        let key = percent_decode_str(url.path().strip_prefix('/').unwrap_or(url.path())).decode_utf8();
        let key = key.map_err(|_| Cause::Other("the server lists a name that is not UTF-8".into()))?.into_owned();
        let lines = self.status.iter().chain(self.propstat.iter().map(|group| &group.status));
        let is_success = |line: &String| status_of(line).is_some_and(|status| status.is_success());
        if !self.status.iter().all(is_success) || !self.propstat.iter().any(|group| is_success(&group.status)) {
            let status =
                lines.filter_map(|line| status_of(line)).next().map_or("nothing".into(), |code| code.to_string());
            return Err(Cause::Other(format!("the listing is not whole: it says {status} of {key:?}")));
        }
        let groups = self.propstat.into_iter().filter(|group| is_success(&group.status));
        let facts = groups.fold(Properties::default(), |known, PropertyGroup { prop, .. }| Properties {
            resourcetype: known.resourcetype.or(prop.resourcetype),
            getcontentlength: known.getcontentlength.or(prop.getcontentlength),
            getetag: known.getetag.or(prop.getetag),
            getlastmodified: known.getlastmodified.or(prop.getlastmodified),
        });
        if key.ends_with('/') || facts.resourcetype.is_some_and(|kind| kind.collection.is_some()) {
            page.folders.push(with_slash(key));
        } else {
            let size = facts.getcontentlength.and_then(|size| size.trim().parse().ok());
            let size = size.ok_or_else(|| Cause::Other(format!("the server lists {key:?} without its length")))?;
            page.objects.push(Entry::new(key, size, facts.getetag, facts.getlastmodified));
        }
        Ok(())
    }
}
