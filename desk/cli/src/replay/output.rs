//! What `replay` prints: JSON Lines, or a table for each file.

use std::fmt::Display;
use std::io::{self, Write};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use spillwatch_detect::{Cause, Fault, Incident, Mark, Notice};
use spillwatch_drawing::words::{number, percent};
use spillwatch_recordings::Row;

use crate::progress::plain;

/// The table names this many channels of an incident, and counts the rest.
const CHANNELS_SHOWN: usize = 2;

/// Whose samples these are.
#[derive(Serialize)]
pub struct Source {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<String>,
    /// The model is, or any sample so far was.
    simulated: bool,
    /// The last wall time in the log, and the sample clock at that row.
    #[serde(skip)]
    anchor: Option<(Timestamp, u64)>,
}

impl Source {
    pub fn new(file: &str, node: Option<&str>, simulated: bool) -> Self {
        Source { file: file.to_owned(), node: node.map(str::to_owned), simulated, anchor: None }
    }

    pub fn advance(&mut self, row: &Row<'_>) {
        self.simulated |= row.simulated;
        self.anchor = row.time.map(|time| (time, row.clock_ms)).or(self.anchor);
    }

    fn time(&self, mark: Mark) -> Option<Timestamp> {
        let (time, clock_ms) = self.anchor?;
        time.checked_add(SignedDuration::from_millis(mark.clock_ms.checked_signed_diff(clock_ms)?))
            .ok()
    }
}

#[derive(Serialize)]
struct IncidentLine<'a> {
    #[serde(flatten)]
    source: &'a Source,
    kind: &'static str,
    onset_row: u64,
    alarm_row: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    named_row: Option<u64>,
    end_row: Option<u64>,
    #[serde(flatten)]
    naming: Option<Naming<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Fault>,
    onset_time: Option<Timestamp>,
    duration_s: Option<f64>,
    peak_strength: f32,
    channels: &'a [String],
}

#[derive(Serialize)]
struct Naming<'a> {
    substance: &'a str,
    confidence: Option<f32>,
    runner_up: Option<&'a str>,
    harmless: bool,
    after_acid: bool,
    model: Option<&'a str>,
}

#[derive(Serialize)]
struct NoticeLine<'a> {
    #[serde(flatten)]
    source: &'a Source,
    kind: &'static str,
    row: u64,
    time: Option<Timestamp>,
    code: &'static str,
    text: String,
}

impl<'a> IncidentLine<'a> {
    fn new(source: &'a Source, incident: &'a Incident) -> Self {
        let (kind, fault) = match incident.cause {
            Cause::Spill => ("spill", None),
            Cause::Limit => ("limit", None),
            Cause::ProbeFault(fault) => ("probe_fault", Some(fault)),
        };
        let verdict = incident.verdict.as_ref();
        let naming = (incident.cause == Cause::Spill).then(|| Naming {
            substance: incident.substance().unwrap_or("unknown"),
            confidence: verdict.map(|verdict| verdict.confidence),
            runner_up: verdict.and_then(|verdict| verdict.runner_up.as_deref()),
            harmless: incident.harmless,
            after_acid: incident.after_acid,
            model: incident.model.as_deref(),
        });
        IncidentLine {
            source,
            kind,
            onset_row: incident.onset.row,
            alarm_row: incident.alarm.row,
            named_row: naming.as_ref().map(|_| incident.named.unwrap_or(incident.alarm).row),
            end_row: incident.end.map(|end| end.row),
            naming,
            fault,
            onset_time: source.time(incident.onset),
            duration_s: incident.end.map(|end| end.ms_since(incident.onset) as f64 / 1000.0),
            peak_strength: incident.peak_strength,
            channels: &incident.channels,
        }
    }

