//! AWS profiles. Each run has a home of its own, and a metadata service on loopback that must not be asked.

use std::process::Command;

use crate::files::{numbered, save};
use crate::server::{KEY_ID, SECRET, Server, answer};

struct Home {
    folder: tempfile::TempDir,
    store: Server,
    metadata: Server,
}

impl Home {
    /// `{settings}` in the config file stands for the store's region and endpoint.
    fn with(config: &str, credentials: &str) -> Self {
        let (folder, store) =
            (tempfile::tempdir().unwrap(), Server::s3().with("a.avro", &numbered("null", &[7]).bytes));
        let config = config.replace("{settings}", &format!("region = eu-north-1\nendpoint_url = {}", store.url));
        save(folder.path(), ".aws/config", config.as_bytes());
        save(folder.path(), ".aws/credentials", credentials.as_bytes());
        Self { folder, store, metadata: Server::web() }
    }

    /// Standard output, or else the messages.
    fn count(&self, flags: &[&str], environment: &[(&str, &str)]) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rangeio"));
        command.args(["count", "s3://lake/a.avro"]).args(flags).current_dir(&self.folder).env_clear();
        command.env("HOME", self.folder.path()).env("AWS_METADATA_ENDPOINT", &self.metadata.url);
        let output =
            command.env("AWS_ENDPOINT_URL_STS", &self.metadata.url).envs(environment.iter().copied()).output().unwrap();
        let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!messages.contains(SECRET), "{messages}");
        if output.status.success() { Ok(out.trim().to_owned()) } else { Err(messages) }
    }
}

fn keys(section: &str, secret: &str) -> String {
    format!("[{section}]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {secret}\n")
}

#[test]
fn a_profile_gives_keys_region_and_endpoint() {
    let home = Home::with(
        "[default]\n{settings}\n[profile etl]\n{settings}",
        &(keys("default", "wrong") + &keys("etl", SECRET)),
    );
    let other_keys = [("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", "wrong"), ("AWS_PROFILE", "etl")];
    assert_eq!(home.count(&[], &other_keys[2..]).unwrap(), "7");
    assert!(home.store.take_seen().iter().all(|seen| seen.header("authorization").unwrap().contains("/eu-north-1/")));
    assert_eq!(home.count(&["--aws-profile", "etl"], &other_keys).unwrap(), "7");
    for environment in [&[][..], &other_keys] {
        assert!(home.count(&[], environment).unwrap_err().contains("access denied"));
    }
    let missing = home.count(&[], &[("AWS_PROFILE", "etk"), ("AWS_ENDPOINT_URL", &home.store.url)]).unwrap_err();
    assert!(missing.contains("profile \"etk\" is in neither"), "{missing}");
    assert!(home.metadata.take_seen().is_empty());
}

#[test]
fn a_credential_process_is_run_once_and_its_output_stays_secret() {
    let home = Home::with("[default]\n{settings}\ncredential_process = /bin/sh \"my keys.sh\"", "");
    let print = |version: &str| {
        let json = format!(r#"{{"Version":{version},"AccessKeyId":"{KEY_ID}","SecretAccessKey":"{SECRET}"}}"#);
        save(home.folder.path(), "my keys.sh", format!("echo >> runs; echo '{json}'").as_bytes());
    };
    print("1");
    assert_eq!(home.count(&[], &[]).unwrap(), "7");
    assert_eq!(std::fs::read(home.folder.path().join("runs")).unwrap(), b"\n");
    print(&format!("\"{SECRET}\""));
    assert!(home.count(&[], &[]).unwrap_err().contains("credential_process failed"));
    assert!(home.metadata.take_seen().is_empty());
}

#[test]
fn a_role_is_assumed_with_the_keys_of_its_source() {
    let role = "[default]\n{settings}\nrole_arn = arn:aws:iam::123456789012:role/etl\nsource_profile = base";
    let home = Home::with(role, &keys("base", "of the source"));
    let given = format!("<AccessKeyId>{KEY_ID}</AccessKeyId><SecretAccessKey>{SECRET}</SecretAccessKey>");
    let rest = "<SessionToken>brief</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>";
    let result = format!("<AssumeRoleResult><Credentials>{given}{rest}</Credentials></AssumeRoleResult>");
    home.metadata.always(answer(200, &format!("<AssumeRoleResponse>{result}</AssumeRoleResponse>")));
    assert_eq!(home.count(&[], &[]).unwrap(), "7");
    let [asked] = &home.metadata.take_seen()[..] else { panic!("the role is assumed once") };
    assert!(asked.header("authorization").unwrap().contains("/sts/"));
    assert!(home.store.take_seen().iter().all(|seen| seen.header("x-amz-security-token") == Some("brief")));
}
