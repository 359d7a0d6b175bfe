//! What an evaluation found, in the words that its table and its page share.

use spillwatch_drawing::words::{NONE, count, duration, percent};
use spillwatch_learn::evaluate::{
    Delays, Evaluation, Figures, Pair, Scores, Setting, Share, Split,
};

pub const SIMULATED: &str =
    "Some or all of the runs are simulated, so these figures say nothing about a real probe.";

pub const COLUMNS: [&str; 7] =
    ["found", "right", "wrong", "rejected", "false", "to alarm", "to name"];

pub struct Headline {
    pub what: &'static str,
    pub value: String,
    pub detail: String,
}

/// One for each of the [`COLUMNS`].
pub fn cells(figures: &Figures) -> [String; 7] {
    let share = |Share { count, of }| if of == 0 { NONE.into() } else { format!("{count}/{of}") };
    [
        share(figures.found),
        share(figures.right),
        share(figures.wrong),
        share(figures.rejected),
        figures.false_incidents.to_string(),
        median(&figures.to_alarm),
        median(&figures.to_name),
    ]
}

pub fn headlines(evaluation: &Evaluation, scores: &Scores) -> [Headline; 7] {
    let (all, water) = (&scores.overall, evaluation.water);
    let share = |what, share: Share| Headline {
        what,
        value: share.fraction().map_or(NONE.into(), percent),
        detail: share.interval().map_or("not tested".into(), |[low, high]| {
            let (low, high) = (100.0 * low, 100.0 * high);
            format!("{} of {}; 95% interval {low:.0}-{high:.0}%", share.count, share.of)
        }),
    };
    let wait = |what, delays: &Delays| Headline {
        what,
        value: median(delays),
        detail: delays.median().zip(delays.longest()).map_or(
            "never".into(),
            |(median, longest)| {
                format!(
                    "{}; at worst {}",
                    count(median.rows as usize, "row"),
                    duration(longest.seconds)
                )
            },
        ),
    };
    let mut around = format!("{} around {}", all.false_incidents, count(all.found.of, "dose"));
    if water.runs > 0 {
        around +=
            &format!("; {} in {} of background", water.false_incidents, duration(water.seconds));
    }
    let false_incidents = (all.false_incidents + water.false_incidents).to_string();
    [
        share("Spills found", all.found),
        share("Named right", all.right),
        share("Given a wrong name", all.wrong),
        share("Unseen called unknown", all.rejected),
        Headline { what: "False incidents", value: false_incidents, detail: around },
        wait("Median time to alarm", &all.to_alarm),
        wait("Median time to name", &all.to_name),
    ]
}

pub fn confusion(pair: &Pair) -> String {
    let taken = |one: usize| {
        let (Share { count, of }, names) = (pair.taken_for_other[one], &pair.substances);
        (count > 0).then(|| {
            format!("{} is taken for {} in {count} of {of} runs", names[one], names[1 - one])
        })
    };
    Vec::from_iter([0, 1].into_iter().filter_map(taken)).join(", and ") + "."
}

pub fn disguise(substance: &str, name: &str, Share { count, of }: Share) -> String {
    format!("Left out of training, {substance} is taken for {name} in {count} of {of} runs.")
}

pub fn holding_out(evaluation: &Evaluation) -> String {
    let Evaluation { folds, probes, .. } = *evaluation;
    match evaluation.split {
        Split::Run => format!("Whole runs were held out, in {folds} folds."),
        Split::Probe => format!("Whole probes were held out: {probes} of them, in {folds} folds."),
    }
}

pub fn setting(evaluation: &Evaluation) -> String {
    let part = |(setting, water)| {
        let runs = evaluation.held_out.iter().filter(|trial| trial.setting == setting).count();
        (runs > 0).then(|| format!("{water} for {}", count(runs, "run")))
    };
    let waters = [
        (Setting::WarmUp, "its own warm-up"),
        (Setting::Background, "held-out background"),
        (Setting::Noise, "simulated noise"),
    ];
    let parts: Vec<String> = waters.into_iter().filter_map(part).collect();
    format!("The water around the dose was {}.", parts.join(", and "))
}

fn median(delays: &Delays) -> String {
    delays.median().map_or(NONE.into(), |delay| duration(delay.seconds))
}
