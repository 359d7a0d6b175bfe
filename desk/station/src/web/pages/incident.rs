//! One incident: the verdict, the signals against their baseline, how it arrived, and what people have added.

use axum::Form;
use axum::extract::{Path, Query};
use axum::response::Redirect;
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;
use spillwatch_drawing::plot::legend;
use spillwatch_drawing::words::{duration, number as figure, percent};
use spillwatch_messages::{Phase, TimeQuality};

use super::Page;
use super::incidents::{colour, list, standing};
use super::plots::{Plots, moves, stretch_of};
use crate::incident::{Incident, Link};
use crate::ledger::Change;
use crate::merge::Arrival;
use crate::notice::began_ago;
use crate::readings::{self, Reading, samples_as_points};
use crate::store::find::{self, Filter};
use crate::web::answer::{Answer, View};
use crate::web::query::{Stretch, link};

const MEMBERS_SHOWN: usize = 20;
/// As many as `train` takes the baseline from.
const BASELINE_ROWS: usize = 25;
const HOUR_MS: i64 = 3_600_000;

#[derive(Deserialize)]
pub struct Back {
    back: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entries {
    acknowledge: bool,
    note: Option<String>,
    lab_result: Option<String>,
    lab_result_was: Option<String>,
}

pub async fn amend(
    view: View,
    Path(number): Path<i64>,
    Query(Back { back }): Query<Back>,
    Form(entries): Form<Entries>,
) -> Answer<Redirect> {
    let Entries { acknowledge, note, lab_result, lab_result_was } = entries;
    // A field that was left alone must not undo what someone else has entered since.
    let change = Change {
        acknowledge,
        note,
        lab_result: lab_result.filter(|it| Some(it) != lab_result_was.as_ref()),
    };
    view.shared.write(|ledger| ledger.amend(number, change, view.person.clone()))?;
    let is_here = |path: &String| {
        path.starts_with('/')
            && !path.starts_with("//")
            && path.chars().all(|c| c.is_ascii_graphic() && c != '\\')
    };
    Ok(Redirect::to(&back.filter(is_here).unwrap_or(format!("/incidents/{number}#notes"))))
}

pub async fn incident(view: View, Path(number): Path<i64>, Query(stretch): Query<Stretch>) -> Page {
    let (incident, path) = (view.incident(number)?, format!("/incidents/{number}"));
    let (facts, site) = (&incident.facts, find::site_of(&view.db, &incident)?);
    let (arrivals, notes) = (find::arrivals(&view.db, number)?, find::notes(&view.db, number)?);
    let group = Filter { group: Some(number), ..Filter::default() };
    let (size, members) = (group.count(&view.db)?, group.list(&view.db, 0, MEMBERS_SHOWN)?);
    let body = html! {
        #verdict data-live {
            .heading.banner.(colour(&incident)) {
                div {
                    h1 { (facts.what()) }
                    p {
                        @if let Some(site) = &site {
                            a href={ "/sites/" (site.name) } { (site.name) }
                            @if let Some(node) = &facts.node { ", node " (node) }
                            @if let Some(place) = site.place() { " · " (place) }
                            " · "
                        }
                        (began_ago(&incident, view.now)) " · " b { @if facts.is_open() { "going on" } @else { "over" } }
                    }
                    @if let Some(detail) = &facts.detail { p { (detail) } }
                }
                (standing(&incident, &path))
            }
            @if facts.after_acid { p.warning { "An acid was lately on the electrodes, so the name is less sure." } }
            dl.figures { @for (name, figure) in figures(&view, &incident) { div { dt { (name) } dd { (figure) } } } }
            @if size > 0 {
                section {
                    h2 { "It stands for these" }
                    (list(&view, &members, &path)?)
                    @if size > members.len() { p { a href={ "/incidents?group=" (number) } { "All " (size) } } }
                }
            }
        }
        @if facts.node.is_some() { section #readings data-live { (signals(&view, &incident, &stretch, &path)?) } }
        .columns {
            @if !arrivals.is_empty() { section #arrivals data-live { (how_it_arrived(&view, &arrivals)) } }
            section #notes {
                h2 { "Notes" }
                ul.notes #written data-live { @for note in &notes {
                    li { small { (view.time(note.time)) @if let Some(name) = &note.by { " · " (name) } } p { (note.text) } }
                } }
                form.stack method="post" action=(path) {
                    textarea name="note" rows="2" maxlength="4000" aria-label="Note" placeholder="What was seen or done" {}
                    @if facts.is_spill() {
                        input type="hidden" name="lab_result_was" value=(incident.lab_result.as_deref().unwrap_or_default());
                        input name="lab_result" value=[&incident.lab_result] list="substances" maxlength="100" aria-label="The lab's result" placeholder="The substance that the lab found";
                        datalist #substances { @for name in find::substances(&view.db)? { option value=(name) {} } }
                    }
                    button.plain { "Save" }
                }
            }
        }
    };
    view.page(&incident.title(), body)
}

