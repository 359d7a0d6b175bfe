//! Unlocks the operator's key, and seals pushes with it.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minisign::{KeyAlgorithm, SecretKey, SecretKeyBox};
use spillwatch_daemon::{Secret, read_text};
use spillwatch_messages::push::{MAX_BYTES, Push};

use super::operator::Operator;
use crate::progress;

pub struct Signer(SecretKey);

impl Signer {
    pub fn unlock(operator: &Operator) -> anyhow::Result<Self> {
        let path = operator.signing_key.as_ref().context(
            "the operator's file has no `signing_key`. `spillwatch keygen` makes one to name there",
        )?;
        let key = read_key(path, operator.password.as_ref());
        key.map(Self).with_context(|| format!("signing_key: {}", path.display()))
    }

    pub fn seal(&self, push: &Push) -> anyhow::Result<Vec<u8>> {
        let sign = |json: &[u8]| minisign::sign(None, &self.0, json, None, None);
        let sealed = push.seal(|json| sign(json).map(|signature| signature.into_string()))?;
        ensure!(
            sealed.len() <= MAX_BYTES,
            "the push has {} bytes once signed, and a gateway takes {MAX_BYTES} at most",
            sealed.len()
        );
        Ok(sealed)
    }
}

fn read_key(path: &Path, password: Option<&Secret>) -> anyhow::Result<SecretKey> {
    let text = read_text(path)?;
    let encoded = text.lines().nth(1).unwrap_or_default().trim();
    let key = (STANDARD.decode(encoded).ok().and_then(|bytes| SecretKey::from_bytes(&bytes).ok()))
        .context("expected the secret key that `spillwatch keygen` wrote, and not its .pub")?;
    ensure!(key.algorithm() == KeyAlgorithm::Ed25519, "gateways check only Ed25519 signatures");
    if !key.is_encrypted() {
        return Ok(key);
    }
    let password = Some(password.map_or_else(ask_password, |it| it.reveal("password"))?);
    let locked = SecretKeyBox::from(text);
    Ok(progress::during("Unlocking the key", || locked.into_secret_key(password))?)
}

fn ask_password() -> anyhow::Result<String> {
    ensure!(
        io::stdin().is_terminal(),
        "it has a password, and there is no terminal to ask on. Set `password` in the operator's file"
    );
    Ok(rpassword::prompt_password("Password of the signing key: ")?)
}
