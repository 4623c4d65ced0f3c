//! The command line, in a process whose environment is the test's alone.

use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::backends::Backend;
use crate::files::numbered;
use crate::manual;
use crate::server::{KEY_ID, SECRET, Server, answer};

/// Standard output, or else the messages.
fn count(arguments: &[&str], environment: &[(&str, &str)]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rangeio"));
    let output = command
        .arg("count")
        .args(arguments)
        .env_clear()
        .env("HOME", "/absent")
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!messages.contains(SECRET), "{messages}");
    if output.status.success() { Ok(out.trim().to_owned()) } else { Err(messages) }
}

fn server() -> Server {
    Server::s3().with("a.avro", &numbered("null", &[3, 4]).bytes)
}

#[test]
fn the_usual_environment_variables_are_enough() {
    let server = server();
    let keys = [("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET), ("AWS_SESSION_TOKEN", "")];
    let general = [("AWS_ENDPOINT_URL", &*server.url)];
    let specific = [("AWS_ENDPOINT_URL", "http://127.0.0.1:1"), ("AWS_ENDPOINT_URL_S3", &server.url)];
    for endpoint in [&general[..], &specific] {
        assert_eq!(count(&["s3://lake/*.avro"], &[&keys, endpoint].concat()).unwrap(), "7");
    }
    assert!(server.take_seen().iter().all(|seen| seen.header("x-amz-security-token").is_none()));
}

#[test]
fn options_win_over_the_environment_and_take_none_of_its_credentials() {
    let server = server();
    let environment = [
        ("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:1"),
        ("AWS_ACCESS_KEY_ID", "other"),
        ("AWS_SECRET_ACCESS_KEY", "other"),
        ("AWS_SESSION_TOKEN", "other"),
    ];
    let flags = ["--aws-endpoint-url", &server.url, "--aws-access-key-id", KEY_ID, "--aws-secret-access-key", SECRET];
    assert_eq!(count(&[&["s3://lake/a.avro"], &flags[..]].concat(), &environment).unwrap(), "7");
    assert!(server.take_seen().iter().all(|seen| seen.header("x-amz-security-token").is_none()));
}

#[test]
fn credentials_come_from_a_container_service_or_its_failure_is_named() {
    let (server, service) = (server(), Server::web().with("token", b"identity"));
    let token = service.path("token").display().to_string();
    let environment = [
        ("AWS_ENDPOINT_URL", &*server.url),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &service.url),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &token),
        ("AWS_METADATA_ENDPOINT", &service.url),
    ];
    let fields = format!(r#""AccessKeyId":"{KEY_ID}","SecretAccessKey":"{SECRET}","Token":"t""#);
    service.always(answer(200, &format!(r#"{{{fields},"Expiration":"2999-01-01T00:00:00Z"}}"#)));
    assert_eq!(count(&["s3://lake/a.avro"], &environment).unwrap(), "7");
    service.always(answer(404, SECRET));
    let messages = count(&["s3://lake/a.avro", "--empty-match", "allow"], &environment).unwrap_err();
    assert!(messages.contains("cannot get credentials"), "{messages}");
}

#[test]
fn https_needs_a_trusted_certificate() {
    let certified = |name: &str| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let own = certified("127.0.0.1");
    #[allow(deprecated)]
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![own.cert.der().clone()],
            PrivatePkcs8KeyDer::from(own.signing_key.serialize_der()).into(),
        );
    let server = Server::start(|folder| Backend::Files(folder.to_owned()), Some(Arc::new(config.unwrap()).into()))
        .with("a.avro", &numbered("null", &[3]).bytes)
        .with("own.pem", own.cert.pem().as_bytes())
        .with("other.pem", certified("other").cert.pem().as_bytes());
    let trusting = |name| {
        let address = server.address(&format!("a.avro?sig={SECRET}"));
        count(&[&address], &[("SSL_CERT_FILE", &server.path(name).display().to_string())])
    };
    assert_eq!(trusting("own.pem").unwrap(), "3");
    let messages = trusting("other.pem").unwrap_err();
    assert!(messages.contains("certificate") && !messages.contains("attempts"), "{messages}");
}

#[test]
fn the_manuals_commands_work() {
    let file = numbered("null", &[3, 4]).bytes;
    let server = server().with("trips/day=2026-01-31/a.avro", &file).with("trips.avro", &file);
    let public = Server::start(|folder| Backend::s3(folder, false), None).with("trips/a.avro", &file);
    let [commands] = manual::blocks("docs/using/object-stores.md", "sh");
    let own = [
        ("KEY_ID=...", &*format!("KEY_ID={KEY_ID} AWS_ENDPOINT_URL={}", server.url)),
        ("ACCESS_KEY=...", &format!("ACCESS_KEY={SECRET}")),
        ("gs://open-data/trips/", &format!("gs://lake/trips/ --google-base-url {}", public.url)),
        ("http://localhost:8333", &server.url),
    ];
    let printed = manual::shell(&manual::replaced(&commands, &own), &server.path(""));
    assert_eq!((printed.lines().next(), printed.lines().count()), (Some("7"), 1 + 3 + 7));
}
