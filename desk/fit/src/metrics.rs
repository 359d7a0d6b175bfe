//! How well a classifier did, and whether two did differently.

use statrs::stats_tests::Alternative;
use statrs::stats_tests::mannwhitneyu::{MannWhitneyUMethod, mannwhitneyu};

/// Counts by true class and by answer. An answer may be a class that is never true, such as "unknown".
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confusion(Vec<Vec<u64>>);

impl Confusion {
    pub fn add(&mut self, truth: usize, answer: usize) {
        let classes = self.0.len().max(truth.max(answer) + 1);
        if classes > self.0.len() {
            self.0.resize(classes, Vec::new());
            self.0.iter_mut().for_each(|row| row.resize(classes, 0));
        }
        self.0[truth][answer] += 1;
    }

    pub fn count(&self, truth: usize, answer: usize) -> u64 {
        self.0.get(truth).and_then(|row| row.get(answer)).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u64 {
        self.0.iter().flatten().sum()
    }

    /// Each of these is NaN of nothing.
    pub fn accuracy(&self) -> f64 {
        self.classes().map(|class| self.count(class, class)).sum::<u64>() as f64
            / self.total() as f64
    }

    pub fn recall(&self, class: usize) -> f64 {
        self.count(class, class) as f64 / self.truths(class)
    }

    /// Of each class that is ever true.
    pub fn recalls(&self) -> Vec<f64> {
        self.true_classes().map(|class| self.recall(class)).collect()
    }

    pub fn balanced_accuracy(&self) -> f64 {
        Spread::of(&self.recalls()).mean
    }

    pub fn f1(&self, class: usize) -> f64 {
        2.0 * self.count(class, class) as f64 / (self.truths(class) + self.answers(class))
    }

    /// Over the classes that are ever true.
    pub fn macro_f1(&self) -> f64 {
        Spread::of(&Vec::from_iter(self.true_classes().map(|class| self.f1(class)))).mean
    }

    /// Matthews's correlation, for any number of classes. It is 0 if all answers or all truths are the same.
    pub fn mcc(&self) -> f64 {
        let total = self.total() as f64;
        let sum = |part: &dyn Fn(usize) -> f64| self.classes().map(part).sum::<f64>();
        let agreement =
            self.accuracy() * total * total - sum(&|it| self.truths(it) * self.answers(it));
        let truths = total * total - sum(&|it| self.truths(it).powi(2));
        let answers = total * total - sum(&|it| self.answers(it).powi(2));
        if truths * answers == 0.0 && total > 0.0 {
            0.0
        } else {
            agreement / (truths * answers).sqrt()
        }
    }

    fn classes(&self) -> std::ops::Range<usize> {
        0..self.0.len()
    }

    fn true_classes(&self) -> impl Iterator<Item = usize> {
        self.classes().filter(|&class| self.truths(class) > 0.0)
    }

    fn truths(&self, class: usize) -> f64 {
        self.classes().map(|answer| self.count(class, answer)).sum::<u64>() as f64
    }

    fn answers(&self, class: usize) -> f64 {
        self.classes().map(|truth| self.count(truth, class)).sum::<u64>() as f64
    }
}

impl<T: Into<usize>> FromIterator<(T, T)> for Confusion {
    /// From each truth and its answer.
    fn from_iter<I: IntoIterator<Item = (T, T)>>(pairs: I) -> Self {
        let mut confusion = Self::default();
        pairs.into_iter().for_each(|(truth, answer)| confusion.add(truth.into(), answer.into()));
        confusion
    }
}

/// Of a figure across folds or repeats. Those that are NaN are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation, which is NaN of one.
    pub deviation: f64,
    pub best: f64,
}

impl Spread {
    pub fn of(values: &[f64]) -> Self {
        let values = known(values);
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = if count > 1.0 { (squares / (count - 1.0)).sqrt() } else { f64::NAN };
        Self { mean, deviation, best: values.into_iter().fold(f64::NAN, f64::max) }
    }
}

/// The two-sided p-value of Wilcoxon's rank-sum test, by the normal approximation with ties allowed for.
pub fn rank_sum(one: &[f64], other: &[f64]) -> f64 {
    let method = MannWhitneyUMethod::AsymptoticInclContinuityCorrection;
    let (one, other) = (known(one), known(other));
    match mannwhitneyu(&one, &other, method, Alternative::TwoSided) {
        Ok(_) if one.iter().chain(&other).all(|value| *value == one[0]) => 1.0,
        // Anything less is lost in rounding.
        Ok((_, p)) => p.max(f64::EPSILON),
        Err(_) => f64::NAN,
    }
}

/// Between the two nearest values, as NumPy has it. `share` is from 0 to 1.
pub fn quantile(values: &[f32], share: f64) -> f32 {
    let mut values = values.to_vec();
    values.sort_unstable_by(f32::total_cmp);
    let Some(last) = values.len().checked_sub(1) else { return f32::NAN };
    let place = share * last as f64;
    let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
    below + (above - below) * place.fract() as f32
}

fn known(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}
