//! `spillwatch train`: makes a model from labelled runs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::json;
use spillwatch_detect::{Model, ModelError};
use spillwatch_learn::{Learned, Trained, train_by};

use crate::method_options::{MethodOptions, Name};
use crate::model_file::{check_replaceable, save};
use crate::progress::{self, plain};
use crate::run_options::RunOptions;

#[derive(clap::Args)]
pub struct Args {
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// How to find and name spills
    #[arg(long, value_enum, default_value_t = Name::Neighbours)]
    method: Name,

    /// Print what was learned as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    runs: RunOptions,

    #[command(flatten)]
    options: MethodOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let unwritable = || format!("cannot write {}", args.out.display());
    check_replaceable(&args.out, is_model).with_context(unwritable)?;
    let [recipe] = args.options.recipes(&[args.method])?[..] else {
        bail!("a model has one method; `all` is for `spillwatch evaluate`");
    };
    let runs = progress::during("Reading runs", || args.runs.load())?;
    let trained = progress::during("Training", || train_by(&runs, &recipe))?;
    for warning in &trained.warnings {
        eprintln!("warning: {}", plain(&warning.to_string()));
    }
    save(&trained.model.to_bytes(), &args.out).with_context(unwritable)?;
    let print = if args.json { print_json } else { print_table };
    Ok(print(&mut io::stdout().lock(), &trained, &args.out)?)
}

fn is_model(start: &[u8]) -> bool {
    Model::from_bytes(start) != Err(ModelError::NotAModel)
}

fn print_json(out: &mut impl Write, trained: &Trained, path: &Path) -> io::Result<()> {
    let substance = |Learned { substance, runs, named, misnamed, nearest }: &Learned| json!({ "substance": substance, "runs": runs, "named": named, "misnamed": misnamed, "nearest": nearest });
    let summary = json!({
        "file": path.to_string_lossy(),
        "model": trained.model.id(),
        "simulated": trained.model.simulated(),
        "channels": trained.model.channels(),
        "substances": match &trained.substances[..] {
            [] => Vec::from_iter(trained.model.substances().map(|name| json!({ "substance": name }))),
            tried => tried.iter().map(substance).collect(),
        },
        "settings": trained.settings,
        "warnings": trained.warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
    });
    writeln!(out, "{summary}")
}

fn print_table(out: &mut impl Write, trained: &Trained, path: &Path) -> io::Result<()> {
    let Trained { model, substances, .. } = trained;
    let origin = if model.simulated() { ", trained on simulated samples," } else { "" };
    writeln!(out, "Wrote model {}{origin} to {}", model.id(), path.display())?;
    writeln!(out, "Channels: {}", plain(&model.channels().join(", ")))?;
    if substances.is_empty() {
        writeln!(out, "Substances: {}", plain(&Vec::from_iter(model.substances()).join(", ")))?;
        writeln!(out, "Settings: {}", trained.settings.join("; "))?;
        return writeln!(out, "\n`spillwatch evaluate --method all` sets it beside the default.");
    }
    writeln!(out)?;
    let width =
        model.substances().map(|name| name.chars().count()).fold("Substance".len(), usize::max);
    writeln!(out, "{:width$}  Runs  Named  Misnamed  Most like", "Substance")?;
    for Learned { substance, runs, named, misnamed, nearest } in substances {
        let (substance, nearest) = (plain(substance), plain(nearest.as_deref().unwrap_or("-")));
        // An only run has no other to be named from.
        let named = if *runs > 1 { named.to_string() } else { "-".into() };
        writeln!(out, "{substance:width$}  {runs:4}  {named:>5}  {misnamed:8}  {nearest}")?;
    }
    writeln!(
        out,
        "\nEach run was tried against the others. `spillwatch evaluate` is the stricter test."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_model_or_an_empty_file_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        assert!(check_replaceable(&path, is_model).is_ok());
        assert!(check_replaceable(folder.path(), is_model).is_err());
        for (contents, replaced) in [("", true), ("SPWMODEL, damaged", true), ("pH\n7.1\n", false)]
        {
            std::fs::write(&path, contents).unwrap();
            assert_eq!(check_replaceable(&path, is_model).is_ok(), replaced, "{contents:?}");
        }
    }
}
