//! The standard classifiers that the paper compares its network with, at their usual settings.

use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::naive_bayes::gaussian::{GaussianNB, GaussianNBParameters};
use spillwatch_classify::Points;
use spillwatch_fit::{Examples, Unfit, matrix};

const NEIGHBOURS: usize = 5;
const TREES: u16 = 100;

pub fn neighbours(examples: &Examples, points: &Points) -> Vec<u8> {
    let voters = examples.voters(NEIGHBOURS, false);
    points.rows().map(|point| voters.choose(point)).collect()
}

pub fn naive_bayes(examples: &Examples, points: &Points) -> Result<Vec<u8>, Unfit> {
    // smartcore has no floor under a variance, and a stuck sensor or a lone row has none.
    // Showing it each row a little above and a little below gives it one.
    let mut shaken = Examples::empty(points.width());
    for (point, label) in examples.iter() {
        for shift in [-1e-4, 1e-4] {
            shaken.push(&Vec::from_iter(point.iter().map(|value| value + shift)), label);
        }
    }
    GaussianNB::fit(&matrix(&shaken.points), &shaken.labels, GaussianNBParameters::default())
        .and_then(|bayes| bayes.predict(&matrix(points)))
        .map_err(Unfit::of("naive Bayes"))
}

pub fn random_forest(examples: &Examples, points: &Points, seed: u64) -> Result<Vec<u8>, Unfit> {
    // smartcore refuses a single class, which is all that an early span of time may have.
    if let [first, rest @ ..] = &examples.labels[..]
        && rest.iter().all(|label| label == first)
    {
        return Ok(vec![*first; points.len()]);
    }
    let parameters =
        RandomForestClassifierParameters::default().with_n_trees(TREES).with_seed(seed);
    RandomForestClassifier::fit(&matrix(&examples.points), &examples.labels, parameters)
        .and_then(|forest| forest.predict(&matrix(points)))
        .map_err(Unfit::of("the random forest"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn naive_bayes_copes_with_a_stuck_sensor_and_one_row_of_each_class() {
        let mut examples = Examples::empty(2);
        examples.push(&[0.0, -1.0], 0);
        examples.push(&[0.0, 1.0], 2);
        assert_eq!(naive_bayes(&examples, &examples.points).unwrap(), [0, 2]);
    }
}
