//! What the reports and the station's pages share. Maud escapes every value, so names stay text.

pub mod columns;
pub mod plot;
pub mod scale;
#[cfg(test)]
mod tests;
pub mod words;

/// For text, tables and plots.
pub const STYLE: &str = include_str!("style.css");
