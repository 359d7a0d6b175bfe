//! The options of every command that reads labelled runs.

use std::path::PathBuf;

use spillwatch_learn::{Error, Plan, Runs, load_runs};

use crate::log_options::LogOptions;

#[derive(clap::Args)]
pub struct RunOptions {
    /// Logs, or folders of logs; the label is in a column, the file's name or the folder's name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The baseline is already subtracted: the runs start at zero
    #[arg(long)]
    relative: bool,

    /// The label of plain water, which is not learned as a substance
    #[arg(long, value_name = "LABEL")]
    background: Option<String>,

    #[command(flatten)]
    log: LogOptions,
}

impl RunOptions {
    pub fn load(&self) -> Result<Runs, Error> {
        let (relative, background) = (self.relative, self.background.clone());
        load_runs(&self.paths, &Plan { relative, background, log: self.log.options() })
    }
}
