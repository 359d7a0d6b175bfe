//! Downloads. Samples have the form that `spillwatch-gateway export` writes and `spillwatch train` reads.

use std::fmt::Display;
use std::io::Write;

use axum::extract::{Path, Query};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use jiff::Timestamp;
use spillwatch_messages::{TimeQuality, timestamp};
use spillwatch_recordings::{Entry, Flags, Writer, write_cell};

use super::answer::{Answer, View};
use super::api::SiteState;
use super::query::{Selection, Stretch};
use crate::incident::Incident;
use crate::ledger::Refusal;
use crate::readings::{self, Layer, Reading};
use crate::store::find;

const MOST_INCIDENTS: usize = 100_000;

/// Text is marked where a spreadsheet would compute it. Numbers are not, so that negative ones stay numbers.
enum Cell {
    Text(String),
    Plain(String),
}

fn text(text: Option<impl Into<String>>) -> Cell {
    Cell::Text(text.map(Into::into).unwrap_or_default())
}

fn plain(value: Option<impl Display>) -> Cell {
    Cell::Plain(value.map(|value| value.to_string()).unwrap_or_default())
}

fn time(time: Option<Timestamp>) -> Cell {
    plain(time.map(|time| format!("{time:.0}")))
}

/// `first` is a number, a time or a site's name, none of which needs marking.
fn write_row(
    out: &mut Vec<u8>,
    first: impl Display,
    rest: impl IntoIterator<Item = Cell>,
) -> Answer<()> {
    write!(out, "{first}")?;
    for cell in rest {
        match cell {
            Cell::Text(text) => write_cell(out, &text)?,
            Cell::Plain(text) => write!(out, ",{text}")?,
        }
    }
    Ok(writeln!(out)?)
}

fn download(name: &str, table: Vec<u8>) -> Answer {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let disposition = format!("attachment; filename=\"{name}.csv\"");
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)], table)
        .into_response())
}

/// Without the mark, Excel takes the file for another encoding.
fn table_for_people(header: &str) -> Vec<u8> {
    format!("\u{feff}{header}\n").into()
}

pub async fn incidents(view: View, Query(selection): Query<Selection>) -> Answer {
    let filter = selection.filter(&view)?;
    if filter.count(&view.db)? > MOST_INCIDENTS {
        return Err(Refusal::Invalid(format!(
            "that is more than {MOST_INCIDENTS} incidents. Narrow it with `from` and `to`"
        ))
        .into());
    }
    let mut out = table_for_people(
        "number,site,address,node,cause,what,substance,confidence,runner_up,urgent,simulated,open,began,began_is_sure,\
         arrived,end,links,peak_strength,acknowledged,acknowledged_by,lab_result,notes,group,gateway_id",
    );
    let sites = find::sites(&view.db)?;
    for incident in filter.list(&view.db, 0, MOST_INCIDENTS)? {
        let Incident { number, facts, .. } = &incident;
        let site = sites.binary_search_by(|it| Some(&it.name).cmp(&incident.site.as_ref())).ok();
        let notes =
            Vec::from_iter(find::notes(&view.db, *number)?.into_iter().map(|note| note.text));
        let cells = [
            text(incident.site.as_ref()),
            text(site.and_then(|index| sites[index].address.as_ref())),
            text(facts.node.as_ref()),
            text(Some(&facts.cause)),
            text(Some(facts.what())),
            text(facts.substance.as_ref()),
            plain(facts.confidence),
            text(facts.runner_up.as_ref()),
            plain(Some(facts.urgent)),
            plain(Some(facts.simulated)),
            plain(Some(facts.is_open())),
            time(Some(incident.began)),
            plain(Some(incident.began_is_sure)),
            time(Some(incident.arrived)),
            time(facts.end),
            text(Some(Vec::from_iter(incident.links.iter().map(|link| link.name())).join(" "))),
            plain(facts.peak_strength),
            time(incident.acknowledged),
            text(incident.acknowledged_by.as_ref()),
            text(incident.lab_result.as_ref()),
            text(Some(notes.join("\n"))),
            plain(incident.group),
            plain(facts.gateway_id),
        ];
        write_row(&mut out, number, cells)?;
    }
    download("incidents", out)
}

