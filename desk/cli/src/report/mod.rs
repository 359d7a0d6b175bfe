//! The web pages of `evaluate` and `replay`. Each is one file that loads nothing and runs nothing.
//!
//! Maud escapes every value, so labels and names from the user's files stay text.

mod board;
mod evaluation;
mod evolution;
pub mod findings;
mod replay;

use std::path::{Path, PathBuf};

use anyhow::Context;
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use board::{board, experiment};
pub use evaluation::evaluation;
pub use replay::{Trace, replay};

/// Asks for `.html`, so that `--report a.csv b.csv` cannot overwrite a recording.
pub fn parse_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let ends_in = |end| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(end));
    if !ends_in("html") && !ends_in("htm") {
        return Err("expected the name of the page to write, ending in .html");
    }
    if !path.with_file_name(".").is_dir() {
        return Err("there is no such folder");
    }
    Ok(path)
}

pub fn save(page: Markup, path: &Path) -> anyhow::Result<()> {
    std::fs::write(path, page.into_string())
        .with_context(|| format!("cannot write {}", path.display()))
}

fn page(title: &str, subtitle: &str, simulated: bool, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) @if simulated { " (simulated)" } " · spillwatch" }
                style { (PreEscaped(spillwatch_drawing::STYLE)) (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    p.brand { "spillwatch " (env!("CARGO_PKG_VERSION")) }
                    h1 { (title) @if simulated { " " span.tag { "simulated" } } }
                    p.quiet { (subtitle) }
                }
                main { (body) }
            }
        }
    }
}
