//! A decision tree, grown by smartcore.

use serde::Deserialize;
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters, SplitCriterion,
};
use spillwatch_classify::{Choice, Tree};

use crate::{Examples, Unfit, matrix};

/// smartcore shows its nodes only to serde.
#[derive(Deserialize)]
struct Grown {
    nodes: Vec<Node>,
    classes: Vec<u8>,
}

#[derive(Deserialize)]
struct Node {
    output: usize,
    split_feature: u8,
    split_value: Option<f32>,
    true_child: Option<usize>,
    false_child: Option<usize>,
}

/// By entropy, and not pruned.
pub fn decision_tree(examples: &Examples, smallest_leaf: usize) -> Result<Choice, Unfit> {
    const NAME: &str = "the decision tree";
    let parameters =
        DecisionTreeClassifierParameters::default().with_criterion(SplitCriterion::Entropy);
    let parameters = DecisionTreeClassifierParameters {
        seed: Some(0),
        ..parameters.with_min_samples_leaf(smallest_leaf)
    };
    let grown =
        DecisionTreeClassifier::fit(&matrix(&examples.points), &examples.labels, parameters)
            .map_err(Unfit::of(NAME))?;
    let grown: Grown =
        serde_json::to_value(grown).and_then(serde_json::from_value).map_err(Unfit::of(NAME))?;
    let mut tree = Tree::default();
    grown.copy(0, &mut tree);
    Ok(Choice::Tree(tree))
}

impl Grown {
    fn copy(&self, place: usize, tree: &mut Tree) {
        let node = &self.nodes[place];
        match (node.split_value, node.true_child, node.false_child) {
            (Some(threshold), Some(below), Some(above)) => {
                tree.add_split(node.split_feature, threshold, |tree, is_above| {
                    self.copy(if is_above { above } else { below }, tree);
                })
            }
            _ => tree.add_leaf(self.classes[node.output].into()),
        }
    }
}
