//! Gerevini et al. (2022). Their tables are of fold 0: the first run of each class is the test, and each other is a
//! validation set in turn.

use spillwatch_classify::Classifier;
use spillwatch_detect::published::Call;
use spillwatch_fit::metrics::{Confusion, Spread, rank_sum};

use super::cast::{Cast, background};
use super::{Error, Experiment, NONE, Row, Table};
use crate::evaluate::share;
use crate::published::front::Front;
use crate::published::grid::{Split, best_setting, best_voting};
use crate::published::{Labelled, MOST_VALUES, gather};
use crate::recipe::Novelty;
use crate::{Recipe, Run, Runs};

const KNOWN: [&str; 8] = [
    "acetic acid",
    "acetone",
    "ethanol",
    "ammonia",
    "formic acid",
    "phosphoric acid",
    "sulphuric acid",
    "hydrogen peroxide",
];
const OUTLIERS: [&str; 5] = [
    "sodium hypochlorite",
    "sodium chloride",
    "dish wash detergent",
    "wash machine detergent",
    "nelsen",
];
/// One part in so many of an outlier detector's training is outliers.
const POLLUTION: usize = 10;

/// In the order of [`Novelty::ALL`]. Table 5, and then the best split's accuracy from table 4.
const PUBLISHED: [[f64; 8]; 5] = [
    [0.9358, 0.0171, 0.8474, 0.0352, 0.8115, 0.0497, NONE, 0.9546],
    [0.8201, 0.0346, 0.7137, 0.0382, 0.6519, 0.0463, 5.6e-6, 0.8624],
    [0.9325, 0.0157, 0.8448, 0.0311, 0.8069, 0.0445, 0.4860, 0.9545],
    [0.9463, 0.0130, 0.8689, 0.0277, 0.8423, 0.0391, 0.7317, 0.9547],
    [0.5651, 0.0226, 0.0902, 0.0018, 0.2762, 0.0188, 5.6e-6, 0.5982],
];