    fn summary(&self, cause: Cause) -> String {
        let mut text = cause.to_string();
        if let Some(naming) = &self.naming {
            text = naming.substance.to_owned();
            text.extend(naming.confidence.map(|sure| format!(" ({} sure)", percent(sure.into()))));
            text.extend(naming.harmless.then_some(", harmless"));
            text.extend(naming.after_acid.then_some(", after acid"));
        }
        let (shown, rest) = self.channels.split_at(self.channels.len().min(CHANNELS_SHOWN));
        text.extend((!shown.is_empty()).then(|| format!(" on {}", shown.join(", "))));
        text.extend((!rest.is_empty()).then(|| format!(" and {} more", rest.len())));
        text
    }
}

pub struct Output<'a> {
    results: &'a mut dyn Write,
    asides: &'a mut dyn Write,
    json: bool,
    all: bool,
    /// Whether the present file's table has its heading yet.
    headed: bool,
    spills: u64,
}

impl<'a> Output<'a> {
    pub fn new(
        results: &'a mut dyn Write,
        asides: &'a mut dyn Write,
        json: bool,
        all: bool,
    ) -> Self {
        Output { results, asides, json, all, headed: false, spills: 0 }
    }

    pub fn warn(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.asides, "{text}")
    }

    pub fn incident(&mut self, source: &Source, incident: &Incident) -> io::Result<()> {
        let line = IncidentLine::new(source, incident);
        let what = line.summary(incident.cause);
        let end = line.end_row.map_or("open".to_owned(), |row| row.to_string());
        if incident.cause == Cause::Spill {
            self.spills += 1;
        } else if !self.all {
            return self.aside(source, &format!("rows {} to {end}: {what}", line.onset_row));
        }
        let strength = line.fault.map_or(number(line.peak_strength.into(), 2), |_| String::new());
        let cells = [line.onset_row.to_string(), line.alarm_row.to_string(), end, strength];
        self.print(&line, source, line.onset_time, cells, &what)
    }

    pub fn notice(&mut self, source: &Source, notice: &Notice) -> io::Result<()> {
        let (row, time, text) = (notice.at.row, source.time(notice.at), notice.to_string());
        if !self.all {
            return self.aside(source, &format!("row {row}: {text}"));
        }
        let line = NoticeLine { source, kind: "notice", row, time, code: notice.code(), text };
        let cells = [row.to_string(), String::new(), String::new(), String::new()];
        self.print(&line, source, time, cells, &line.text)
    }

    /// Gives the number of its spills.
    pub fn end_file(&mut self, file: &str, rows: u64) -> io::Result<u64> {
        self.headed = false;
        let spills = std::mem::take(&mut self.spills);
        if self.json {
            return Ok(spills);
        }
        let noun = if spills == 1 { "spill" } else { "spills" };
        writeln!(self.results, "{file}: {spills} {noun} in {rows} rows").map(|()| spills)
    }

    fn print(
        &mut self,
        line: &impl Serialize,
        source: &Source,
        time: Option<Timestamp>,
        [onset, alarm, end, strength]: [String; 4],
        what: &str,
    ) -> io::Result<()> {
        let out = &mut self.results;
        if self.json {
            return writeln!(out, "{}", serde_json::to_string(line)?);
        }
        let time = time.map_or(String::new(), |time| format!("{time:.0}  "));
        if !std::mem::replace(&mut self.headed, true) {
            let heading = if time.is_empty() { "" } else { "time                  " };
            writeln!(out, "{heading}   onset    alarm      end  strength  what")?;
        }
        writeln!(out, "{time}{onset:>8} {alarm:>8} {end:>8} {strength:>9}  {}", about(source, what))
    }

    fn aside(&mut self, source: &Source, text: &str) -> io::Result<()> {
        self.warn(format_args!("{}: {}", source.file, about(source, text)))
    }
}

fn about(source: &Source, text: &str) -> String {
    let node = source.node.as_ref().map_or(String::new(), |node| format!("{node}: "));
    let mark = if source.simulated { " [simulated]" } else { "" };
    plain(&format!("{node}{text}{mark}"))
}
