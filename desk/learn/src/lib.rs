//! Trains models from labelled recordings.
//!
//! [`load_runs`] turns logs into [`Runs`]: labelled deviations from each run's resting level, in an
//! order that depends on their contents alone. [`train`] makes a model of them, or of any subset.

mod error;
pub mod evaluate;
mod load;
pub mod protocol;
mod published;
pub mod recipe;
mod ruler;
mod runs;
mod series;
#[cfg(test)]
mod tests;
mod train;
mod warning;

pub use error::Error;
pub use load::{Plan, load_runs};
pub use published::Evolution;
pub use recipe::Recipe;
pub use runs::{Run, Runs};
pub use series::Series;
pub use train::{Learned, Trained, train, train_by};
pub use warning::Warning;

/// The most rows that one training reads, over all its files.
pub const MAX_ROWS: usize = 5_000_000;