pub fn run(
    runs: &Runs,
    recipe: &Recipe,
    tune: bool,
    progress: &dyn Fn(u64, u64),
) -> Result<Experiment, Error> {
    let (mut known, outliers) = (Cast::find(runs, &KNOWN)?, Cast::find(runs, &OUTLIERS)?);
    let (front, width, experiments) =
        (Front::choose(runs, recipe)?, runs.channels.len(), known.experiments());
    let departures = [
        outliers.departures.clone(),
        known.all_departures(runs),
        Vec::from_iter(known.missed(&front)),
    ]
    .concat();
    let substances = known.classes.len();
    known.classes.push(background(runs)?);

    let label = |cast: &Cast| {
        let features = |run: &Run, label| {
            if usize::from(label) == substances && cast.classes.len() > substances {
                front.water(run)
            } else {
                front.dose(run)
            }
        };
        let classes = cast.classes.iter().zip(0..);
        Vec::from_iter(classes.flat_map(|(own, label)| {
            (0..)
                .zip(own)
                .skip(1)
                .map(move |(turn, run)| (turn, Labelled { label, points: features(run, label) }))
        }))
    };
    let (familiar, strange): (Vec<(usize, Labelled)>, _) = (label(&known), label(&outliers));
    let all = gather(familiar.iter().map(|(_, run)| run), width, MOST_VALUES / width);
    if all.labels.iter().all(|&label| usize::from(label) == substances) {
        return Err(crate::Error::UnderThreshold(front.to_string()).into());
    }
    let scale = front.scale(&all.points);
    let split = |held: usize| {
        let mut split = Split::new(
            &pick(&familiar, held, false),
            &pick(&familiar, held, true),
            &pick(&strange, held, true),
            &scale,
        );
        let pollution = gather(
            pick(&strange, held, false),
            width,
            split.training.labels.len() / (POLLUTION - 1),
        );
        split.pollution = scale.apply_to_all(&pollution.points);
        split
    };
    let splits = Vec::from_iter((1..experiments).map(split));

    let (mut detectors, mut tried) = (Vec::new(), Vec::new());
    for (kind, done) in Novelty::ALL.into_iter().zip(0..) {
        progress(done, Novelty::ALL.len() as u64 + 1);
        tried.push(best_setting(kind, &splits, tune, recipe.seed)?);
    }
    let figures = |confusions: &[Confusion]| {
        [Confusion::accuracy, |it: &Confusion| it.f1(1), Confusion::mcc]
            .map(|figure| Vec::from_iter(confusions.iter().map(figure)))
    };
    for (place, ((setting, confusions), published)) in tried.iter().zip(PUBLISHED).enumerate() {
        // The paper tests all three figures together.
        let p = if place == 0 {
            NONE
        } else {
            rank_sum(&figures(confusions).concat(), &figures(&tried[0].1).concat())
        };
        let [accuracy, f1, mcc] = figures(confusions).map(|it| Spread::of(&it));
        detectors.push(Row::new(
            setting,
            [
                accuracy.mean,
                accuracy.deviation,
                f1.mean,
                f1.deviation,
                mcc.mean,
                mcc.deviation,
                p,
                accuracy.best,
            ],
            published,
        ));
    }

    let (voting, votes) = best_voting(&splits, tune);
    let accuracies = Vec::from_iter(votes.iter().map(Confusion::accuracy));
    let best_split = |confusions: &[Confusion]| {
        &splits
            [spillwatch_classify::first_greatest(confusions.iter().map(|it| it.accuracy() as f32))]
    };
    let alone = Classifier {
        input: scale.clone(),
        novelty: None,
        choice: voting.fit(&best_split(&votes).training),
    };
    let novelty = Some(tried[0].0.fit(&best_split(&tried[0].1).training.points, recipe.seed)?);
    let whole = Classifier { novelty, ..alone.clone() };
    let test = |classifier: &Classifier| {
        let calls = |own: &Vec<&Run>| {
            front.calls(own[0], |features| Call::of(classifier.classify(features), substances))
        };
        let right = known.classes.iter().zip(0..).flat_map(|(own, class)| {
            calls(own).into_iter().map(move |call| call == Call::of(Some(class), substances))
        });
        let rejected = outliers.classes.iter().flat_map(calls).map(|call| call == Call::Unknown);
        [share(right), share(rejected)]
    };
    let Spread { mean, deviation, best } = Spread::of(&accuracies);
    Ok(Experiment {
        setup: vec![format!(
            "{substances} substances and the background, {} outliers, {} splits; {front}.",
            outliers.classes.len(),
            splits.len()
        ), "p is Wilcoxon's rank-sum test against the SVM. As in the paper, it pools the splits' accuracy, F1 and MCC.".into()],
        departures,
        tables: vec![
            Table {
                title: "Anomaly detection across the splits (tables 4 and 5)".into(),
                columns: vec!["accuracy", "sd", "F1", "sd", "MCC", "sd", "p", "best"],
                rows: detectors,
            },
            Table {
                title: "Naming across the splits (section 5.2)".into(),
                columns: vec!["accuracy", "sd", "best"],
                rows: vec![Row::new(voting, [mean, deviation, best], [0.910, 0.057, 0.9937])],
            },
            Table {
                title:
                    "The whole system on the test runs, from the best splits (sections 5.3 and 7)"
                        .into(),
                columns: vec!["accuracy", "outliers rejected"],
                rows: vec![
                    Row::new("KNN alone", test(&alone), [0.9937, 0.0]),
                    Row::new("one-class SVM, then KNN", test(&whole), [0.9844, 0.794]),
                ],
            },
        ],
    })
}

fn pick(runs: &[(usize, Labelled)], held: usize, is_held: bool) -> Vec<&Labelled> {
    runs.iter().filter(|(turn, _)| (*turn == held) == is_held).map(|(_, run)| run).collect()
}
