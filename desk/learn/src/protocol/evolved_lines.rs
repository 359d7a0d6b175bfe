//! De Stefano et al. (2022): ten folds, each repeated on a random tenth of its training samples, against a baseline
//! that is fixed for each run.

use std::sync::atomic::{AtomicU64, Ordering};

use rand::prelude::*;
use rayon::prelude::*;
use spillwatch_classify::{Classifier, Points};
use spillwatch_fit::metrics::{Confusion, Spread, rank_sum};
use spillwatch_fit::projection::means;
use spillwatch_fit::{Examples, Unfit};

use super::cast::{Cast, background};
use super::{Error, Experiment, NONE, Row, Table};
use crate::published::front::{Front, SETTLED_ROWS, readings};
use crate::published::{Labelled, classifiers, gather};
use crate::recipe::Projection::{Lda, Pca};
use crate::{Recipe, Run, Runs};

const SUBSTANCES: [&str; 6] = [
    "acetic acid",
    "phosphoric acid",
    "sulphuric acid",
    "ammonia",
    "formic acid",
    "hydrogen peroxide",
];
const MOST_FOLDS: usize = 10;
const ONE_IN: usize = 10;

type Fit = fn(&Examples, usize, u64) -> Result<Classifier, Unfit>;

/// With the figures of their table 5, and of section 5.2 for LDA.
const METHODS: [(&str, Fit, [f64; 4]); 7] = [
    (
        "lines, PCA",
        |it, classes, seed| Ok(classifiers::lines(Pca, 0.1, it, classes, seed)?.0),
        [0.69, 0.13, NONE, 0.87],
    ),
    (
        "lines, PCA, not seeded",
        |it, classes, seed| Ok(classifiers::lines(Pca, 0.0, it, classes, seed)?.0),
        [NONE; 4],
    ),
    (
        "lines, LDA",
        |it, classes, seed| Ok(classifiers::lines(Lda, 0.1, it, classes, seed)?.0),
        [NONE, NONE, NONE, 0.71],
    ),
    ("SVM", |it, _, _| Ok(unmapped(it, classifiers::svm(it)?)), [0.73, 0.01, 0.16, 0.74]),
    (
        "MLP",
        |it, classes, seed| Ok(classifiers::small_network(it, classes, seed)),
        [0.73, 0.01, 0.11, 0.74],
    ),
    (
        "decision tree",
        |it, _, _| Ok(unmapped(it, classifiers::tree(it)?)),
        [0.69, 0.02, 0.92, 0.74],
    ),
    (
        "KNN",
        |it, _, _| Ok(unmapped(it, classifiers::three_neighbours(it))),
        [0.71, 0.01, 0.67, 0.73],
    ),
];

fn unmapped(examples: &Examples, choice: spillwatch_classify::Choice) -> Classifier {
    Classifier {
        input: spillwatch_classify::Affine::scaling(&vec![1.0; examples.points.width()]),
        novelty: None,
        choice,
    }
}

pub fn run(
    runs: &Runs,
    recipe: &Recipe,
    repeats: usize,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Experiment, Error> {
    let mut cast = Cast::find(runs, &SUBSTANCES)?;
    let (front, width, mut departures) =
        (Front::choose(runs, recipe)?, runs.channels.len(), cast.all_departures(runs));
    let (folds, substances) = (cast.experiments().min(MOST_FOLDS), cast.classes.len());
    cast.classes.push(background(runs)?);
    let class = |(own, label): (&Vec<&Run>, u8)| {
        Vec::from_iter(own.iter().map(|run| Labelled { label, points: features(run, &front) }))
    };
    let classes = Vec::from_iter(cast.classes.iter().zip(0..).map(class));
    if substances <= 3 {
        departures.push("LDA is left out: three dimensions need four substances.".into());
    }
    let methods = Vec::from_iter(
        METHODS.into_iter().filter(|(name, ..)| substances > 3 || !name.ends_with("LDA")),
    );

    let done = AtomicU64::new(0);
    let trial = |turn: usize| {
        let (fold, seed) = (turn % folds, recipe.seed.wrapping_add(turn as u64));
        let part = |is_held: bool| {
            // A class with fewer runs than there are folds lends one to each.
            let is_in =
                |own: &[Labelled], place: usize| (place % folds == fold % own.len()) == is_held;
            let own = classes.iter().flat_map(|own| {
                own.iter().enumerate().filter(move |(place, _)| is_in(own, *place))
            });
            gather(own.map(|(_, run)| run), width, usize::MAX)
        };
        let (all, test) = (part(false), part(true));
        let size = all.labels.len();
        let training = all.pick(rand::seq::index::sample(
            &mut StdRng::seed_from_u64(seed),
            size,
            size.div_ceil(ONE_IN),
        ));
        let scale = front.scale(&training.points);
        let [training, test] = [training, test].map(|it| classifiers::mapped(&scale, &it));
        let accuracy = |(_, fit, _): &(&str, Fit, _)| {
            let classifier = fit(&training, substances + 1, seed)?;
            Ok(Confusion::from_iter(
                test.iter()
                    .map(|(point, label)| (label, classifier.classify(point).unwrap_or(u8::MAX))),
            )
            .accuracy())
        };
        let accuracies = methods.iter().map(accuracy).collect::<Result<Vec<_>, Error>>();
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, (folds * repeats) as u64);
        accuracies
    };
    let trials: Vec<Vec<f64>> =
        (0..folds * repeats).into_par_iter().map(trial).collect::<Result<_, _>>()?;

    let of_method =
        |place: usize| Vec::from_iter(trials.iter().map(|accuracies| accuracies[place]));
    let row = |(place, &(name, _, published)): (usize, &(&str, Fit, [f64; 4]))| {
        let Spread { mean, deviation, best } = Spread::of(&of_method(place));
        Row::new(
            name,
            [
                mean,
                deviation,
                if place == 0 { NONE } else { rank_sum(&of_method(place), &of_method(0)) },
                best,
            ],
            published,
        )
    };
    let table = Table {
        title: "Accuracy across all folds and repeats (table 5)".into(),
        columns: vec!["accuracy", "sd", "p", "best"],
        rows: methods.iter().enumerate().map(row).collect(),
    };
    let setup = vec![format!(
        "{substances} substances and the background, {folds} folds, {repeats} of 30 repeats."
    ), "p is Wilcoxon's rank-sum test against the first row, on the accuracies of all folds and repeats.".into()];
    Ok(Experiment { setup, departures, tables: vec![table] })
}

/// Against the mean of the warm-up's second half.
fn features(run: &Run, front: &Front) -> Points {
    let width = run.resting.len();
    let warm_up = Points::of(
        width,
        readings(run, &run.warm_up).skip(run.warm_up.len().saturating_sub(SETTLED_ROWS)),
    );
    let levels = if warm_up.is_empty() { run.resting.clone() } else { means(&warm_up) };
    Points::of(
        width,
        readings(run, &run.deviations).map(|readings| front.against(&readings, &levels)),
    )
}
