//! The TLS settings of the uplink. The broker's certificate is always verified.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

use crate::config::Mqtt;

pub fn client(mqtt: &Mqtt) -> anyhow::Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &mqtt.ca_file {
        Some(path) => certificates(path).context("mqtt.ca_file")?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    ensure!(
        !roots.is_empty(),
        "mqtt.ca_file: there is no certificate to trust. Name the broker's authority here"
    );
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange; aws-lc would add 1.3 MB and a C build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots);
    let (Some(certificate), Some(key)) = (&mqtt.certificate_file, &mqtt.key) else {
        return Ok(builder.with_no_client_auth());
    };
    // The parser's own error can quote a line of the key.
    let key = PrivateKeyDer::from_pem_slice(key.reveal("mqtt.key")?.as_bytes())
        .map_err(|_| anyhow!("mqtt.key: expected an unencrypted private key in PEM form"))?;
    builder
        .with_client_auth_cert(certificates(certificate).context("mqtt.certificate_file")?, key)
        .context("mqtt.key: it does not go with mqtt.certificate_file")
}

fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let pem = std::fs::read(path).with_context(|| path.display().to_string())?;
    let certificates =
        CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!certificates.is_empty(), "{}: expected certificates in PEM form", path.display());
    Ok(certificates)
}
