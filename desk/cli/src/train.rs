//! `spillwatch train`: makes a model from labelled runs.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::json;
use spillwatch_learn::{Learned, Trained, train};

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
    let print = if args.json { print_json } else { print_table };
    Ok(print(&mut io::stdout().lock(), &trained, &args.out)?)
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

fn print_json(out: &mut impl Write, trained: &Trained, path: &Path) -> io::Result<()> {
    let substance = |Learned { substance, runs, named, misnamed, nearest }: &Learned| json!({ "substance": substance, "runs": runs, "named": named, "misnamed": misnamed, "nearest": nearest });
    let summary = json!({
        "file": path.to_string_lossy(),
        "model": trained.model.id(),
        "simulated": trained.model.simulated(),
        "channels": trained.model.channels(),
        "substances": trained.substances.iter().map(substance).collect::<Vec<_>>(),
        "warnings": trained.warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
    });
    writeln!(out, "{summary}")
}

fn print_table(out: &mut impl Write, trained: &Trained, path: &Path) -> io::Result<()> {
    let Trained { model, substances, .. } = trained;
    let origin = if model.simulated() { ", trained on simulated samples," } else { "" };
    writeln!(out, "Wrote model {}{origin} to {}", model.id(), path.display())?;
    writeln!(out, "Channels: {}\n", model.channels().join(", "))?;
    let width =
        model.substances().map(|name| name.chars().count()).fold("Substance".len(), usize::max);
    writeln!(out, "{:width$}  Runs  Named  Misnamed  Most like", "Substance")?;
    for Learned { substance, runs, named, misnamed, nearest } in substances {
        let nearest = nearest.as_deref().unwrap_or("-");
        writeln!(out, "{substance:width$}  {runs:4}  {named:5}  {misnamed:8}  {nearest}")?;
    }
    writeln!(
        out,
        "\nEach run was tried against the others. `spillwatch evaluate` is the stricter test."
    )
}
