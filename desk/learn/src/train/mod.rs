//! Fits the default method to some runs, and says what it learned.

mod held_out;
mod limits;
mod metric;
mod tracks;

use spillwatch_detect::neighbours::Neighbours;
use spillwatch_detect::{Method, Model, ModelParts, Normalisation};

pub use held_out::Learned;

use crate::{Error, Evolution, Recipe, Run, Runs, Warning};

/// Fewer runs of a substance say little about how much it varies.
const ENOUGH_RUNS: usize = 3;

#[derive(Clone, Debug)]
pub struct Trained {
    pub model: Model,
    /// In the model's order. Only the default method tries its own runs.
    pub substances: Vec<Learned>,
    /// What one of the papers' methods has used, in words.
    pub settings: Vec<String>,
    pub evolution: Option<Evolution>,
    /// From loading the runs and from training on them.
    pub warnings: Vec<Warning>,
}

/// The same runs and recipe always give the same model, byte for byte.
pub fn train_by(runs: &Runs, recipe: &Recipe) -> Result<Trained, Error> {
    match recipe.method {
        crate::recipe::Method::Neighbours => train(runs),
        _ => crate::published::train(runs, recipe),
    }
}

/// By the default method.
pub fn train(runs: &Runs) -> Result<Trained, Error> {
    let mut warnings = runs.warnings.clone();
    let doses: Vec<&Run> =
        runs.runs.iter().map(|run| &**run).filter(|run| !run.background).collect();
    let channels = runs.channels.len();
    let ruler = tracks::ruler(&doses, channels);
    let substances = tracks::follow(&doses, &ruler, &mut warnings);
    match substances.len() {
        0 => return Err(Error::NoSubstance),
        count if count > Model::MAX_SUBSTANCES => return Err(Error::TooManySubstances(count)),
        _ => {}
    }

    let whitening = metric::whitening(&substances, channels);
    let (references, trials) = held_out::try_each_run(&substances, &whitening);
    let limits = limits::choose(&trials, &whitening);
    let learned = held_out::summarise(&substances, &trials, &limits);
    for substance in &learned {
        let Learned { runs, named, .. } = *substance;
        if runs < ENOUGH_RUNS {
            warnings.push(Warning::FewRuns { substance: substance.substance.clone(), runs });
        } else if 2 * named <= runs {
            warnings.push(Warning::HardToName(substance.clone()));
        }
    }

    let model = Model::new(ModelParts {
        channels: runs.channels.clone(),
        substances: substances.iter().map(|substance| substance.label.to_owned()).collect(),
        normalisation: Normalisation::Difference,
        simulated: doses.iter().any(|run| run.simulated),
        method: Method::Neighbours(Neighbours {
            scales: ruler.response,
            whitening,
            references,
            limits,
        }),
    })?;
    Ok(Trained { model, substances: learned, settings: Vec::new(), evolution: None, warnings })
}