pub async fn sites(view: View) -> Answer {
    let mut out = table_for_people(
        "site,address,latitude,longitude,last_contact,battery_percent,battery_days,cellular_dbm,lorawan_dbm,backlog,\
         nodes,nodes_in_trouble,open,muted_until",
    );
    for SiteState { site, open } in SiteState::all(&view)? {
        let cells = [
            text(site.address.as_ref()),
            plain(site.latitude),
            plain(site.longitude),
            time(site.last_contact),
            plain(site.battery_percent),
            plain(site.battery_days),
            plain(site.cellular_dbm),
            plain(site.lorawan_dbm),
            plain(site.backlog),
            plain(site.reported.map(|_| site.nodes)),
            plain(site.reported.map(|_| site.nodes_in_trouble)),
            text(Some(open.join(" "))),
            time(site.muted_until.filter(|_| site.is_muted(view.now))),
        ];
        write_row(&mut out, &site.name, cells)?;
    }
    download("sites", out)
}

pub async fn minutes(
    view: View,
    Path(site): Path<String>,
    Query(stretch): Query<Stretch>,
) -> Answer {
    let (name, node) = stretch.node(&view, &site)?;
    let mut out = Vec::new();
    let names = ["min", "mean", "max"]
        .map(|part| node.channels.iter().map(move |it| format!("{it} {part}")));
    let names = names.into_iter().flatten().chain(["samples".into(), "simulated".into()]);
    write_row(&mut out, "time", names.map(Cell::Text))?;
    for minute in node.between(Layer::Minutes, &stretch.times(&node, view.now)?)? {
        let values = minute.values.iter().map(|value| plain(Some(value).filter(|it| !it.is_nan())));
        write_row(
            &mut out,
            timestamp(minute.time_ms),
            values.chain([plain(Some(minute.simulated))]),
        )?;
    }
    download(&format!("{site}-{name}-minutes"), out)
}

pub async fn samples(
    view: View,
    Path(site): Path<String>,
    Query(stretch): Query<Stretch>,
) -> Answer {
    let (name, node) = stretch.node(&view, &site)?;
    let samples = node.between(Layer::Samples, &stretch.times(&node, view.now)?)?;
    download(&format!("{site}-{name}"), log(&name, &node.channels, &samples, None)?)
}

pub async fn around(view: View, Path(number): Path<i64>) -> Answer {
    let incident = view.incident(number)?;
    download(&format!("incident-{number}"), log_around(&view, &incident, None)?)
}

/// Only the lab's word makes a label. The model's own verdict would teach it its mistakes.
pub async fn run(view: View, Path(number): Path<i64>) -> Answer {
    let incident = view.incident(number)?;
    let label = incident.lab_result.as_deref().filter(|_| incident.facts.is_spill());
    let label = label.ok_or_else(|| {
        Refusal::Invalid("a training run is a spill with the lab's result".into())
    })?;
    download(&format!("{label}_{number}"), log_around(&view, &incident, Some(label))?)
}

fn log_around(view: &View, incident: &Incident, label: Option<&str>) -> Answer<Vec<u8>> {
    let (channels, samples) = readings::around(&view.db, incident)?;
    let Some(last) = samples.last() else {
        return Err(Refusal::Missing("no samples of this incident have arrived".into()).into());
    };
    // Where the clocks disagree, all is labelled, and `train` finds the start from the signal.
    let onset_ms =
        incident.facts.onset.map(Timestamp::as_millisecond).filter(|ms| *ms <= last.time_ms);
    let label = label.map(|label| (label, onset_ms.unwrap_or(i64::MIN)));
    log(incident.facts.node.as_deref().unwrap_or_default(), &channels, &samples, label)
}

/// `label` comes with the time from which rows have it.
fn log(
    node: &str,
    channels: &[String],
    samples: &[Reading],
    label: Option<(&str, i64)>,
) -> Answer<Vec<u8>> {
    let mut writer = Writer::new(Vec::new(), channels, label.is_some())?;
    for Reading { time_ms, sequence, origin, simulated, values } in samples {
        let time_unsure = origin.time_quality == TimeQuality::Unsure;
        writer.write(&Entry {
            time: timestamp(*time_ms),
            node,
            boot: origin.boot,
            sequence: *sequence,
            clock_ms: time_ms.abs_diff(samples[0].time_ms),
            flags: Flags { simulated: *simulated, maintenance: origin.maintenance, time_unsure },
            readings: values,
            label: label.filter(|(_, from_ms)| time_ms >= from_ms).map_or("", |(label, _)| label),
        })?;
    }
    Ok(writer.finish()?)
}
