//! Reads the file, and says where a mistake is and what was probably meant.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use serde::de::DeserializeOwned;

use super::{Config, is_secret};

const MAX_BYTES: u64 = 256 << 10;

pub fn read_text(path: &Path) -> anyhow::Result<String> {
    read_text_within(path, MAX_BYTES)
}

pub fn read_text_within(path: &Path, most_bytes: u64) -> anyhow::Result<String> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| {
        encoding_rs_io::DecodeReaderBytes::new(file.take(most_bytes + 1)).read_to_string(&mut text)
    });
    ensure!(
        !read.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidData),
        "{}: it is not text in UTF-8. Save it as that, which a spreadsheet calls \"CSV UTF-8\"",
        path.display()
    );
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        text.len() as u64 <= most_bytes,
        "{}: such a file has at most {most_bytes} bytes",
        path.display()
    );
    Ok(text)
}

/// The error gives the line and the problem. It never quotes the line, which may hold a secret.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> anyhow::Result<T> {
    let at = |error: &toml::de::Error, problem: &str| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        anyhow!("{}:{line}: {problem}", path.display())
    };
    let document = toml::Deserializer::parse(text).map_err(|error| at(&error, error.message()))?;
    serde_path_to_error::deserialize(document).map_err(|error| at(error.inner(), &describe(&error)))
}

/// For merged layers, which have no lines.
pub(super) fn from_table(table: toml::Table) -> anyhow::Result<Config> {
    serde_path_to_error::deserialize(table).map_err(|error| anyhow!(describe(&error)))
}

fn describe(error: &serde_path_to_error::Error<toml::de::Error>) -> String {
    let key = error.path().to_string();
    let problem = explain(&key, error.inner().message());
    if key == "." { problem } else { format!("{key}: {problem}") }
}

/// Puts serde's words into a user's.
fn explain(key: &str, message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let path = Vec::from_iter(key.split('.'));
    match quoted.split_first() {
        Some((found, known)) if message.starts_with("unknown field") => {
            format!("there is no such key. {}", suggestion(found, known))
        }
        // A region with a like name is another band.
        Some((found, known))
            if key == "lorawan.region" && message.starts_with("unknown variant") =>
        {
            format!("`{found}` is not supported. Choose from `{}`", known.join("`, `"))
        }
        Some((found, known)) if message.starts_with("unknown variant") => {
            format!("`{found}` is not known. {}", suggestion(found, known))
        }
        Some((key, _)) if message.starts_with("missing field") => format!("add the key `{key}`"),
        _ if message.starts_with("invalid socket address") => {
            "expected an address and a port, such as \"127.0.0.1:8640\"".into()
        }
        // serde would quote a secret that is written as a number.
        _ if (1..=path.len()).any(|end| is_secret(&path[..end])) => {
            "expected text in quotes, { file = \"PATH\" } or { credential = \"NAME\" }".into()
        }
        _ => [
            ("a sequence", "a list in [brackets]"),
            ("a map", "tables with names, such as [nodes.inlet]"),
            ("a string", "text in quotes"),
            ("path string", "a path in quotes"),
            ("a boolean", "true or false"),
            ("u32", "a whole number"),
            ("u8", "a whole number up to 255"),
            ("i8", "a whole number"),
            ("f32", "a number"),
        ]
        .iter()
        .fold(message.into(), |text: String, (serde, plain)| {
            text.replace(&format!("expected {serde}"), &format!("expected {plain}"))
        }),
    }
}

/// The nearest of `known` to what was typed, or all of them if none is near.
pub fn suggestion(typed: &str, known: &[&str]) -> String {
    let likeness = |name: &str| strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase());
    match known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|name| likeness(name) > 0.8)
    {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("Choose from `{}`", known.join("`, `")),
    }
}
