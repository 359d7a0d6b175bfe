//! Each paper's classifiers, with its parameters. The last of the `classes` is the background.

use spillwatch_classify::{Activation, Affine, Choice, Classifier, Lines, Network, first_greatest};
use spillwatch_fit::metrics::{Confusion, quantile};
use spillwatch_fit::network::{Descent, Targets, Training};
use spillwatch_fit::projection::{lda, pca, standardise};
use spillwatch_fit::{Examples, Unfit, decision_tree, lines};

use super::Evolution;
use crate::recipe::{Mlp, Projection};

const DIMENSIONS: usize = 3;
/// As many as the paper evolves on.
const LINE_POINTS: usize = 5400;
/// The sphere holds this share of the background.
const IN_SPHERE: f64 = 0.999;

pub fn mapped(map: &Affine, examples: &Examples) -> Examples {
    Examples { points: map.apply_to_all(&examples.points), labels: examples.labels.clone() }
}

/// With a `validation` set, the epoch that does best on it is kept.
pub fn mlp(
    Mlp { hidden, pca: has_pca }: Mlp,
    examples: &Examples,
    classes: usize,
    validation: Option<&Examples>,
    seed: u64,
) -> Result<Classifier, Unfit> {
    let mut input = standardise(&examples.points);
    if has_pca {
        input = input.then(&pca(&input.apply_to_all(&examples.points), DIMENSIONS)?);
    }
    let descent = Descent::Adam { rate: 0.01 };
    let training = Training {
        hidden: vec![hidden],
        activation: Activation::Relu,
        descent,
        epochs: 200,
        batch: 200,
        seed,
    };
    let validation = validation.map(|it| mapped(&input, it));
    let score = |network: &Network| {
        let answers = validation
            .iter()
            .flat_map(Examples::iter)
            .map(|(point, label)| (label.into(), first_greatest(network.outputs(point))));
        Some(Confusion::from_iter(answers).accuracy()).filter(|it| !it.is_nan()).unwrap_or(0.0)
    };
    let targets = Targets::Classes { labels: &examples.labels, classes };
    let network = training.run_and_choose(&input.apply_to_all(&examples.points), targets, score);
    Ok(Classifier { input, novelty: None, choice: Choice::Network(network) })
}

/// The background is no line, so it has no part in the projection or the search.
pub fn lines(
    projection: Projection,
    seeded: f64,
    examples: &Examples,
    classes: usize,
    seed: u64,
) -> Result<(Classifier, Evolution), Unfit> {
    let background = (classes - 1) as u8;
    let doses = examples.filter(|label| label != background).thinned(LINE_POINTS);
    let input = match projection {
        Projection::Pca => pca(&doses.points, DIMENSIONS)?,
        Projection::Lda => lda(&doses, DIMENSIONS)?,
    };
    let water = input.apply_to_all(&examples.filter(|label| label == background).points);
    let sizes = Vec::from_iter(water.squared_distances(&[0.0; DIMENSIONS]).map(f32::sqrt));
    let examples = mapped(&input, &doses);
    let evolved =
        lines::Evolution { seeded, ..Default::default() }.run(&examples, classes - 1, seed);
    let choice =
        Choice::Lines(Lines { lines: evolved.lines, radius: quantile(&sizes, IN_SPHERE).max(0.0) });
    Ok((
        Classifier { input, novelty: None, choice },
        Evolution { examples, history: evolved.history },
    ))
}

// The rest have the parameters of table 4 in De Stefano et al. (2022).

pub fn tree(examples: &Examples) -> Result<Choice, Unfit> {
    decision_tree(examples, 2)
}

pub fn svm(examples: &Examples) -> Result<Choice, Unfit> {
    spillwatch_fit::svm::one_against_one(examples, 1.0, 0.5)
}

pub fn three_neighbours(examples: &Examples) -> Choice {
    examples.voters(3, false)
}

pub fn small_network(examples: &Examples, classes: usize, seed: u64) -> Classifier {
    let (input, descent) =
        (standardise(&examples.points), Descent::Momentum { rate: 0.3, momentum: 0.2 });
    let training = Training {
        hidden: vec![8],
        activation: Activation::Sigmoid,
        descent,
        epochs: 500,
        batch: 1,
        seed,
    };
    let network = training.run(
        &input.apply_to_all(&examples.points),
        Targets::Classes { labels: &examples.labels, classes },
    );
    Classifier { input, novelty: None, choice: Choice::Network(network) }
}
