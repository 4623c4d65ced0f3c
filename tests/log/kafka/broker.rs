//! A real broker on loopback, which ends with the test program however that ends.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use rangeio::log::Log;

use crate::bench::*;

pub const USER: &str = "ann";
pub const PASSWORD: &str = "s3cret=word";

pub struct Broker {
    script: Mutex<Child>,
    pub port: u16,
    /// Takes SASL PLAIN over TLS.
    pub secure_port: u16,
    pub certificate: String,
}

pub fn shared() -> &'static Broker {
    static BROKER: LazyLock<Broker> = LazyLock::new(Broker::start);
    &BROKER
}

pub fn jars() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("kafka")
}

impl Broker {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Each of `properties` is `NAME=VALUE`.
    pub fn start_with(properties: &[&str]) -> Self {
        // The first to start fetches the jars.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let [port, controller, secure_port] = [(); 3].map(|()| free_port());
        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let login = "org.apache.kafka.common.security.plain.PlainLoginModule required";
        let script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kafka/broker"))
            .arg(jars())
            .args([
                port.to_string(),
                controller.to_string(),
                format!("listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller},SASL_SSL://127.0.0.1:{secure_port}"),
                "sasl.enabled.mechanisms=PLAIN".to_owned(),
                format!(r#"listener.name.sasl_ssl.plain.sasl.jaas.config={login} user_{USER}="{PASSWORD}";"#),
                "ssl.keystore.type=PEM".to_owned(),
                format!("ssl.keystore.key={}", certified.signing_key.serialize_pem().replace('\n', " ")),
                format!("ssl.keystore.certificate.chain={}", certified.cert.pem().replace('\n', " ")),
            ])
            .args(properties)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let broker = Self { script: Mutex::new(script.unwrap()), port, secure_port, certificate: certified.cert.pem() };
        broker.expect("start");
        // The first group makes the broker create its topic of offsets, which is slow.
        let log = Log::open(&broker.address(), &options(&[("request_timeout", "120")])).unwrap();
        log.create_topic("warm-up", 1).unwrap();
        log.create_subscription("warm-up", "warm-up").unwrap();
        broker
    }

    pub fn address(&self) -> String {
        format!("kafka://127.0.0.1:{}", self.port)
    }

    pub fn bench(&self) -> Bench {
        Bench::at(Some(self.address()))
    }

    /// "kill", "start", "pause" or "resume".
    pub fn order(&self, command: &str) {
        writeln!(self.script.lock().unwrap().stdin.as_ref().unwrap(), "{command}").unwrap();
        self.expect(command);
    }

    fn expect(&self, answer: &str) {
        let line = BufReader::new(self.script.lock().unwrap().stdout.as_mut().unwrap()).lines().next();
        assert_eq!(line.expect("the broker's script has ended").unwrap(), answer);
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        // Waiting closes its input first.
        drop(self.script.get_mut().map(Child::wait));
    }
}
