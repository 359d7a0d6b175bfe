//! Bria et al. (2021): six networks on the old baseline and on the new, with five parts of the runs to train on, three
//! to validate and one to test.

use rayon::prelude::*;
use spillwatch_detect::published::Call;
use spillwatch_fit::metrics::{Confusion, Spread};

use super::cast::{Cast, background};
use super::{Error, Experiment, Row, Table};
use crate::published::front::Front;
use crate::published::{Labelled, MOST_VALUES, classifiers, gather};
use crate::recipe::{Method, Mlp};
use crate::{Recipe, Run, Runs};

const SUBSTANCES: [&str; 5] =
    ["ethanol", "sodium hypochlorite", "sulphuric acid", "dish wash detergent", "sodium chloride"];

/// Hidden units, PCA, and the figures of their tables III and IV.
const NETWORKS: [(usize, bool, [[f64; 3]; 2]); 6] = [
    (64, false, [[0.8226, 0.11651, 0.9512], [0.9719, 0.0443, 0.9989]]),
    (64, true, [[0.8009, 0.12908, 0.9444], [0.9699, 0.0443, 0.9987]]),
    (32, false, [[0.7795, 0.10832, 0.9362], [0.9720, 0.0443, 0.9981]]),
    (32, true, [[0.8732, 0.13132, 0.9970], [0.9688, 0.0442, 0.9989]]),
    (16, false, [[0.8264, 0.10541, 0.9840], [0.9720, 0.0443, 0.9999]]),
    (16, true, [[0.8366, 0.12749, 0.9734], [0.9693, 0.0445, 0.9984]]),
];

pub fn run(runs: &Runs, recipe: &Recipe, progress: &dyn Fn(u64, u64)) -> Result<Experiment, Error> {
    let mut cast = Cast::find(runs, &SUBSTANCES)?;
    let (substances, width) = (cast.classes.len(), runs.channels.len());
    let mut experiment =
        Experiment { departures: cast.all_departures(runs), ..Experiment::default() };
    cast.classes.push(background(runs)?);

    let old = Recipe { method: Method::FixedAverage(Mlp { hidden: 0, pca: false }), ..*recipe };
    let baselines =
        [(&old, "The old moving average (table III)"), (recipe, "The state machine (table IV)")];
    for (turn, (recipe, title)) in baselines.into_iter().enumerate() {
        progress(turn as u64, 2);
        let front = Front::choose(runs, recipe)?;
        experiment.departures.extend(cast.missed(&front));
        let examples = |part: usize| {
            let features = |run, label| Labelled {
                label,
                points: if usize::from(label) == substances {
                    front.water(run)
                } else {
                    front.dose(run)
                },
            };
            let classes = cast.classes.iter().zip(0..);
            let own = Vec::from_iter(classes.flat_map(|(own, label)| {
                parts(own)[part].iter().map(move |run| features(run, label))
            }));
            gather(&own, width, MOST_VALUES / width)
        };
        let (training, validation) = (examples(0), examples(1));
        let row = |&(hidden, pca, published): &(usize, bool, [[f64; 3]; 2])| {
            let mlp = Mlp { hidden, pca };
            let classifier =
                classifiers::mlp(mlp, &training, substances + 1, Some(&validation), recipe.seed)?;
            let mut confusion = Confusion::default();
            for (class, run) in cast
                .classes
                .iter()
                .enumerate()
                .flat_map(|(class, own)| parts(own)[2].iter().map(move |run| (class, run)))
            {
                for call in
                    front.calls(run, |features| Call::of(classifier.classify(features), substances))
                {
                    confusion.add(
                        class,
                        if let Call::Substance(place) = call { place.into() } else { substances },
                    );
                }
            }
            let Spread { mean, deviation, .. } = Spread::of(&confusion.recalls());
            Ok(Row::new(mlp, [mean, deviation, confusion.recall(substances)], published[turn]))
        };
        let rows = NETWORKS.par_iter().map(row).collect::<Result<_, Error>>()?;
        experiment.tables.push(Table {
            title: title.into(),
            columns: vec!["mean of classes", "sd", "background"],
            rows,
        });
        experiment.setup.push(format!("{substances} substances and the background; {front}."));
    }
    Ok(experiment)
}

/// To train on, to validate, and to test.
fn parts<'a, 'b>(runs: &'a [&'b Run]) -> [&'a [&'b Run]; 3] {
    let (rest, test) = runs.split_at(runs.len() - (runs.len() / 9).max(1));
    let (training, validation) = rest.split_at(rest.len() - runs.len() / 3);
    [training, validation, test]
}
