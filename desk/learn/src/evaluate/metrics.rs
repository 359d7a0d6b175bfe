//! Adds trials up into figures.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Answer, Delay, Trial};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub count: usize,
    pub of: usize,
}

/// Shortest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Delays(pub Vec<Delay>);

/// Of one substance, or of all.
#[derive(Clone, Debug, PartialEq)]
pub struct Figures {
    pub found: Share,
    pub false_incidents: usize,
    /// Of the runs whose substance the model knew. A missed spill is neither right nor wrong.
    pub right: Share,
    pub wrong: Share,
    /// Of the runs whose substance the model had never seen, those called unknown.
    pub rejected: Share,
    pub to_alarm: Delays,
    /// Of the runs that were named right.
    pub to_name: Delays,
    /// How often each answer was given when the substance was known, and when it was not.
    pub answers: BTreeMap<Answer, usize>,
    pub unseen_answers: BTreeMap<Answer, usize>,
}

/// Two substances, and how often each was given the other's name though the model knew both.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub substances: [String; 2],
    pub taken_for_other: [Share; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    pub overall: Figures,
    pub substances: BTreeMap<String, Figures>,
    /// The most confused first.
    pub pairs: Vec<Pair>,
}

impl Scores {
    pub fn new(held_out: &[Trial], unseen: &[Trial]) -> Scores {
        let mut trials = BTreeMap::<&str, [Vec<&Trial>; 2]>::new();
        for (round, of_round) in [held_out, unseen].into_iter().enumerate() {
            of_round.iter().for_each(|t| trials.entry(&t.substance).or_default()[round].push(t));
        }
        let substances = (trials.into_iter())
            .map(|(name, [held_out, unseen])| (name.to_owned(), Figures::new(&held_out, &unseen)))
            .collect();
        let overall = Figures::new(&Vec::from_iter(held_out), &Vec::from_iter(unseen));
        Scores { overall, pairs: pairs(&substances), substances }
    }

    /// Each substance, a name that it was given while the model did not know it, and how often.
    pub fn disguises(&self) -> Vec<(&str, &str, Share)> {
        let mut disguises = Vec::new();
        for (substance, figures) in &self.substances {
            for (name, count) in names(&figures.unseen_answers) {
                disguises.push((&**substance, name, Share { count, of: figures.rejected.of }));
            }
        }
        disguises.sort_by_key(|disguise| Reverse(disguise.2.count));
        disguises
    }
}

impl Figures {
    fn new(held_out: &[&Trial], unseen: &[&Trial]) -> Figures {
        let known: Vec<&Trial> = held_out.iter().copied().filter(|trial| trial.known).collect();
        let right = known.iter().filter(|trial| trial.is_named_right());
        Figures {
            found: Share::among(held_out, |trial| trial.answer != Answer::Missed),
            false_incidents: held_out.iter().map(|trial| trial.false_incidents).sum(),
            right: Share::among(&known, Trial::is_named_right),
            wrong: Share::among(&known, |trial| trial.name().is_some() && !trial.is_named_right()),
            rejected: Share::among(unseen, |trial| trial.answer == Answer::Unknown),
            to_alarm: Delays::new(held_out.iter().filter_map(|trial| trial.alarm)),
            to_name: Delays::new(right.filter_map(|trial| trial.named)),
            answers: tally(&known),
            unseen_answers: tally(unseen),
        }
    }
}

fn tally(trials: &[&Trial]) -> BTreeMap<Answer, usize> {
    let mut counts = BTreeMap::new();
    trials.iter().for_each(|trial| *counts.entry(trial.answer.clone()).or_default() += 1);
    counts
}

fn names(answers: &BTreeMap<Answer, usize>) -> impl Iterator<Item = (&str, usize)> {
    answers.iter().filter_map(|(answer, &count)| match answer {
        Answer::Named(name) => Some((name.as_str(), count)),
        Answer::Unknown | Answer::Missed => None,
    })
}

fn pairs(substances: &BTreeMap<String, Figures>) -> Vec<Pair> {
    let mut counts = BTreeMap::<[&str; 2], [usize; 2]>::new();
    for (substance, figures) in substances {
        let substance = substance.as_str();
        for (name, count) in names(&figures.answers).filter(|(name, _)| *name != substance) {
            let pair = [substance.min(name), substance.max(name)];
            counts.entry(pair).or_default()[usize::from(substance > name)] = count;
        }
    }
    let pair = |(names, counts): ([&str; 2], [usize; 2])| Pair {
        substances: names.map(str::to_owned),
        taken_for_other: [0, 1]
            .map(|i| Share { count: counts[i], of: substances[names[i]].right.of }),
    };
    let mut pairs: Vec<Pair> = counts.into_iter().map(pair).collect();
    pairs
        .sort_by_key(|pair| Reverse(pair.taken_for_other[0].count + pair.taken_for_other[1].count));
    pairs
}

impl Share {
    fn among(trials: &[&Trial], test: impl Fn(&Trial) -> bool) -> Share {
        Share { count: trials.iter().filter(|trial| test(trial)).count(), of: trials.len() }
    }

    /// `None` of nothing.
    pub fn fraction(self) -> Option<f64> {
        (self.of > 0).then(|| self.count as f64 / self.of as f64)
    }

    /// Wilson's 95% interval for the fraction, if the runs are independent.
    pub fn interval(self) -> Option<[f64; 2]> {
        const Z: f64 = 1.96;
        let (p, n) = (self.fraction()?, self.of as f64);
        let reach = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
        let end = |reach: f64| (p + Z * Z / (2.0 * n) + reach) / (1.0 + Z * Z / n);
        Some([-reach, reach].map(|reach| end(reach).clamp(0.0, 1.0)))
    }
}

impl Delays {
    fn new(delays: impl Iterator<Item = Delay>) -> Delays {
        let mut delays: Vec<Delay> = delays.collect();
        delays.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Delays(delays)
    }

    /// The later of the middle two, where there are two.
    pub fn median(&self) -> Option<Delay> {
        self.0.get(self.0.len() / 2).copied()
    }

    pub fn longest(&self) -> Option<Delay> {
        self.0.last().copied()
    }
}
