//! TLS and credentials. Every test names its credentials, so that nothing looks for Google's.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use rangeio::ErrorKind::*;
use rangeio::log::Log;

use super::server::{Server, order, shared};
use crate::bench::*;

fn status_with(bench: &Bench, credentials: (&str, &str)) -> rangeio::Result<usize> {
    let log = Log::open(&bench.address, &options(&[("plaintext", "true"), credentials]))?;
    log.status(&bench.subscription, None).map(|statuses| statuses.len())
}

#[test]
fn a_token_goes_with_every_call_and_is_never_shown() {
    let bench = shared().bench();
    order(bench.create(1), "token TOPIC hunter2");
    let log =
        Log::open(&bench.address, &options(&[("plaintext", "true"), ("google_bearer_token", "hunter2\n")])).unwrap();
    log.publisher(&bench.topic, &options(&[])).unwrap().publish_all(&Vec::from_iter(numbered(0..2))).unwrap();
    let subscriber = log.subscriber(&bench.subscription, &options(&[])).unwrap();
    assert_eq!(rest_of(&subscriber).len(), 2);
    subscriber.commit().unwrap();

    refused(status_with(&bench, ("anonymous", "true")), Io, "Unauthenticated");
    let wrong = ("google_bearer_token", "hunter3");
    assert!(
        !format!("{:?} {:?}", refused(status_with(&bench, wrong), Io, "Unauthenticated"), options(&[wrong]))
            .contains("hunter3")
    );
}

#[test]
fn a_service_account_gets_its_token_from_the_server_in_its_key_file() {
    let (bench, tokens) = (shared().bench(), TcpListener::bind("127.0.0.1:0").unwrap());
    order(bench.create(1), "token TOPIC granted");
    let key = std::process::Command::new("openssl").args(["genpkey", "-algorithm", "RSA"]).output().unwrap().stdout;
    let account = serde_json::json!({
        "client_email": "reader@example.iam.gserviceaccount.com",
        "private_key": String::from_utf8(key).unwrap(),
        "token_uri": format!("http://{}/token", tokens.local_addr().unwrap()),
    });
    let file = bench.path("key.json");
    fs::write(&file, account.to_string()).unwrap();
    let granting = std::thread::spawn(move || {
        let (connection, _) = tokens.accept().unwrap();
        let mut request = BufReader::new(&connection);
        let head: Vec<String> =
            request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        let form = std::io::read_to_string(request.take(length)).unwrap();
        let token = r#"{"access_token":"granted","expires_in":3600}"#;
        write!(&connection, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{token}", token.len()).unwrap();
        form
    });
    let credentials = ("google_application_credentials", file.to_str().unwrap());
    assert_eq!(status_with(&bench, credentials).unwrap(), 1);
    assert!(granting.join().unwrap().contains("jwt-bearer"));

    fs::write(&file, account.to_string().replace("http://", "not a ")).unwrap();
    refused(status_with(&bench, credentials), InvalidArgument, "token_uri is no URL");
    fs::write(&file, "{}").unwrap();
    refused(status_with(&bench, credentials), InvalidArgument, "key.json: not a service account's key file");
}

#[test]
fn no_error_shows_a_key_or_a_token_that_is_given_for_a_path_or_is_in_a_bad_file() {
    let files = Bench::embedded();
    let key = |private_key: &str| {
        serde_json::json!({"client_email": "a@b", "private_key": private_key, "token_uri": "http://127.0.0.1:1"})
            .to_string()
    };
    let refusals = |value: &str, words: &str| {
        for is_variable in [false, true] {
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rangeio"));
            command.args(["log", "status", "projects/7/locations/us-east1/subscriptions/s"]);
            command.args(["--log", &shared().bench().address]).current_dir(files.path(""));
            match is_variable {
                true => command.env("GOOGLE_APPLICATION_CREDENTIALS", value),
                false => command.arg(format!("--google-application-credentials={value}")),
            };
            let run = Run::of(&mut command, b"");
            let said = run.messages();
            assert!(!run.0.status.success() && said.contains(words), "{said}");
            // The PEM parser quotes bytes as numbers.
            assert!(!said.contains("SECRET") && !said.contains("83, 69, 67"), "{said}");
        }
    };
    let long = "U0/SECRET+".repeat(300);
    for value in
        [&*key("SECRET"), "eyJwcml2/SECRET+YXRl==", &long, "ya29.SECRET", "-----BEGIN PRIVATE KEY-----\nSECRET"]
    {
        refusals(value, "its value is not shown");
    }
    refusals("absent.json", "absent.json: cannot read the key file");
    let pem = ["-----BEGIN SECRET\n", "-----BEGIN PRIVATE KEY-----\nSECRET", "SECRET"].map(key);
    for content in pem.iter().map(String::as_str).chain([r#""SECRET""#, "SECRET", r#"{"private_key":"SECRET"#]) {
        fs::write(files.path("key"), content).unwrap();
        refusals("key", "key: not a service account's key file");
    }
}

#[test]
fn tls_needs_a_trusted_certificate() {
    let files = Bench::embedded();
    for name in ["right", "wrong"] {
        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        fs::write(files.path(name), certified.cert.pem()).unwrap();
        fs::write(files.path(&format!("{name}.key")), certified.signing_key.serialize_pem()).unwrap();
    }
    let server = Server::start(&[files.path("right").as_os_str(), files.path("right.key").as_os_str()]);
    let bench = server.bench();
    let create = |authority: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rangeio"));
        command.args(["log", "create", &bench.topic, "--partitions", "1", "--log", &bench.address, "--anonymous"]);
        Run::of(
            command
                .args(["--request-timeout", "9000"])
                .env("SSL_CERT_FILE", files.path(authority))
                .env_remove("SSL_CERT_DIR"),
            b"",
        )
    };
    create("right").ok();
    create("wrong").ends(1, "invalid peer certificate");
}

#[test]
fn unclear_addresses_and_credentials_are_refused() {
    let (anonymous, local) = (("anonymous", "true"), "pubsublite://127.0.0.1:1");
    refused(Log::open("pubsublite://127.0.0.1", &options(&[anonymous])), InvalidArgument, "pubsublite://HOST:PORT");
    refused(
        Log::open("pubsublite://", &options(&[anonymous, ("plaintext", "true")])),
        InvalidArgument,
        "plaintext needs a server",
    );
    refused(Log::open(local, &options(&[anonymous, ("google_bearer_token", "t")])), InvalidArgument, "only one of");
}

#[test]
fn a_subscription_keeps_its_topic() {
    let (bench, other) = (shared().bench(), shared().bench());
    refused(
        bench.create(1).log.create_subscription(&bench.subscription, &other.create(1).topic),
        InvalidArgument,
        "belongs to topic",
    );
    let by_project_id = bench.topic.replace("projects/7", "projects/shop");
    assert_eq!(bench.log.status(&bench.subscription, Some(&by_project_id)).unwrap().len(), 1);
}
