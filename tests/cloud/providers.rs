//! Each provider's addresses, options and way to send credentials.

use rangeio::ErrorKind::{InvalidArgument, Io};
use rangeio::Source;

use crate::backends::Backend;
use crate::files::{ids, numbered_from};
use crate::read::{all, refused};
use crate::server::{SECRET, Seen, Server, Trouble, answer};
use crate::support::options;

fn filled(server: Server) -> Server {
    (0..3).fold(server, |server, id| server.with(&format!("d/{id} +%.avro"), &numbered_from(id, "null", &[1]).bytes))
}

#[track_caller]
fn reads(server: &Server, bucket: &str, pairs: &[(&str, &str)], is_signed: impl Fn(&Seen) -> bool) {
    let source = |key| Source::new(format!("{bucket}/{key}"), &options(pairs)).unwrap();
    assert_eq!(all(&source("d/1 +%.avro")), [1]);
    assert_eq!(all(&source("d/*.avro")), ids(0..3));
    let seen = server.take_seen();
    assert!(seen.iter().all(is_signed), "{seen:?}");
}

#[test]
fn s3_signs_for_the_region_or_not_at_all() {
    let server = filled(Server::start(|folder| Backend::s3(folder, false), None));
    let endpoint = ("aws_endpoint_url", &*format!("{}/", server.url));
    reads(&server, "S3A://lake", &[endpoint, ("anonymous", "true")], |seen| seen.header("authorization").is_none());

    let server = filled(Server::s3());
    let more = [("aws_region", "eu-north-1"), ("aws_session_token", "brief"), ("aws_request_payer", "true")];
    assert_eq!(all(&server.source("d", &more)), ids(0..3));
    for seen in server.take_seen() {
        assert!(seen.header("authorization").unwrap().contains("/eu-north-1/s3/"));
        let sent = [seen.header("x-amz-security-token"), seen.header("x-amz-request-payer")];
        assert_eq!(sent, [Some("brief"), Some("requester")]);
    }
}

#[test]
fn half_a_key_is_refused() {
    let pairs = [("aws_endpoint_url", "http://127.0.0.1:1"), ("aws_access_key_id", "id")];
    refused(Source::new("s3://lake/a", &options(&pairs)).unwrap().validate(), InvalidArgument, "SecretAccessKey");
}

#[test]
fn cloud_storage_sends_its_token() {
    let server = filled(Server::start(|folder| Backend::s3(folder, false), None));
    let pairs = [("google_base_url", &*format!("{}/", server.url)), ("google_bearer_token", "token")];
    reads(&server, "gs://lake", &pairs, |seen| seen.header("authorization") == Some("Bearer token"));
}

#[test]
fn azure_sends_a_key_a_token_or_a_signature() {
    let server = filled(Server::web());
    let with = |pair| [("azure_storage_endpoint", &*server.url), ("azure_storage_account_name", "account"), pair];
    let authorization = |seen: &Seen| seen.header("authorization").unwrap_or_default().to_owned();
    reads(&server, "az://lake", &with(("azure_storage_account_key", "a2V5")), |seen| {
        authorization(seen).starts_with("SharedKey account:")
    });
    reads(&server, "abfss://lake@other.dfs.core.windows.net", &with(("azure_storage_account_key", "a2V5")), |seen| {
        authorization(seen).starts_with("SharedKey other:")
    });
    reads(&server, "az://lake", &with(("azure_storage_token", "token")), |seen| authorization(seen) == "Bearer token");
    let signature = format!("?sv=2024&sig={SECRET}");
    let signed = with(("azure_storage_sas_token", &signature));
    reads(&server, "az://lake", &signed, |seen| seen.uri.contains(&signature[1..]));

    for trouble in [answer(403, &signature), Trouble::Hangup] {
        server.always(trouble);
        let source = Source::new("az://lake/d/", &options(&signed).with("retries", "0").unwrap()).unwrap();
        assert!(!format!("{:?}", refused(source.validate(), Io, "az://lake/d/")).contains(SECRET));
    }
}
