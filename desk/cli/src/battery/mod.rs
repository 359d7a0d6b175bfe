//! `spillwatch battery`: how long a battery lasts under a configuration, and where the energy goes.

mod month;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::Serialize;
use spillwatch_daemon::{Config, Energy, Figure, Figures, printable};

use crate::progress;
use month::{Month, Timing};

const USUAL_BOARD: &str = "pi-zero-2-w";
const USUAL_CAPACITY_WH: f64 = 60.0;

#[derive(clap::Args)]
pub struct Args {
    /// A gateway's configuration. Its secrets, models and devices need not be here
    config: PathBuf,

    /// The kind of Raspberry Pi [default: battery.board, or pi-zero-2-w]
    #[arg(long, value_name = "NAME")]
    board: Option<String>,

    /// Such as "74 Wh" or "20000 mAh" [default: battery.capacity, or 60 Wh]
    #[arg(long, value_name = "ENERGY")]
    capacity: Option<Energy>,

    /// Figures of your own, laid over the built-in ones [default: battery.figures]
    #[arg(long, value_name = "FILE")]
    figures: Option<PathBuf>,

    /// Change one figure, as in node.watts=0.15; may be repeated
    #[arg(long, value_name = "FIGURE=NUMBER", value_parser = parse_figure)]
    set: Vec<(String, f64)>,

    /// How many spills come each day, at one node after another
    #[arg(long, value_name = "COUNT", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=12))]
    spills_a_day: u32,

