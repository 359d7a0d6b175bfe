//! The options that choose a method and set it up, for `train` and `evaluate`.

use anyhow::{bail, ensure};
use clap::ValueEnum;
use spillwatch_detect::Normalisation;
use spillwatch_learn::Recipe;
use spillwatch_learn::recipe::{Method, Mlp, Novelty, Projection};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Name {
    /// The default: the directions that a spill takes, against those of known runs
    Neighbours,
    /// Gerevini et al. (2022): the state machine, a novelty stage, and KNN
    Paper,
    /// Bria et al. (2021): the state machine and a small network
    Mlp,
    /// De Stefano et al. (2022): a sphere and evolved lines in three dimensions
    Lines,
    /// The decision tree that `lines` is compared with
    Tree,
    /// The SVM that `lines` is compared with
    Svm,
    /// The network of `mlp`, on the slow moving average that the state machine replaced
    FixedAverage,
    /// Every method and its variants, side by side
    All,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The papers' methods")]
pub struct MethodOptions {
    /// For `paper`: what turns away unknown substances [default: svm]
    #[arg(long, value_enum, ignore_case = true)]
    novelty: Option<NoveltyName>,

    /// For `paper`: search the paper's grids on held-out runs, in place of its best settings
    #[arg(long)]
    pub tune: bool,

    /// For `mlp` and `fixed-average`: 16, 32 or 64 in the paper [default: 16]
    #[arg(long, value_name = "UNITS", value_parser = clap::value_parser!(u16).range(1..=512))]
    hidden: Option<u16>,

    /// For `mlp` and `fixed-average`: give the network only three principal components
    #[arg(long)]
    pca: bool,

    /// For `lines`: how to get to three dimensions [default: pca]
    #[arg(long, value_enum, ignore_case = true)]
    projection: Option<ProjectionName>,

    /// For `lines`: the share of the first generation that starts from training points [default: 0.1]
    #[arg(long, value_name = "SHARE")]
    seeded: Option<f64>,

    /// How a reading is set against its baseline [default: ratio, unless a baseline is near zero]
    #[arg(long, value_enum, ignore_case = true)]
    normalise: Option<NormalisationName>,

    /// The state machine's alpha is one over this [default: 25]
    #[arg(long, value_name = "SAMPLES")]
    window: Option<u32>,

    /// The state machine's threshold [default: 0.05 for ratios, 250 for differences]
    #[arg(long, value_name = "DISTANCE")]
    threshold: Option<f32>,

    /// The same seed gives the same result
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum NoveltyName {
    /// One-class SVM
    Svm,
    /// Local outlier factor
    Lof,
    /// Elliptic envelope
    Envelope,
    /// Isolation forest
    Forest,
    /// The distance to the nearest neighbours
    Knn,
    /// Name every sample
    None,
}

#[derive(Clone, Copy, ValueEnum)]
enum ProjectionName {
    Pca,
    Lda,
}

#[derive(Clone, Copy, ValueEnum)]
enum NormalisationName {
    Ratio,
    Difference,
}

impl MethodOptions {
    /// `all` brings each variant that no option rules out. An option that none of them would use is refused.
    pub fn recipes(&self, names: &[Name]) -> anyhow::Result<Vec<Recipe>> {
        let is_all = names.contains(&Name::All);
        let names = if is_all { Name::value_variants() } else { names };
        let has = |users: &[Name]| users.iter().any(|name| names.contains(name));
        let machines = [Name::Paper, Name::Mlp, Name::Lines, Name::Tree, Name::Svm];
        for (option, is_given, users) in self.own_options().into_iter().chain([
            (
                "--normalise",
                self.normalise.is_some(),
                &[&machines[..], &[Name::FixedAverage]].concat()[..],
            ),
            ("--window", self.window.is_some(), &machines),
            ("--threshold", self.threshold.is_some(), &machines),
        ]) {
            let name = |name: &Name| Some(name.to_possible_value()?.get_name().to_owned());
            let names = Vec::from_iter(users.iter().filter_map(name));
            ensure!(!is_given || has(users), "{option} needs --method {}", names.join(" or "));
        }
        ensure!(
            self.seeded.is_none_or(|share| (0.0..=1.0).contains(&share)),
            "--seeded: expected 0 to 1"
        );
        let mut recipes = Vec::new();
        for method in names.iter().flat_map(|&name| self.variants(name, is_all)) {
            let recipe = Recipe { method, ..self.base() };
            recipes.extend((!recipes.contains(&recipe)).then_some(recipe));
        }
        Ok(recipes)
    }

    /// A protocol chooses its own classifiers.
    pub fn for_protocol(&self, takes_tune: bool) -> anyhow::Result<Recipe> {
        let is_refused = |(option, is_given, _): &(&str, bool, _)| {
            *is_given && !(takes_tune && *option == "--tune")
        };
        if let Some((option, ..)) = self.own_options().into_iter().find(is_refused) {
            bail!("this protocol fixes what {option} would choose");
        }
        Ok(self.base())
    }

    fn own_options(&self) -> [(&'static str, bool, &'static [Name]); 6] {
        [
            ("--novelty", self.novelty.is_some(), &[Name::Paper]),
            ("--tune", self.tune, &[Name::Paper]),
            ("--hidden", self.hidden.is_some(), &[Name::Mlp, Name::FixedAverage]),
            ("--pca", self.pca, &[Name::Mlp, Name::FixedAverage]),
            ("--projection", self.projection.is_some(), &[Name::Lines]),
            ("--seeded", self.seeded.is_some(), &[Name::Lines]),
        ]
    }

    fn base(&self) -> Recipe {
        let normalisation = self.normalise.map(|name| match name {
            NormalisationName::Ratio => Normalisation::Ratio,
            NormalisationName::Difference => Normalisation::Difference,
        });
        Recipe {
            normalisation,
            window: self.window,
            threshold: self.threshold,
            seed: self.seed,
            ..Recipe::default()
        }
    }

    fn variants(&self, name: Name, is_all: bool) -> Vec<Method> {
        fn choices<T: ValueEnum>(given: Option<T>, is_all: bool) -> Vec<T> {
            given.map_or_else(
                || {
                    T::value_variants()[..if is_all { T::value_variants().len() } else { 1 }]
                        .to_vec()
                },
                |it| vec![it],
            )
        }
        let mlp = Mlp { hidden: self.hidden.unwrap_or(16).into(), pca: self.pca };
        let paper = |name| {
            let novelty = match name {
                NoveltyName::Svm => Some(Novelty::Svm),
                NoveltyName::Lof => Some(Novelty::Lof),
                NoveltyName::Envelope => Some(Novelty::Envelope),
                NoveltyName::Forest => Some(Novelty::Forest),
                NoveltyName::Knn => Some(Novelty::Knn),
                NoveltyName::None => None,
            };
            Method::Paper { novelty, tune: self.tune }
        };
        let lines = |name| {
            let projection =
                if matches!(name, ProjectionName::Lda) { Projection::Lda } else { Projection::Pca };
            Method::Lines { projection, seeded: self.seeded.unwrap_or(0.1) }
        };
        match name {
            Name::Neighbours => vec![Method::Neighbours],
            Name::Paper => choices(self.novelty, is_all).into_iter().map(paper).collect(),
            Name::Mlp => vec![Method::Mlp(mlp), Method::Mlp(Mlp { pca: mlp.pca || is_all, ..mlp })],
            Name::Lines => choices(self.projection, is_all).into_iter().map(lines).collect(),
            Name::Tree => vec![Method::Tree],
            Name::Svm => vec![Method::Svm],
            Name::FixedAverage => vec![Method::FixedAverage(mlp)],
            Name::All => Vec::new(),
        }
    }
}
