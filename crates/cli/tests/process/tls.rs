//! Serving TLS directly.

use rcgen::CertifiedKey;
use reqwest::{Certificate, Client};
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream};

use crate::support::{Home, Outcome, assert_contains};

const FLAGS: &str = "--tls-cert site.crt --tls-key site.key";

/// Writes `NAME.crt` and `NAME.key`, and returns a client that trusts only that certificate.
fn certify(home: &Home, name: &str) -> Client {
    let CertifiedKey { cert, signing_key } =
        rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    home.write(&format!("{name}.crt"), cert.pem());
    home.write(&format!("{name}.key"), signing_key.serialize_pem());
    let trusted = Certificate::from_der(cert.der()).unwrap();
    Client::builder().no_proxy().tls_certs_only([trusted]).build().unwrap()
}

#[tokio::test]
async fn it_serves_https_past_stalled_handshakes_and_takes_up_a_renewed_certificate() {
    let home = Home::new();
    let client = certify(&home, "site");
    let mut server = home.serve(FLAGS).await;
    let address = server.url.strip_prefix("http://").unwrap().to_owned();
    assert_contains(&server.process.stdout(), &format!("Dashboard  https://{address}/"));
    let _silent = TcpStream::connect(&address).await.unwrap();
    let mut stalled = TcpStream::connect(&address).await.unwrap();
    stalled.write_all(&[22, 3, 1]).await.unwrap();

    let (url, body) =
        (format!("https://{address}/v1/session"), json!({ "token": home.operator_key() }));
    let reply = client.post(&url).json(&body).send().await.unwrap();
    assert_contains(reply.headers()["set-cookie"].to_str().unwrap(), "; Secure;");
    assert_contains(&home.run("sign-in").await.expect(0), &format!("https://{address}/#signin="));

    let renewed = certify(&home, "site");
    server.process.wait_for("Loaded a new certificate").await;
    assert_eq!(renewed.post(&url).json(&body).send().await.unwrap().status(), 201);
    let log = server.stop().await.stderr;
    assert!(!log.contains("Gave up waiting"), "{log}");
}

#[tokio::test]
async fn a_bad_file_stops_the_start_with_one_line() {
    let home = Home::new();
    certify(&home, "site");
    certify(&home, "other");
    for (certificate, key, cause) in [
        ("none.crt", "site.key", "cannot serve TLS with none.crt: No such file"),
        ("site.key", "site.key", "site.key: it holds no PEM certificate"),
        ("site.crt", "site.crt", "site.crt: it holds no PEM private key"),
        ("site.crt", "other.key", "other.key: it is another certificate's key"),
    ] {
        let mut command = home.serve_command("");
        command.env("FLEETBOOK_TLS_CERT", certificate).env("FLEETBOOK_TLS_KEY", key);
        Outcome::of(&mut command).await.expect_error(1, cause);
    }
    let mut plain = home.serve_command(&format!("{FLAGS} --public-url http://fleet.example.test"));
    Outcome::of(&mut plain).await.expect_error(1, "--public-url must start with https://");
}