    /// How long to simulate
    #[arg(long, value_name = "COUNT", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=90))]
    days: u32,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    basis: &'static str,
    board: String,
    capacity_wh: f64,
    days: f64,
    wh_for_a_week: f64,
    wh_a_day: Vec<(&'static str, f64)>,
    wakes_a_day: f64,
    awake_s_a_day: f64,
    modem_s_a_day: f64,
    radio_s_a_day: f64,
    spills: usize,
    alerts: usize,
    /// The median and the longest.
    spill_to_alert_s: Option<[f64; 2]>,
    trip_to_alert_s: Option<[f64; 2]>,
    samples_lost: u64,
    withheld_wakes: u32,
    /// The key, the value, and what it rests on.
    figures: Vec<(String, f64, String)>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let config = Config::read(&args.config)?;
    let battery = config.battery.as_ref();
    let mut figures =
        Figures::read(args.figures.as_deref().or(battery.and_then(|it| it.figures.as_deref())))?;
    for (key, value) in &args.set {
        figures
            .set(key, Figure { value: *value, basis: ("yours", String::new()) })
            .context("--set")?;
    }
    let board =
        args.board.as_deref().or(battery.map(|it| &*it.board)).unwrap_or(USUAL_BOARD).to_owned();
    let capacity_wh =
        args.capacity.or(battery.map(|it| it.capacity)).map_or(USUAL_CAPACITY_WH, |it| it.0);
    let mut used = BTreeSet::new();
    let draw = config.draw(&figures, &board, capacity_wh, |key| _ = used.insert(key.to_owned()))?;
    let mut figure = |key: &str, is_used: bool| {
        used.extend(is_used.then(|| key.to_owned()));
        figures.get(key).value
    };
    let (sleeps, has_modem) = (config.sleep.is_some(), config.modem.is_some());
    let timing = Timing {
        backlog_samples: figure("node.backlog_samples", sleeps) as usize,
        boot: Duration::from_secs_f64(
            figure(&format!("boards.{board}.boot_s"), sleeps) + figure("daemon_s", sleeps),
        ),
        shutdown: Duration::from_secs_f64(figure(&format!("boards.{board}.shutdown_s"), sleeps)),
        modem: ["start_s", "stop_s", "round_trip_s"]
            .map(|key| Duration::from_secs_f64(figure(&format!("modem.{key}"), has_modem))),
    };
    let month = progress::during("Simulating", || {
        Month::run(config, &timing, args.days, args.spills_a_day)
    })?;

    let days = f64::from(args.days);
    let wh_a_day = draw.parts(month.seconds).map(|(name, wh)| (name, wh / days));
    let total: f64 = wh_a_day.iter().map(|(_, wh)| wh).sum();
    let describe = |key: String| {
        let Figure { value, basis: (kind, words) } = figures.get(&key);
        (key, *value, if words.is_empty() { kind.to_string() } else { format!("{kind}: {words}") })
    };
    let report = Report {
        basis: "calculated",
        board,
        capacity_wh,
        days: capacity_wh / total,
        wh_for_a_week: 7.0 * total,
        wh_a_day: wh_a_day.into(),
        wakes_a_day: month.wakes as f64 / days,
        awake_s_a_day: month.seconds.awake / days,
        modem_s_a_day: month.seconds.modem / days,
        radio_s_a_day: month.seconds.radio / days,
        spills: month.spills,
        alerts: month.from_spill.len(),
        spill_to_alert_s: median_and_longest(month.from_spill),
        trip_to_alert_s: median_and_longest(month.from_trip),
        samples_lost: month.samples_lost,
        withheld_wakes: month.withheld_wakes,
        figures: used.into_iter().map(describe).collect(),
    };
    let lines =
        if args.json { vec![serde_json::to_string(&report)?] } else { report.lines(args.days) };
    Ok(lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{}", printable(line)))?)
}

impl Report {
    fn lines(&self, simulated_days: u32) -> Vec<String> {
        let Self { days, capacity_wh, board, wh_for_a_week, spills, alerts, .. } = self;
        let mut lines = vec![
            format!(
                "{days:.1} days on {capacity_wh:.0} Wh with a {board}. A week needs {wh_for_a_week:.0} Wh."
            ),
            format!(
                "This is calculated, from {simulated_days} simulated days and the figures below, with links that lose nothing."
            ),
            String::new(),
            "Wh a day".into(),
        ];
        let share = |wh| 100.0 * wh * 7.0 / wh_for_a_week;
        lines.extend(
            self.wh_a_day.iter().map(|(name, wh)| format!("{wh:8.3}  {:3.0}%  {name}", share(wh))),
        );
        lines.push(String::new());
        lines.push(format!(
            "Each day: {:.1} wakes, {:.0} min awake, the modem on for {:.0} s and the radio sending for {:.1} s.",
            self.wakes_a_day, self.awake_s_a_day / 60.0, self.modem_s_a_day, self.radio_s_a_day
        ));
        lines.push(format!(
            "{alerts} of {spills} spills were alerted well before the next, and {} samples were lost.",
            self.samples_lost
        ));
        lines.extend((self.withheld_wakes > 0).then(|| {
            format!(
                "{} trips had to wait, because their nodes had used up `wakes_a_day`.",
                self.withheld_wakes
            )
        }));
        for (from, delays) in
            [("the spill", self.spill_to_alert_s), ("the trip", self.trip_to_alert_s)]
        {
            lines.extend(delays.map(|[median, longest]| {
                format!("From {from} to the first alert: {median:.0} s as a rule, {longest:.0} s at most.")
            }));
        }
        lines.extend([String::new(), "Figures".into()]);
        let width = self.figures.iter().map(|(key, ..)| key.len()).max().unwrap_or(0);
        lines.extend(
            self.figures
                .iter()
                .map(|(key, value, basis)| format!("{key:width$}  {value:6}  {basis}")),
        );
        lines
    }
}

fn median_and_longest(mut delays: Vec<Duration>) -> Option<[f64; 2]> {
    delays.sort();
    Some([delays.get(delays.len() / 2)?, delays.last()?].map(Duration::as_secs_f64))
}

fn parse_figure(text: &str) -> Result<(String, f64), &'static str> {
    let figure = text
        .split_once('=')
        .and_then(|(key, value)| Some((key.trim().into(), value.trim().parse().ok()?)));
    figure.ok_or("expected a figure and a number, as in node.watts=0.15")
}
