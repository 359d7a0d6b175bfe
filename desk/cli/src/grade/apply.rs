//! `spillwatch grade apply`: prints the grade of each row, or each station's forecast.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::json;
use spillwatch_drawing::words::number;
use spillwatch_grade::model::{Detail, Grade, Grades, Model, UNKNOWN, by_rule};
use spillwatch_recordings::write_cell;

use super::preparation::shortest;
use super::table_options::TableOptions;
use crate::progress::{self, plain};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableOptions,

    /// A model from `spillwatch grade train` [default: India's river limits]
    #[arg(long)]
    model: Option<PathBuf>,

    /// Print one JSON object for each grade, instead of CSV
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let named = |path: &PathBuf| load(path).with_context(|| path.display().to_string());
    let (model, source) = (args.model.as_ref().map(named).transpose()?, args.table.source());
    let grades = progress::during("Grading", || match model {
        Some(model) => model.apply(&source),
        None => by_rule(&source),
    });
    let grades = grades.map_err(|error| args.table.blame(error))?;
    super::warn(&grades.warnings);
    let mut out = BufWriter::new(io::stdout().lock());
    let print = if args.json { print_json } else { print_csv };
    print(&mut out, &grades)?;
    Ok(out.flush()?)
}

fn load(path: &Path) -> anyhow::Result<Model> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Model::MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(Model::from_bytes(&bytes)?)
}

fn print_csv(out: &mut impl Write, grades: &Grades) -> io::Result<()> {
    writeln!(out, "line,station,time,class,{}", grades.details.join(","))?;
    for Grade { line, station, time, class, details } in &grades.grades {
        write!(out, "{line}")?;
        write_cell(out, &plain(station.as_deref().unwrap_or_default()))?;
        write!(out, ",{},{}", time.as_deref().unwrap_or_default(), class.unwrap_or(UNKNOWN))?;
        for detail in details {
            match detail {
                Detail::Text(text) => write_cell(out, &plain(text))?,
                Detail::Number(value) => write!(out, ",{}", number((*value).into(), 4))?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn print_json(out: &mut impl Write, grades: &Grades) -> io::Result<()> {
    for Grade { line, station, time, class, details } in &grades.grades {
        let class = class.unwrap_or(UNKNOWN);
        let mut object = json!({ "line": line, "station": station, "time": time, "class": class });
        for (name, detail) in grades.details.iter().zip(details) {
            object[name] = match detail {
                Detail::Text(text) => json!(text),
                Detail::Number(value) => json!(shortest(*value)),
            };
        }
        writeln!(out, "{object}")?;
    }
    Ok(())
}