fn figures(view: &View, incident: &Incident) -> impl Iterator<Item = (&'static str, Markup)> {
    let facts = &incident.facts;
    let after = |time: Option<Timestamp>| {
        Some(duration(time?.duration_since(facts.onset?).as_secs_f64().max(0.0)))
    };
    let has_verdict = facts.is_spill() && facts.phase != Phase::Raised;
    let verdict = facts.substance.as_ref().filter(|_| has_verdict).map(|name| html! {
        (name) @if let Some(confidence) = facts.confidence { " " small { (percent(confidence.into())) " sure" } }
    });
    let began = html! {
        (view.time(incident.began))
        @if !incident.began_is_sure { " " small { "or earlier" } }
    };
    [
        ("Verdict", verdict),
        ("Runner-up", facts.runner_up.as_ref().map(|name| html! { (name) })),
        ("The lab found", incident.lab_result.as_ref().map(|name| html! { (name) })),
        ("Began", Some(began)),
        ("Alarm after", after(facts.alarm).filter(|_| facts.node.is_some()).map(|it| html! { (it) })),
        ("Named after", after(facts.named).map(|it| html! { (it) })),
        ("Lasted", after(facts.end).map(|it| html! { (it) })),
        ("Peak strength", facts.peak_strength.filter(|it| *it > 0.0).map(|it| html! { (figure(it.into(), 2)) })),
        ("Acknowledged", incident.acknowledged.map(|time| view.time(time))),
        ("Gateway's id", facts.gateway_id.map(|id| html! { (id) @if let Some(model) = &facts.model { " " small { "model " (model) } } })),
    ]
    .into_iter()
    .filter_map(|(name, figure)| Some((name, figure?)))
}

fn signals(view: &View, incident: &Incident, stretch: &Stretch, path: &str) -> Answer<Markup> {
    let (facts, (names, samples)) = (&incident.facts, readings::around(&view.db, incident)?);
    let Some((first, last)) = samples.first().zip(samples.last()) else {
        return Ok(
            html! { h2 { "Signals" } p.empty { "No samples have arrived. They follow an alert by MQTT, and never by LoRaWAN." } },
        );
    };
    let whole = first.time_ms..last.time_ms + 1;
    let onset_ms = facts.onset.map_or(i64::MIN, Timestamp::as_millisecond);
    let before = samples.partition_point(|sample| sample.time_ms < onset_ms);
    let baseline = (1..samples.len())
        .contains(&before)
        .then(|| median(&samples[before.saturating_sub(BASELINE_ROWS)..before]));
    let mut channels = Vec::from_iter(0..names.len());
    channels.sort_by_key(|&it| {
        facts.channels.iter().position(|moved| *moved == names[it]).unwrap_or(usize::MAX)
    });

    let (times, has_baseline) = (stretch.within(whole.clone())?, baseline.is_some());
    let (points, incidents) = (samples_as_points(samples), std::slice::from_ref(incident));
    let plots = Plots {
        times: times.clone(),
        names: &names,
        channels,
        points: &points,
        baseline,
        incidents,
    };
    let wider =
        stretch_of(facts.node.as_deref(), whole.start - 3 * HOUR_MS..whole.end + 3 * HOUR_MS);
    Ok(html! {
        h2 { "Signals" }
        p.links {
            (moves(path, None, &times))
            @if stretch.is_given() { a href={ (path) "#readings" } { "All of it" } }
            @if let Some(site) = &incident.site { a href={ (link(&format!("/sites/{site}"), &wider)) "#readings" } { "The hours around it" } }
        }
        (plots.draw(view))
        (legend(has_baseline))
        p.quiet {
            "The channels that moved come first."
            @if has_baseline { " The baseline is the median of the " (before.min(BASELINE_ROWS)) " samples before the onset." }
            @if facts.time_quality == TimeQuality::Unsure { " These times are the gateway's, whose clock is unsure." }
        }
        p.links {
            a href={ (path) "/samples.csv" } { "Samples as CSV" }
            @if facts.is_spill() {
                @if incident.lab_result.is_some() { a href={ (path) "/run.csv" } { "Download as a training run" } }
                @else { span.quiet { "With the lab's result, it can be downloaded as a training run." } }
            }
        }
    })
}

/// Of each channel.
fn median(samples: &[Reading]) -> Vec<f32> {
    let of_channel = |channel: usize| {
        let mut values =
            Vec::from_iter(samples.iter().map(|it| it.values[channel]).filter(|it| !it.is_nan()));
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(f32::NAN)
    };
    (0..samples[0].values.len()).map(of_channel).collect()
}

fn how_it_arrived(view: &View, arrivals: &[Arrival]) -> Markup {
    html! {
        h2 { "How it arrived" }
        table {
            thead { tr { th { "Heard" } th { "By" } th { "Saying" } } }
            tbody { @for Arrival { link, in_passing, heard, facts, .. } in arrivals { tr {
                td { (view.time(*heard)) }
                td.word { (link.name()) @if *in_passing { small { @if *link == Link::Mqtt { "in health" } @else { "in a heartbeat" } } } }
                td { @if !facts.is_open() { "Over: " } (facts.what()) }
            } } }
        }
    }
}
