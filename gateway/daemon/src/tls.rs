//! The TLS settings of the uplink. The broker's certificate is always verified.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::time_provider::TimeProvider;
use rustls::{ClientConfig, RootCertStore};
use spillwatch_messages::{CertificateHealth, timestamp};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::config::Mqtt;

type Chain = Vec<CertificateDer<'static>>;

#[derive(Clone)]
pub struct Tls {
    client: ClientConfig,
    /// What it was made from, by the setting that gave it. With no authority there, the system's are trusted.
    chains: Vec<(&'static str, Chain)>,
}

/// The gateway may know the time from the mobile network while the system's clock is still wrong.
#[derive(Debug)]
struct TimeOfConnecting(UnixTime);

impl Tls {
    pub fn read(mqtt: &Mqtt) -> anyhow::Result<Self> {
        let authorities = chain(("mqtt.ca", &mqtt.ca), ("mqtt.ca_file", mqtt.ca_file.as_deref()))?;
        let own = chain(
            ("mqtt.certificate", &mqtt.certificate),
            ("mqtt.certificate_file", mqtt.certificate_file.as_deref()),
        )?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &authorities {
            Some((_, authorities)) => authorities.clone(),
            None => rustls_native_certs::load_native_certs().certs,
        });
        ensure!(
            !roots.is_empty(),
            "mqtt.ca_file: there is no certificate to trust. Name the broker's authority here"
        );
        let builder = ClientConfig::builder_with_provider(crypto_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots);
        let client = match (&own, &mqtt.key) {
            (Some((setting, certificates)), Some(key)) => {
                // The parser's own error can quote a line of the key.
                let key = PrivateKeyDer::from_pem_slice(key.reveal("mqtt.key")?.as_bytes())
                    .map_err(|_| {
                        anyhow!("mqtt.key: expected an unencrypted private key in PEM form")
                    })?;
                builder
                    .with_client_auth_cert(certificates.clone(), key)
                    .with_context(|| format!("mqtt.key: it does not go with {setting}"))?
            }
            _ => builder.with_no_client_auth(),
        };
        Ok(Self { client, chains: authorities.into_iter().chain(own).collect() })
    }

    pub fn client_at(&self, wall_ms: i64) -> Arc<ClientConfig> {
        let time =
            UnixTime::since_unix_epoch(Duration::from_millis(wall_ms.max(0).cast_unsigned()));
        let mut client = self.client.clone();
        client.time_provider = Arc::new(TimeOfConnecting(time));
        client.into()
    }

    /// For each setting, when the first of its certificates expires.
    pub fn expiries(&self) -> Vec<CertificateHealth> {
        let expiry = |der: &CertificateDer<'_>| {
            let end = Certificate::from_der(der).ok()?.tbs_certificate().validity().not_after;
            Some(timestamp(end.to_unix_duration().as_millis() as i64))
        };
        let earliest = |(key, chain): &(&str, Chain)| {
            Some(CertificateHealth {
                key: (*key).into(),
                expires: chain.iter().filter_map(expiry).min()?,
            })
        };
        self.chains.iter().filter_map(earliest).collect()
    }
}

/// A key is checked against its certificate, so the same certificates mean the same key.
impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        self.chains == other.chains
    }
}

impl TimeProvider for TimeOfConnecting {
    fn current_time(&self) -> Option<UnixTime> {
        Some(self.0)
    }
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange; aws-lc would add 1.3 MB and a C build"
)]
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Text takes the place of a file, since only text can be pushed.
fn chain(
    (text_key, text): (&'static str, &Option<String>),
    (file_key, file): (&'static str, Option<&Path>),
) -> anyhow::Result<Option<(&'static str, Chain)>> {
    Ok(match (text, file) {
        (Some(text), _) => Some((text_key, certificates(text.as_bytes()).context(text_key)?)),
        (None, Some(path)) => {
            let read = std::fs::read(path).map_err(Into::into).and_then(|pem| certificates(&pem));
            Some((file_key, read.with_context(|| format!("{file_key}: {}", path.display()))?))
        }
        (None, None) => None,
    })
}

/// Lines may be indented, as they often are inside TOML.
pub fn certificates(pem: &[u8]) -> anyhow::Result<Chain> {
    let pem = Vec::from_iter(pem.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)).join(&b'\n');
    let certificates =
        CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!certificates.is_empty(), "expected certificates in PEM form");
    Ok(certificates)
}
