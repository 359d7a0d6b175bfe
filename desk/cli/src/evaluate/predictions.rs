//! What each method said of each sample, as CSV.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use spillwatch_detect::published::Call;
use spillwatch_learn::evaluate::{Evaluation, Trial};
use spillwatch_learn::recipe::Method;
use spillwatch_recordings::write_cell;
use tempfile::NamedTempFile;

const WATER: &str = "background";

/// It gets its name only when it is whole.
pub struct Predictions {
    path: PathBuf,
    out: BufWriter<NamedTempFile>,
}

impl Predictions {
    /// A slip such as `--predictions runs/*.csv` must not cost a recording.
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        ensure!(!path.exists(), "{} exists, and is not written over", path.display());
        let file = tempfile::Builder::new()
            .make_in(path.with_file_name("."), |path| File::create_new(path));
        let mut out =
            BufWriter::new(file.with_context(|| format!("cannot write {}", path.display()))?);
        writeln!(out, "row,method,round,fold,file,truth,answer")?;
        Ok(Self { path: path.into(), out })
    }

    pub fn add(&mut self, method: Method, evaluation: &Evaluation) -> anyhow::Result<()> {
        let rounds = [("held_out", &evaluation.held_out), ("unseen", &evaluation.unseen)];
        let mut trials = rounds
            .iter()
            .flat_map(|(round, trials)| trials.iter().map(move |trial| (round, trial)));
        let written =
            trials.try_for_each(|(round, trial)| self.add_trial(&method.to_string(), round, trial));
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Self { path, out } = self;
        let keep = || anyhow::Ok(out.into_inner()?.persist_noclobber(&path).map(drop)?);
        keep().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Rows count from the dose, so those of the water before it are negative.
    fn add_trial(&mut self, method: &str, round: &str, trial: &Trial) -> io::Result<()> {
        let mut common = Vec::new();
        [method, round, &trial.fold.to_string(), &trial.path.to_string_lossy()]
            .iter()
            .try_for_each(|it| write_cell(&mut common, it))?;
        for (call, row) in trial.calls.iter().zip(-(trial.dosed_from as i64)..) {
            write!(self.out, "{row}")?;
            self.out.write_all(&common)?;
            write_cell(&mut self.out, if row < 0 { WATER } else { &trial.substance })?;
            let answer = match call {
                Call::Background => WATER,
                Call::Unknown => "unknown",
                Call::Substance(place) => &trial.names[usize::from(*place)],
            };
            write_cell(&mut self.out, answer)?;
            writeln!(self.out)?;
        }
        Ok(())
    }
}
