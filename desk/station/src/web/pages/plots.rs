//! Plots of a stretch of time, and the links that move and zoom it.

use std::ops::Range;

use maud::{Markup, html};
use spillwatch_drawing::columns::{Cell, Columns};
use spillwatch_drawing::plot::{Band, Plot};
use spillwatch_drawing::scale::{Scale, Zero};
use spillwatch_messages::timestamp;

use crate::incident::Incident;
use crate::readings::Point;
use crate::web::answer::View;
use crate::web::query::{Stretch, link};

const COLUMNS: u64 = 800;
const SHORTEST_MS: i64 = 10_000;

pub struct Plots<'a> {
    pub times: Range<i64>,
    pub names: &'a [String],
    /// Those to draw, in order.
    pub channels: Vec<usize>,
    pub points: &'a [Point],
    /// For each channel, if there is one.
    pub baseline: Option<Vec<f32>>,
    pub incidents: &'a [Incident],
}

impl Plots<'_> {
    pub fn draw(self, view: &View) -> Markup {
        let Self { times, names, mut channels, points, baseline, incidents } = self;
        let clock = |ms: i64| (ms - times.start).max(0).cast_unsigned();
        let baseline = baseline.unwrap_or_else(|| vec![f32::NAN; names.len()]);
        let mut columns = Columns::new(COLUMNS);
        for point in points.iter().filter(|point| times.contains(&point.time_ms)) {
            let extremes = point.least.iter().zip(&point.greatest).zip(&baseline);
            let cells =
                extremes.map(|((least, greatest), level)| Cell::of([*least, *greatest], *level));
            columns.push_cells(clock(point.time_ms), Some(clock(point.until_ms)), cells);
        }
        channels.retain(|&channel| points.iter().any(|point| !point.least[channel].is_nan()));

        let mut bands = Vec::new();
        for incident in incidents {
            let (facts, ms) = (&incident.facts, |time: jiff::Timestamp| time.as_millisecond());
            let Some(onset_ms) = facts.onset.map(ms) else { continue };
            // LoRaWAN says that it has ended, and not when.
            let end_ms = facts.end.map(ms).or((!facts.is_open()).then_some(onset_ms));
            let if_shown = |time| Some(ms(time)).filter(|ms| times.contains(ms)).map(clock);
            bands.extend((onset_ms < times.end && end_ms.is_none_or(|it| it >= times.start)).then(
                || Band {
                    is_spill: facts.is_spill(),
                    channels: &facts.channels,
                    onset_ms: clock(onset_ms),
                    alarm_ms: facts.alarm.and_then(if_shown),
                    named_ms: facts.named.and_then(if_shown),
                    end_ms: end_ms.map(clock),
                    number: incident.number.cast_unsigned(),
                    title: facts.what(),
                    href: format!("/incidents/{}", incident.number),
                },
            ));
        }
        bands.sort_by_key(|band| band.onset_ms);

        let as_envelope =
            points.iter().any(|it| it.least.iter().zip(&it.greatest).any(|(a, b)| a < b));
        // The axis counts in UTC, so it is given a local time to start from.
        let offset = view.shared.zone.to_offset(timestamp(times.end));
        let zero = Zero::Wall(timestamp(times.start + i64::from(offset.seconds()) * 1000), 0);
        let scale = Scale { from_ms: 0, to_ms: clock(times.end), zero };
        html! {
            p.quiet { (view.time(timestamp(times.start))) " to " (view.time(timestamp(times.end))) }
            @if channels.is_empty() {
                p.empty { "There are no readings from this time." }
            } @else {
                .zoom data-from=(times.start) data-to=(times.end) {
                    (Plot { names, columns: &columns, scale, channels, bands, as_envelope }.draw("readings"))
                }
            }
        }
    }
}

pub fn stretch_of(node: Option<&str>, times: Range<i64>) -> Stretch {
    let time = |ms| Some(timestamp(ms).to_string());
    Stretch {
        node: node.map(String::from),
        from: time(times.start),
        to: time(times.end),
        last: None,
    }
}

pub fn moves(path: &str, node: Option<&str>, times: &Range<i64>) -> Markup {
    let Range { start, end } = *times;
    let half = (end - start) / 2;
    let moves = [
        ("Earlier", start - half..end - half),
        ("Later", start + half..end + half),
        ("Zoom in", start + half / 2..end - half / 2),
        ("Zoom out", start - half..end + half),
    ];
    html! {
        @for (name, times) in moves.into_iter().filter(|(_, it)| it.end - it.start >= SHORTEST_MS) {
            a href={ (link(path, &stretch_of(node, times))) "#readings" } { (name) }
        }
    }
}
