//! `spillwatch train`: makes a model from labelled runs.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::json;
use spillwatch_learn::{Trained, train};

use crate::progress;
use crate::run_options::RunOptions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    runs: RunOptions,

    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// How to name spills
    #[arg(long, value_enum, default_value_t = Method::Neighbours)]
    method: Method,

    /// Print what was learned as one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// A novelty check and nearest neighbours
    Neighbours,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let runs = progress::during("Reading runs", || args.runs.load())?;
    let trained = match args.method {
        Method::Neighbours => progress::during("Training", || train(&runs))?,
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
