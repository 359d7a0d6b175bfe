//! `spillwatch train`: makes a model from labelled runs.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::json;
use spillwatch_learn::{Plan, Trained, load_runs, train};

use crate::log_options::LogOptions;

#[derive(clap::Args)]
pub struct Args {
    /// Logs, or folders of logs; the label is in a column, the file's name or the folder's name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// The baseline is already subtracted: the runs start at zero
    #[arg(long)]
    relative: bool,

    /// The label of plain water, which is not learned as a substance
    #[arg(long, value_name = "LABEL")]
    background: Option<String>,

    /// How to name spills
    #[arg(long, value_enum, default_value_t = Method::Neighbours)]
    method: Method,

    /// Print what was learned as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    log: LogOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// A novelty check and nearest neighbours
    Neighbours,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let plan =
        Plan { relative: args.relative, background: args.background, log: args.log.options() };
    let runs = load_runs(&args.paths, &plan)?;
    let trained = match args.method {
        Method::Neighbours => train(&runs)?,
    };
    for warning in &trained.warnings {
        eprintln!("warning: {warning}");
    }
    save(&trained.model.to_bytes(), &args.out)
        .with_context(|| format!("cannot write {}", args.out.display()))?;
    match print(&trained, &args.out, args.json) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => Ok(printed?),
    }
}

/// A gateway that reads the file meanwhile, or after a power cut, finds the old model or the new.
fn save(bytes: &[u8], path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    File::open(folder)?.sync_all()
}

fn print(trained: &Trained, path: &Path, json: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if json {
        let substances: Vec<_> = trained.model.substances().collect();
        return writeln!(out, "{}", json!({ "id": trained.model.id(), "substances": substances }));
    }
    writeln!(out, "Wrote model {} to {}", trained.model.id(), path.display())?;
    trained
        .substances
        .iter()
        .try_for_each(|learned| writeln!(out, "{}: {} runs", learned.substance, learned.runs))
}
