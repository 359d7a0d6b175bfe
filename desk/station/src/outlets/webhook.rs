//! Posts each notice, signed as the Standard Webhooks specification says.

use anyhow::{Context, Result};
use base64::prelude::*;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ring::hmac;
use serde::Serialize;

use super::Outlet;
use super::http::{Endpoint, ensure_success};
use crate::config;
use crate::ledger::Letter;
use crate::notice::Notice;

const SHORTEST_KEY: usize = 24;

pub struct Webhook {
    endpoint: Endpoint,
    key: hmac::Key,
}

#[derive(Serialize)]
struct Body<'a> {
    subject: String,
    text: String,
    #[serde(flatten)]
    notice: &'a Notice,
}

impl Webhook {
    pub fn new(table: &str, settings: &config::Webhook) -> Result<Self> {
        let secret = settings.secret.reveal(&format!("{table}.secret"))?;
        let key = BASE64_STANDARD.decode(secret.trim().trim_start_matches("whsec_")).ok();
        let key = key.filter(|key| key.len() >= SHORTEST_KEY).with_context(|| {
            format!("{table}.secret: expected {SHORTEST_KEY} bytes or more in base64. Make one with: openssl rand -base64 32")
        })?;
        let endpoint = Endpoint::new(&format!("{table}.url"), &settings.url)?;
        Ok(Self { endpoint, key: hmac::Key::new(hmac::HMAC_SHA256, &key) })
    }
}

impl Outlet for Webhook {
    fn deliver(&mut self, letters: &[Letter], zone: &TimeZone) -> Result<()> {
        letters.iter().try_for_each(|Letter { notice, .. }| {
            let now = Timestamp::now();
            let body = Body { subject: notice.subject(), text: notice.text(now, zone), notice };
            let body = serde_json::to_string(&body)?;
            let signed = format!("{}.{}.{body}", notice.id, now.as_second());
            let signature = BASE64_STANDARD.encode(hmac::sign(&self.key, signed.as_bytes()));
            let request = (self.endpoint.agent.post(&self.endpoint.url))
                .content_type("application/json")
                .header("webhook-id", &notice.id)
                .header("webhook-timestamp", now.as_second())
                .header("webhook-signature", format!("v1,{signature}"));
            ensure_success(request.send(body))
        })
    }
}
