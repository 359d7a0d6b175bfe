//! `spillwatch replay`: says what the gateway would have said about a log.

mod output;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use spillwatch_detect::{
    Cause, Condition, Detector, Finding, Incident, Limit, MAX_CHANNELS, Model, Namer, Phase,
    Sample, Settings,
};
use spillwatch_recordings::{Options, Reader, Row};

use crate::log_options::LogOptions;
use crate::progress;
use crate::report::{self, Trace};
use output::{Output, Source};

#[derive(clap::Args)]
pub struct Args {
    /// Sensor logs, as a logger, a spreadsheet or `spillwatch-gateway export` saved them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Name spills with this model; without one they are all unknown
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,

    /// 2 raises the alarm at half the strength, and 0.5 at twice
    #[arg(long, value_name = "X", default_value_t = Settings::default().sensitivity, value_parser = parse_sensitivity)]
    sensitivity: f32,

    /// Substances of the model whose spills are not urgent
    #[arg(long, value_name = "LABEL,LABEL", value_delimiter = ',', requires = "model")]
    harmless: Vec<String>,

    /// Raise an incident past a plain limit, such as "pH<5" or "pH>9.5"; repeatable
    #[arg(long = "limit", value_name = "LIMIT", value_parser = parse_limit)]
    limits: Vec<Limit>,

    /// A change that lasts this long becomes the baseline
    #[arg(long, value_name = "DURATION", default_value_t = Settings::default().rebaseline_after.into())]
    rebaseline_after: humantime::Duration,

    /// Print probe faults, limits and notices with the spills, instead of to standard error
    #[arg(long)]
    all: bool,

    /// Print one JSON object for each spill
    #[arg(long)]
    json: bool,

    /// Also plot the channels, baselines and incidents in one self-contained web page
    #[arg(long, value_name = "FILE.html", value_parser = report::parse_path)]
    report: Option<PathBuf>,

    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    replay(args, &mut io::stdout(), &mut io::stderr())
}

fn replay(args: Args, results: &mut dyn Write, asides: &mut dyn Write) -> anyhow::Result<()> {
    let model = args.model.as_deref().map(|path| {
        load_model(path).with_context(|| format!("cannot use the model {}", path.display()))
    });
    let model = model.transpose()?;
    let settings = Settings {
        sensitivity: args.sensitivity,
        rebaseline_after: args.rebaseline_after.into(),
        harmless: args.harmless,
        limits: args.limits,
    };
    ensure!(settings.rebaseline_after > Duration::ZERO, "--rebaseline-after must be more than 0");
    if let Some(model) = &model {
        check_harmless(&settings, model)?;
    }
    let (progress, traced) = (progress::Rows::new(), args.report.is_some());
    let replay = Replay { settings, model, options: args.log.options(), traced, progress };
    let (mut results, mut asides) =
        (replay.progress.beside(results), replay.progress.beside(asides));
    let mut output = Output::new(&mut results, &mut asides, args.json, args.all);
    let (mut traces, mut failures) = (Vec::new(), Vec::new());
    for path in &args.files {
        match replay.file(path, &mut output) {
            Ok(of_file) => traces.extend(of_file),
            // Only the output fails with a bare I/O error, and then no later file can be told of.
            Err(error) if error.is::<io::Error>() => {
                ensure!(!traced, "cannot print, so the report is not written: {error}");
                return Err(error);
            }
            Err(error) if args.files.len() == 1 => return Err(error),
            Err(error) => {
                output.warn(&error)?;
                failures.push(error.to_string());
            }
        }
    }
    if let Some(path) = &args.report {
        report::save(report::replay(&traces, &failures), path)?;
    }
    let unread = failures.len();
    ensure!(unread == 0, "{unread} of {} files could not be replayed", args.files.len());
    Ok(())
}

struct Replay {
    settings: Settings,
    model: Option<Arc<Model>>,
    options: Options,
    /// Whether there is a report to keep traces for.
    traced: bool,
    progress: progress::Rows,
}

impl Replay {
    fn file(&self, path: &Path, output: &mut Output<'_>) -> anyhow::Result<Vec<Trace>> {
        let file = path.display().to_string();
        let mut reader = Reader::open(path, &self.options)?;
        let channels = reader.channels().to_vec();
        self.check(&file, &channels)?;
        let fitted = self.model.clone().map(|model| Namer::fit(model, &channels)).transpose();
        if let Err(misfit) = &fitted {
            output.warn(format_args!("{file}: {misfit}. Spills get no names."))?;
        }
        let namer = fitted.ok().flatten();
        let simulated = namer.as_ref().is_some_and(|namer| namer.model().simulated());
        let mut nodes = BTreeMap::new();
        let mut rows = 0;
        while let Some(row) = reader.next_row()? {
            let name = row.node.unwrap_or(&file);
            let node = match nodes.get_mut(name) {
                Some(node) => node,
                None => nodes.entry(name.to_owned()).or_insert(Node {
                    detector: Detector::new(&channels, &self.settings, namer.clone()),
                    source: Source::new(&file, row.node, simulated),
                    first_size: size(row.readings),
                    closed: Vec::new(),
                    trace: self.traced.then(|| Trace::new(&file, &row, &channels, simulated)),
                }),
            };
            node.observe(&row, output)?;
            rows += 1;
            self.progress.reach(rows, &file);
        }
        for node in nodes.values_mut() {
            node.finish(output)?;
        }
        let has_left_zero =
            |node: &Node| size(&node.detector.baseline()) > FROM_ZERO * node.first_size;
        if output.end_file(&file, rows)? == 0 && nodes.values().any(has_left_zero) {
            output.warn(format_args!(
                "{file} starts near zero and moves far. If it is a dosing run with its baseline taken off, it lacks the water \
                 that must come before a spill: use `evaluate --relative`, or `simulate --play --water`."
            ))?;
        }
        let finish = |node: Node| Some(node.trace?.finish(node.detector.open_incidents()));
        Ok(nodes.into_values().filter_map(finish).collect())
    }

