//! Trains the papers' methods. `docs/methods.md` says what is chosen where a paper is silent.

pub(crate) mod classifiers;
pub(crate) mod front;
pub(crate) mod grid;

use std::collections::BTreeSet;

use spillwatch_classify::{Classifier, Points};
use spillwatch_detect::published::Published;
use spillwatch_detect::{Model, ModelParts};
use spillwatch_fit::Examples;
use spillwatch_fit::lines::Generation;

use crate::recipe::Method;
use crate::{Error, Recipe, Run, Runs, Trained, Warning};
use front::Front;
use grid::{Setting, Split};

/// The points that a model keeps have so many coordinates in all, so that it stays within its limit of size.
pub(crate) const MOST_VALUES: usize = 60_000;
/// The paper's number of inner splits.
const MOST_SPLITS: usize = 9;

/// How the lines came about.
#[derive(Clone, Debug, PartialEq)]
pub struct Evolution {
    /// Those that they were fitted to, in three dimensions.
    pub examples: Examples,
    pub history: Vec<Generation>,
}

/// The features of one run, and their class.
pub(crate) struct Labelled {
    pub label: u8,
    pub points: Points,
}

/// At most `most` of their points, evenly spaced.
pub(crate) fn gather<'a>(
    runs: impl IntoIterator<Item = &'a Labelled>,
    width: usize,
    most: usize,
) -> Examples {
    let mut all = Examples::empty(width);
    for Labelled { label, points } in runs {
        points.rows().for_each(|point| all.push(point, *label));
    }
    all.thinned(most)
}

pub(crate) fn train(runs: &Runs, recipe: &Recipe) -> Result<Trained, Error> {
    let (front, width, seed) = (Front::choose(runs, recipe)?, runs.channels.len(), recipe.seed);
    let mut warnings = runs.warnings.clone();
    let (substances, labelled) = label(runs, &front, &mut warnings)?;
    let (classes, examples) = (substances.len() + 1, gather(&labelled, width, MOST_VALUES / width));
    let scale = front.scale(&examples.points);
    let scaled = classifiers::mapped(&scale, &examples);
    let plain = |choice| Classifier { input: scale.clone(), novelty: None, choice };

    let (mut settings, mut evolution) = (vec![front.to_string()], None);
    let classifier = match recipe.method {
        Method::Neighbours => unreachable!("it is none of the papers'"),
        Method::Paper { novelty, tune } => {
            let splits = |strangers| splits(&labelled, substances.len(), strangers, &scale);
            let voting = if tune {
                grid::best_voting(&splits(false)?, true).0
            } else {
                grid::PUBLISHED_VOTING
            };
            let setting = match novelty {
                Some(kind) if tune => Some(grid::best_setting(kind, &splits(true)?, true, seed)?.0),
                kind => kind.map(Setting::published),
            };
            settings
                .extend(setting.map(|it| it.to_string()).into_iter().chain([voting.to_string()]));
            let novelty = setting.map(|it| it.fit(&scaled.points, seed)).transpose()?;
            Classifier { novelty, ..plain(voting.fit(&scaled)) }
        }
        Method::Mlp(mlp) | Method::FixedAverage(mlp) => {
            classifiers::mlp(mlp, &examples, classes, None, seed)?
        }
        Method::Lines { projection, seeded } => {
            let (classifier, evolved) =
                classifiers::lines(projection, seeded, &scaled, classes, seed)?;
            evolution = Some(evolved);
            Classifier { input: scale.then(&classifier.input), ..classifier }
        }
        Method::Tree => plain(classifiers::tree(&scaled)?),
        Method::Svm => plain(classifiers::svm(&scaled)?),
    };
    let model = Model::new(ModelParts {
        channels: runs.channels.clone(),
        substances,
        normalisation: front.normalisation,
        simulated: runs.runs.iter().any(|run| run.simulated),
        method: spillwatch_detect::Method::Published(
            Published { baseline: front.baseline, classifier }.into(),
        ),
    })?;
    Ok(Trained { model, substances: Vec::new(), settings, evolution, warnings })
}

/// The substances that the baseline stops for, and each run's features. The background is the class after them.
fn label(
    runs: &Runs,
    front: &Front,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<String>, Vec<Labelled>), Error> {
    let doses = runs.runs.iter().filter(|run| !run.background).map(|run| (&**run, front.dose(run)));
    let (doses, missed): (Vec<(&Run, Points)>, Vec<_>) =
        doses.partition(|(_, points)| !points.is_empty());
    warnings.extend(missed.iter().map(|(run, _)| Warning::UnderThreshold(run.path.clone())));
    let substances =
        Vec::from_iter(BTreeSet::from_iter(doses.iter().map(|(run, _)| run.label.clone())));
    match substances.len() {
        0 if missed.is_empty() => return Err(Error::NoSubstance),
        0 => return Err(Error::UnderThreshold(front.to_string())),
        count if count > Model::MAX_SUBSTANCES => return Err(Error::TooManySubstances(count)),
        _ => {}
    }
    let class = |run: &Run| substances.partition_point(|it| *it < run.label) as u8;
    let mut labelled = Vec::from_iter(
        doses.into_iter().map(|(run, points)| Labelled { label: class(run), points }),
    );
    let waters = runs
        .runs
        .iter()
        .map(|run| Labelled { label: substances.len() as u8, points: front.water(run) });
    labelled.extend(waters.filter(|water| !water.points.is_empty()));
    if labelled.iter().all(|it| usize::from(it.label) < substances.len()) {
        return Err(Error::NoWater);
    }
    Ok((substances, labelled))
}

/// Each holds out whole runs. With `strangers`, a third of the substances are also kept from its training, in turn.
fn splits(
    runs: &[Labelled],
    substances: usize,
    strangers: bool,
    scale: &spillwatch_classify::Affine,
) -> Result<Vec<Split>, Error> {
    let turn_of =
        |place: usize| runs[..place].iter().filter(|it| it.label == runs[place].label).count();
    let doses = (0..runs.len()).filter(|&place| usize::from(runs[place].label) < substances);
    let count = doses.map(turn_of).max().map_or(0, |last| last + 1).min(MOST_SPLITS);
    if count < 2 || substances < 2 {
        return Err(Error::TooFewToTune);
    }
    let split = |fold: usize| {
        let groups = substances.min(3);
        let is_stranger = |run: &Labelled| {
            strangers
                && usize::from(run.label) < substances
                && usize::from(run.label) % groups == fold % groups
        };
        let pick = |is_held: bool, stranger: bool| {
            let own = (0..runs.len()).filter(|&it| {
                (turn_of(it) % count == fold) == is_held && is_stranger(&runs[it]) == stranger
            });
            Vec::from_iter(own.map(|place| &runs[place]))
        };
        Split::new(&pick(false, false), &pick(true, false), &pick(true, true), scale)
    };
    Ok((0..count).map(split).filter(|split| split.training.labels.len() > 1).collect())
}
