//! The HTTP client under `object_store`. It turns every failure into a [`Fault`] before a URL or a response's
//! body, either of which may hold a secret, can get into a message.

use futures_util::StreamExt;
use http::header::{AUTHORIZATION, RANGE};
use http::{Extensions, HeaderValue};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

use super::fault::{Cause, Fault, plain_word};
use super::page::Page;
use super::partial::as_partial;

/// Marks our own requests. Any other is one that `object_store` makes for credentials.
#[derive(Clone)]
struct ForData;

pub(super) fn for_data() -> Extensions {
    let mut extensions = Extensions::new();
    extensions.insert(ForData);
    extensions
}

#[derive(Debug, Default)]
pub(super) struct Connector {
    pub(super) authorization: Option<HeaderValue>,
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // This fails only if the program has chosen a provider, and then that one is used.
        #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and aws-lc takes minutes to build")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let inner = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(Checked { inner, authorization: self.authorization.clone() }))
    }
}

/// Lets many stores share one pool of connections.
#[derive(Debug)]
pub(super) struct Connected(pub(super) HttpClient);

impl HttpConnector for Connected {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(self.0.clone())
    }
}

#[derive(Debug)]
struct Checked {
    inner: HttpClient,
    authorization: Option<HeaderValue>,
}

#[async_trait::async_trait]
impl HttpService for Checked {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let for_credentials = request.extensions().get::<ForData>().is_none() && !is_for_upload(&request);
        self.send(request, for_credentials).await.map_err(|cause| {
            let mut fault = Fault::from(cause);
            fault.for_credentials = for_credentials;
            HttpError::new(HttpErrorKind::Unknown, fault)
        })
    }
}

/// `object_store` gives no way to mark these. No request for credentials has one of their parameters.
fn is_for_upload(request: &HttpRequest) -> bool {
    let mut names = request.uri().query().unwrap_or_default().split('&').filter_map(|pair| pair.split('=').next());
    request.method() == "DELETE" || names.any(|name| ["uploads", "uploadId", "delete", "comp"].contains(&name))
}

impl Checked {
    async fn send(&self, mut request: HttpRequest, for_credentials: bool) -> Result<HttpResponse, Cause> {
        request.headers_mut().extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
        let (is_webdav, range) = (request.method() == "PROPFIND", request.headers().get(RANGE).cloned());
        let is_listing = request.method() == "GET" && !for_credentials;
        let response = self.inner.execute(request).await.map_err(|error| Cause::from(&error))?;
        match (response.status().as_u16(), range) {
            (200..=206 | 400 | 405 | 501, _) if is_webdav => Err(Cause::CannotList),
            (416, _) => Err(Cause::Empty),
            (200..300, Some(range)) => as_partial(response, &range),
            (200..300, None) if is_listing => with_page(response).await,
            (200..300, None) => Ok(response),
            _ => Err(refusal(response).await),
        }
    }
}

/// Takes a bucket's listing past `object_store`, which gets a page of no entries and hands the extensions on.
async fn with_page(response: HttpResponse) -> Result<HttpResponse, Cause> {
    let (mut parts, body) = response.into_parts();
    parts.extensions.insert(Page::of_bucket(&body.bytes().await.map_err(|error| Cause::from(&error))?)?);
    Ok(HttpResponse::from_parts(parts, "<Empty><Blobs/></Empty>".to_owned().into()))
}

async fn refusal(response: HttpResponse) -> Cause {
    let (parts, body) = response.into_parts();
    let region = parts.headers.get("x-amz-bucket-region").and_then(|value| plain_word(value.to_str().ok()?));
    // All three stores put the code at the start of an XML body.
    let (mut start, mut frames) = (Vec::new(), body.bytes_stream());
    while start.len() < 1024
        && let Some(Ok(frame)) = frames.next().await
    {
        start.extend_from_slice(&frame);
    }
    let start = String::from_utf8_lossy(&start);
    let code = start.split_once("<Code>").and_then(|(_, rest)| plain_word(rest.split_once('<')?.0));
    Cause::Refused { status: parts.status, code, region }
}