    fn check(&self, file: &str, channels: &[String]) -> anyhow::Result<()> {
        ensure!(
            channels.len() <= MAX_CHANNELS,
            "{file} has {} channels, and a probe has at most {MAX_CHANNELS}. Pick some with \
             --channels NAME,NAME; `spillwatch inspect` lists them.",
            channels.len()
        );
        for limit in &self.settings.limits {
            ensure!(
                limit.place(channels).is_some(),
                "--limit names the channel {:?}, but {file} has {channels:?}",
                limit.channel
            );
        }
        Ok(())
    }
}

/// A log whose readings end so many times larger than they began has begun at zero.
const FROM_ZERO: f32 = 5.0;

fn size(readings: &[f32]) -> f32 {
    readings.iter().map(|reading| reading.abs()).fold(0.0, f32::max)
}

struct Node {
    detector: Detector,
    source: Source,
    first_size: f32,
    /// Spills that closed on top of one still open, held back to be printed in order.
    closed: Vec<Incident>,
    trace: Option<Trace>,
}

impl Node {
    fn observe(&mut self, row: &Row<'_>, output: &mut Output<'_>) -> io::Result<()> {
        let Row { number, clock_ms, readings, maintenance, .. } = *row;
        let mut findings = Vec::new();
        self.source.advance(row);
        self.detector
            .observe(Sample { row: number, clock_ms, readings, maintenance }, &mut findings);
        if let Some(trace) = &mut self.trace {
            trace.observe(row, &self.detector.baseline(), &findings);
        }
        for finding in findings {
            match finding {
                Finding::Incident(Phase::Closed, spill) if spill.cause == Cause::Spill => {
                    self.closed.push(spill)
                }
                Finding::Incident(Phase::Closed, other) => output.incident(&self.source, &other)?,
                Finding::Incident(..) => {}
                Finding::Notice(notice) => output.notice(&self.source, &notice)?,
            }
        }
        match self.detector.condition() {
            Condition::Watching | Condition::Learning => self.print_closed(output),
            Condition::Spill | Condition::Maintenance => Ok(()),
        }
    }

    fn finish(&mut self, output: &mut Output<'_>) -> io::Result<()> {
        self.closed.extend(self.detector.open_incidents());
        self.print_closed(output)
    }

    fn print_closed(&mut self, output: &mut Output<'_>) -> io::Result<()> {
        self.closed.sort_by_key(|incident| incident.number);
        self.closed.drain(..).try_for_each(|incident| output.incident(&self.source, &incident))
    }
}

fn load_model(path: &Path) -> anyhow::Result<Arc<Model>> {
    let mut bytes = Vec::new();
    // One byte too many is enough for the model to refuse itself.
    File::open(path)?.take(Model::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Arc::new(Model::from_bytes(&bytes)?))
}

fn check_harmless(settings: &Settings, model: &Model) -> anyhow::Result<()> {
    let known: Vec<&str> = model.substances().collect();
    for label in &settings.harmless {
        ensure!(
            known.iter().any(|substance| substance.to_lowercase() == label.to_lowercase()),
            "--harmless names {label:?}, but the model knows {known:?}"
        );
    }
    Ok(())
}

fn parse_sensitivity(text: &str) -> Result<f32, &'static str> {
    let sensitivity = text.parse().ok().filter(|x: &f32| x.is_finite() && *x > 0.0);
    sensitivity.ok_or("expected a number above 0")
}

fn parse_limit(text: &str) -> Result<Limit, &'static str> {
    const FORM: &str = "expected CHANNEL<VALUE or CHANNEL>VALUE, such as \"pH<5\"";
    let (channel, rest) = text.split_at(text.rfind(['<', '>']).ok_or(FORM)?);
    let value = rest[1..].trim().parse().ok().filter(|x: &f32| x.is_finite()).ok_or(FORM)?;
    let (below, above) =
        if rest.starts_with('<') { (Some(value), None) } else { (None, Some(value)) };
    Ok(Limit { channel: channel.trim().to_owned(), below, above })
}
