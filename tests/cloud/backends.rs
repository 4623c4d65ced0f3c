//! What answers a test server's requests: `s3s-fs`, or a mock of a web server and of Azure's listing and blocks.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use s3s::auth::SimpleAuth;
use s3s::service::{S3Service, S3ServiceBuilder};

use crate::server::{KEY_ID, SECRET};

const DATE: &str = "Tue, 01 Sep 2026 10:00:00 GMT";

pub enum Backend {
    S3(S3Service, PathBuf),
    Files(PathBuf),
}

impl Backend {
    pub fn s3(folder: &Path, checks_signatures: bool) -> Self {
        let mut builder = S3ServiceBuilder::new(s3s_fs::FileSystem::new(folder).unwrap());
        if checks_signatures {
            builder.set_auth(SimpleAuth::from_single(KEY_ID, SECRET));
        }
        Self::S3(builder.build(), folder.to_owned())
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap().into_owned()
}

fn plain(status: u16, body: impl Into<Bytes>) -> Response<Bytes> {
    Response::builder().status(status).body(body.into()).unwrap()
}

pub async fn respond(backend: &Backend, mut request: Request<Incoming>) -> Response<Bytes> {
    let (Backend::S3(_, folder) | Backend::Files(folder)) = backend;
    let path = folder.join(decoded(&request.uri().path()[1..]));
    let query = request.uri().query().unwrap_or_default();
    match backend {
        // It would open the folder as a file, and fail in a way that no store does.
        Backend::S3(..) if path.is_dir() && request.headers().contains_key("range") => {
            plain(404, "<Error><Code>NoSuchKey</Code></Error>")
        }
        Backend::S3(service, _) => {
            // Cloud Storage's XML API is S3's, with a token in place of the signature.
            if request.headers().get("authorization").is_some_and(|value| value.as_bytes().starts_with(b"Bearer")) {
                request.headers_mut().remove("authorization");
            }
            let (parts, body) = service.call(request.map(s3s::Body::from)).await.unwrap().into_parts();
            Response::from_parts(parts, body.collect().await.unwrap().to_bytes())
        }
        Backend::Files(_) if request.method() == "PUT" => {
            let query = query.to_owned();
            azure_put(folder, &path, &query, &request.into_body().collect().await.unwrap().to_bytes())
        }
        Backend::Files(_) if !path.exists() => plain(404, "no such file"),
        Backend::Files(_) if request.method() == "PROPFIND" => plain(207, webdav_listing(folder, &path)),
        Backend::Files(_) if query.contains("comp=list") => plain(200, azure_listing(&path, query)),
        Backend::Files(_) if path.is_dir() => plain(200, "<html>An index</html>"),
        Backend::Files(_) => file(&request, &path),
    }
}

fn tag(path: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    fs::read(path).unwrap().hash(&mut hasher);
    format!("0x{:X}", hasher.finish())
}

fn file(request: &Request<Incoming>, path: &Path) -> Response<Bytes> {
    let (bytes, tag) = (Bytes::from(fs::read(path).unwrap()), format!("\"{}\"", tag(path)));
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap());
    if header("if-match").is_some_and(|wanted| wanted != tag) {
        return plain(412, "");
    }
    let response = Response::builder().header("etag", tag).header("last-modified", DATE);
    let Some((first, last)) = header("range").and_then(|range| range["bytes=".len()..].split_once('-')) else {
        return response.body(bytes).unwrap();
    };
    let range = first.parse().unwrap()..bytes.len().min(last.parse::<usize>().unwrap() + 1);
    if range.is_empty() {
        return plain(416, "");
    }
    let stated = format!("bytes {}-{}/{}", range.start, range.end - 1, bytes.len());
    response.status(206).header("content-range", stated).body(bytes.slice(range)).unwrap()
}

fn webdav_listing(root: &Path, path: &Path) -> String {
    let entries = walkdir::WalkDir::new(path).max_depth(1).into_iter().map(|entry| {
        let entry = entry.unwrap();
        let parts = entry.path().strip_prefix(root).unwrap().iter().map(|part| part.to_str().unwrap());
        let href: String = parts.map(|part| format!("/{}", utf8_percent_encode(part, NON_ALPHANUMERIC))).collect();
        let facts = match entry.file_type().is_dir() {
            true => "<resourcetype><collection/></resourcetype>".to_owned(),
            false => format!(
                "<resourcetype/><getcontentlength>{}</getcontentlength><getetag>\"{}\"</getetag>",
                entry.metadata().unwrap().len(),
                tag(entry.path())
            ),
        };
        let prop = format!("<prop>{facts}<getlastmodified>{DATE}</getlastmodified></prop>");
        format!("<response><href>{href}</href><propstat>{prop}<status>HTTP/1.1 200 OK</status></propstat></response>")
    });
    format!("<multistatus xmlns=\"DAV:\">{}</multistatus>", entries.collect::<String>())
}

/// One blob a page, with ETags that lack their quotes, as Azure's do. It knows no delimiter.
fn azure_listing(container: &Path, query: &str) -> String {
    let parameter = |name: &str| {
        query.split('&').find_map(|pair| pair.strip_prefix(name)).map(|value| decoded(&value.replace('+', " ")))
    };
    let (prefix, marker) = (parameter("prefix=").unwrap_or_default(), parameter("marker=").unwrap_or_default());
    let entries = walkdir::WalkDir::new(container).sort_by_file_name().into_iter().map(Result::unwrap);
    let mut names = entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.path().strip_prefix(container).unwrap().to_str().unwrap().to_owned())
        .filter(|name| name.starts_with(&prefix) && *name >= marker);
    let blob = names.next().map(|name| {
        let path = container.join(&name);
        let facts = format!(
            "<Last-Modified>{DATE}</Last-Modified><Etag>{}</Etag><Content-Length>{}</Content-Length><Content-Type/>",
            tag(&path),
            path.metadata().unwrap().len()
        );
        format!("<Blob><Name>{name}</Name><Properties>{facts}</Properties></Blob>")
    });
    let (blob, next) = (blob.unwrap_or_default(), names.next().unwrap_or_default());
    format!("<EnumerationResults><Blobs>{blob}</Blobs><NextMarker>{next}</NextMarker></EnumerationResults>")
}

/// Keeps a block outside the container, or joins those of a list into the blob.
fn azure_put(root: &Path, blob: &Path, query: &str, body: &[u8]) -> Response<Bytes> {
    let block = |id: &str| root.join(utf8_percent_encode(id, NON_ALPHANUMERIC).to_string());
    match query.split('&').find_map(|pair| pair.strip_prefix("blockid=")) {
        Some(id) => fs::write(block(&decoded(id)), body).unwrap(),
        None => {
            let ids = str::from_utf8(body).unwrap().split("<Uncommitted>").skip(1);
            let blocks = ids.map(|rest| fs::read(block(rest.split_once('<').unwrap().0)).unwrap());
            fs::write(blob, blocks.collect::<Vec<_>>().concat()).unwrap();
        }
    }
    Response::builder().status(201).header("etag", "\"new\"").body(Bytes::new()).unwrap()
}
