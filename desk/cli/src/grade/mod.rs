//! `spillwatch grade`: trains, evaluates and applies models of water grades.

mod apply;
mod evaluate;
mod findings;
mod preparation;
mod table_options;
mod task_options;
mod train;

use spillwatch_grade::Warning;

use crate::progress::plain;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Grade each row by India's river limits, or by a model
    Apply(apply::Args),
    /// Cross-validate a paper's method and its rivals, with a random split beside the honest one
    Evaluate(evaluate::Args),
    /// Make a model from every usable row
    Train(train::Args),
}

pub fn run(command: &Command) -> anyhow::Result<()> {
    match command {
        Command::Apply(args) => apply::run(args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Train(args) => train::run(args),
    }
}

fn warn(warnings: &[Warning]) {
    for Warning(text) in warnings {
        eprintln!("warning: {}", plain(text));
    }
}
