//! The page of `replay`.

#[cfg(test)]
mod tests;
mod trace;

use maud::{Markup, html};
use spillwatch_detect::{Cause, Incident, Mark};
use spillwatch_drawing::plot::{self, Band, Plot};
use spillwatch_drawing::words::{NONE, count, duration, number, percent};

use super::page;
use trace::Entry;
pub use trace::Trace;

/// This many of the channels that moved are in a close-up, and in the table before it is unfolded.
const CHANNELS_SHOWN: usize = 3;
/// An incident that takes more than this share of the whole plot needs no close-up.
const LARGE: f64 = 0.2;

pub fn replay(traces: &[Trace], failures: &[String]) -> Markup {
    let total = |part: fn(&Trace) -> usize| traces.iter().map(part).sum();
    let subtitle = format!(
        "What the gateway would have said: {} in {}.",
        count(total(|trace| trace.spills), "spill"),
        count(total(|trace| trace.rows), "row")
    );
    let body = html! {
        @if !failures.is_empty() {
            section.warning {
                h2 { "Not replayed" }
                ul { @for failure in failures { li { (failure) } } }
            }
        }
        @if traces.len() > 1 {
            nav { ul { @for (place, trace) in traces.iter().enumerate() {
                li { a href={ "#log" (place) } { (trace.title) } ": " (count(trace.spills, "spill")) }
            } } }
        }
        @for (place, trace) in traces.iter().enumerate() { (section(trace, &format!("log{place}"))) }
    };
    page("Replay", &subtitle, traces.iter().any(|trace| trace.simulated), body)
}

fn section(trace: &Trace, id: &str) -> Markup {
    let scale = trace.whole.scale(trace.zero);
    let entries: Vec<&Entry> = trace.entries.values().collect();
    let channels = (0..trace.channels.len()).collect();
    let bands = entries.iter().map(|entry| band(&entry.incident, id)).collect();
    let whole = Plot {
        names: &trace.channels,
        columns: &trace.whole,
        scale,
        channels,
        bands,
        as_envelope: false,
    };
    let is_small = |entry: &Entry| {
        let Incident { onset, end, .. } = entry.incident;
        let end = end.map_or(scale.to_ms, |end| end.clock_ms);
        scale.place(end) - scale.place(onset.clock_ms) < 100.0 * LARGE
    };
    let close_ups: Vec<Markup> = (entries.iter().filter(|entry| is_small(entry)))
        .filter_map(|entry| close_up(trace, entry, id))
        .collect();
    html! {
        section id=(id) {
            h2 { (trace.title) @if trace.simulated { " " span.tag { "simulated" } } }
            p.quiet {
                (count(trace.rows, "row")) " over " (duration((scale.to_ms - scale.from_ms) as f64 / 1000.0))
                @if trace.has_times() { ", from " (trace.zero.tell(scale.from_ms)) " UTC" }
                ". " (count(trace.spills, "spill"))
                @if trace.others > 0 { " and " (count(trace.others, "other incident")) } "."
            }
            (plot::legend(true))
            (whole.draw(id))
            @if !close_ups.is_empty() {
                h3 { @if close_ups.len() < trace.spills { "The strongest spills, close up" } @else { "Close up" } }
                .columns { @for close_up in &close_ups { (close_up) } }
            }
            @if !entries.is_empty() {
                h3 { "Incidents" }
                @if entries.len() < trace.spills + trace.others {
                    p.warning { "Only the " (entries.len()) " strongest are drawn and listed. " code { "replay --all" } " prints every one." }
                }
                (table(&entries, id))
            }
            @if !trace.notices.is_empty() {
                h3 { "Notices" }
                ul {
                    @for notice in &trace.notices { li { "Row " (notice.at.row) ": " (notice) } }
                    @if trace.more_notices > 0 { li { "And " (trace.more_notices) " more." } }
                }
            }
        }
    }
}

