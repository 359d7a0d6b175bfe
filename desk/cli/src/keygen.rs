//! `spillwatch keygen`: makes the key pair that pushes are signed with.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use minisign::{KeyAlgorithm, KeyPair};

use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the secret key. The public key goes to FILE.pub
    file: PathBuf,

    /// Leave the secret key unencrypted, so that whoever can read it can push
    #[arg(long)]
    no_password: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (secret, public) = (&args.file, &args.file.with_added_extension("pub"));
    for path in [secret, public] {
        let is_free = path.symlink_metadata().is_err();
        ensure!(is_free, "{} exists, and a key is never overwritten", path.display());
    }
    let KeyPair { pk, sk } = if args.no_password {
        KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519)?
    } else {
        let password = Some(choose_password()?);
        progress::during("Encrypting the key", || {
            KeyPair::generate_encrypted_keypair(KeyAlgorithm::Ed25519, password)
        })?
    };
    create(secret, 0o600, &sk.to_box(None)?.to_bytes())?;
    // Half a pair would only stand in the way of the next attempt.
    create(public, 0o644, &pk.to_box()?.to_bytes())
        .inspect_err(|_| drop(fs::remove_file(secret)))?;
    eprintln!(
        "Wrote {} and {}. Paste these lines into each gateway's file:",
        secret.display(),
        public.display()
    );
    Ok(writeln!(io::stdout(), "[remote]\nkeys = [\"{}\"]", pk.to_base64())?)
}

fn choose_password() -> anyhow::Result<String> {
    ensure!(
        io::stdin().is_terminal(),
        "there is no terminal to ask for a password on. Run this in one, or add --no-password"
    );
    let password = rpassword::prompt_password("Password for the new key: ")?;
    ensure!(!password.is_empty(), "the password is empty. For a key with none, add --no-password");
    ensure!(password == rpassword::prompt_password("Once more: ")?, "the two passwords differ");
    Ok(password)
}

fn create(path: &Path, mode: u32, bytes: &[u8]) -> anyhow::Result<()> {
    let file = File::options().write(true).create_new(true).mode(mode).open(path);
    file.and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
        .with_context(|| format!("cannot write {}", path.display()))
}
