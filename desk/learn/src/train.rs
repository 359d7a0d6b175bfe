//! Makes a model of some runs, and says what it learned.

use nalgebra::{DMatrix, DVector};
use spillwatch_detect::{Method, Model, ModelParts, Neighbours, Normalisation, References};

use crate::ruler::Ruler;
use crate::series::mean;
use crate::{Error, Run, Runs, Warning};

#[derive(Clone, Debug)]
pub struct Trained {
    pub model: Model,
    pub substances: Vec<Learned>,
    /// From loading the runs and from training on them.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Learned {
    pub substance: String,
    pub runs: usize,
}

type Track = Vec<DVector<f32>>;

pub fn train(runs: &Runs) -> Result<Trained, Error> {
    let width = runs.channels.len();
    let mut warnings = runs.warnings.clone();
    let doses: Vec<&Run> =
        runs.runs.iter().map(|run| &**run).filter(|run| !run.background).collect();
    let reaches: Vec<_> = doses.iter().map(|run| run.deviations.reach(&vec![0.0; width])).collect();
    let ruler =
        Ruler::new(width, &reaches, &doses.iter().map(|run| &run.noise[..]).collect::<Vec<_>>());
    let (mut substances, mut tracks) = (Vec::new(), Vec::<Vec<Track>>::new());
    for runs in doses.chunk_by(|a, b| a.label == b.label) {
        let own: Vec<Track> =
            runs.iter().map(|run| track(run, &ruler)).filter(|t| !t.is_empty()).collect();
        if own.len() < 3 {
            warnings.push(Warning::FewRuns { substance: runs[0].label.clone(), runs: own.len() });
        }
        if !own.is_empty() {
            substances.push(Learned { substance: runs[0].label.clone(), runs: own.len() });
            tracks.push(own);
        }
    }
    if substances.is_empty() {
        return Err(Error::NoSubstance);
    }
    let mut scatter = DMatrix::identity(width, width) * 1e-3;
    for miss in tracks.iter().flat_map(|own| misses(own)).flatten() {
        scatter += &miss * miss.transpose() / (miss.norm_squared() + 1e-6);
    }
    scatter /= scatter.trace() * 1e3;
    let whitening = scatter
        .cholesky()
        .and_then(|c| c.l().try_inverse())
        .expect("the scatter is positive definite");
    let references = tracks.iter().map(|own| {
        let own: Vec<Track> = own
            .iter()
            .map(|track| track.iter().map(|point| &whitening * point).collect())
            .collect();
        let log_distance =
            |misses: Track| mean(misses.iter().map(|miss| 0.5 * (miss.norm_squared() + 1e-3).ln()));
        References {
            whitening: whitening.transpose().as_slice().to_vec(),
            points: own.iter().flatten().flatten().copied().collect(),
            limit: mean(misses(&own).map(log_distance)) + 0.7,
        }
    });
    let model = Model::new(ModelParts {
        channels: runs.channels.clone(),
        substances: substances.iter().map(|learned| learned.substance.clone()).collect(),
        normalisation: Normalisation::Difference,
        simulated: doses.iter().any(|run| run.simulated),
        method: Method::Neighbours(Neighbours {
            scales: ruler.response.clone(),
            references: references.collect(),
        }),
    })?;
    Ok(Trained { model, substances, warnings })
}

fn track(run: &Run, ruler: &Ruler) -> Track {
    let zero = vec![0.0; ruler.noise.len()];
    let mut peak = 10.0 * ruler.distance(&zero, &ruler.noise);
    let grows = |row: &&[f32]| {
        let size = ruler.distance(&zero, row);
        let grows = size > 1.05 * peak;
        peak = if grows { size } else { peak };
        grows
    };
    let direction =
        |row: &[f32]| DVector::from_fn(row.len(), |c, _| row[c] / ruler.response[c]).normalize();
    run.deviations.rows().filter(grows).map(direction).collect()
}

/// For each track, the steps from its points to the nearest of any other track.
fn misses(tracks: &[Track]) -> impl Iterator<Item = Track> {
    (0..tracks.len()).map(move |own| {
        let others = || {
            tracks
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != own)
                .flat_map(|(_, track)| track)
        };
        let miss = |point: &DVector<f32>| {
            others()
                .min_by(|a, b| a.metric_distance(point).total_cmp(&b.metric_distance(point)))
                .map(|near| point - near)
        };
        tracks[own].iter().filter_map(miss).collect()
    })
}