fn close_up(trace: &Trace, entry: &Entry, id: &str) -> Option<Markup> {
    let incident = &entry.incident;
    let columns = &trace.close_ups.get(&incident.number)?.columns;
    let place = |name| trace.channels.iter().position(|channel| channel == name);
    let channels = incident.channels.iter().filter_map(place).take(CHANNELS_SHOWN).collect();
    let (scale, bands) = (columns.scale(entry.zero), vec![band(incident, id)]);
    let plot = Plot { names: &trace.channels, columns, scale, channels, bands, as_envelope: false };
    Some(html! {
        figure {
            figcaption { b { (incident.number) ". " (what(incident)) } " " span.quiet { (entry.zero.tell(incident.onset.clock_ms)) } }
            (plot.draw(&format!("{id}-{}", incident.number)))
        }
    })
}

fn band<'a>(incident: &'a Incident, id: &str) -> Band<'a> {
    Band {
        is_spill: incident.cause == Cause::Spill,
        channels: &incident.channels,
        onset_ms: incident.onset.clock_ms,
        alarm_ms: Some(incident.alarm.clock_ms),
        named_ms: incident.named.map(|mark| mark.clock_ms),
        end_ms: incident.end.map(|mark| mark.clock_ms),
        number: incident.number,
        title: what(incident),
        href: format!("#{id}-{}", incident.number),
    }
}

fn table(entries: &[&Entry], id: &str) -> Markup {
    const COLUMNS: [&str; 9] = [
        "onset",
        "alarm",
        "named",
        "duration",
        "peak strength",
        "confidence",
        "runner-up",
        "channels",
        "model",
    ];
    let rows: Vec<_> = entries.iter().map(|entry| cells(entry)).collect();
    let is_used = |column: &usize| rows.iter().any(|row| row[*column].is_some());
    let used: Vec<usize> = (0..COLUMNS.len()).filter(is_used).collect();
    html! {
        table.incidents {
            thead { tr { th { "incident" } @for &column in &used { th { (COLUMNS[column]) } } } }
            @for (entry, row) in entries.iter().zip(&rows) {
                tr id={ (id) "-" (entry.incident.number) } {
                    th scope="row" class=(plot::kind(entry.incident.cause == Cause::Spill)) { (entry.incident.number) ". " (what(&entry.incident)) }
                    @for (column, cell) in used.iter().map(|&column| (COLUMNS[column], &row[column])) {
                        td data-column=(column) .none[cell.is_none()] { @if let Some(cell) = cell { (cell) } @else { (NONE) } }
                    }
                }
            }
        }
        p.quiet { "Alarm and name are timed from the onset. A spill of strength 1 just raises the alarm; for a limit, strength is how far the reading went past it." }
    }
}

fn cells(Entry { incident, zero }: &Entry) -> [Option<Markup>; 9] {
    let at =
        |time: String, mark: Mark| html! { span.time { (time) } " " small { "row " (mark.row) } };
    let after = |mark: Mark| at(duration(mark.ms_since(incident.onset) as f64 / 1000.0), mark);
    let verdict = incident.verdict.as_ref();
    let has_strength = !matches!(incident.cause, Cause::ProbeFault(_));
    [
        Some(at(zero.tell(incident.onset.clock_ms), incident.onset)),
        Some(after(incident.alarm)),
        incident.named.map(after),
        Some(incident.end.map_or(html! { "still open" }, after)),
        has_strength.then(|| html! { (number(incident.peak_strength.into(), 2)) }),
        verdict.map(|verdict| html! { (percent(verdict.confidence.into())) }),
        verdict.and_then(|verdict| verdict.runner_up.as_ref()).map(|name| html! { (name) }),
        (!incident.channels.is_empty()).then(|| channels(&incident.channels)),
        incident.model.as_ref().map(|model| html! { code { (model) } }),
    ]
}

fn channels(names: &[String]) -> Markup {
    let (first, rest) = names.split_at(names.len().min(CHANNELS_SHOWN));
    html! {
        (first.join(", "))
        @if !rest.is_empty() { details { summary { (rest.len()) " more" } (rest.join(", ")) } }
    }
}

fn what(incident: &Incident) -> String {
    let mut what = match incident.cause {
        Cause::Spill => incident.substance().unwrap_or("unknown spill").to_owned(),
        other => other.to_string(),
    };
    what.extend(incident.harmless.then_some(", harmless"));
    what.extend(incident.after_acid.then_some(", after acid"));
    what
}
