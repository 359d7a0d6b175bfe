//! An address that the station calls.

use anyhow::{Result, anyhow, ensure};
use spillwatch_daemon::Secret;
use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::config::http_url;

/// No message names the address, which may hold a token.
pub struct Endpoint {
    pub agent: Agent,
    pub url: Uri,
}

impl Endpoint {
    pub fn new(key: &str, url: &Secret) -> Result<Self> {
        let url = http_url(key, &url.reveal(key)?)?;
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = Vec::from_iter(roots.iter().map(|der| Certificate::from_der(der).to_owned()));
        let agent = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build())
            .timeout_global(Some(super::TIMEOUT))
            .http_status_as_error(false)
            // Followed, a redirect would turn a POST into a GET that succeeds and delivers nothing.
            .max_redirects(0)
            .user_agent(concat!("spillwatch/", env!("CARGO_PKG_VERSION")));
        Ok(Self { agent: agent.build().into(), url })
    }
}

pub fn ensure_success(answer: Result<Response<Body>, ureq::Error>) -> Result<()> {
    let mut answer = answer.map_err(|error| anyhow!("{error}"))?;
    ensure!(answer.status().is_success(), "it answered {}", answer.status());
    // Once it is read, the connection can be used again.
    let _ = answer.body_mut().with_config().limit(1 << 16).read_to_vec();
    Ok(())
}
