//! Channels over one stretch of time, with their baselines and incidents, as SVG.

use std::fmt::Write;

use maud::{Markup, html};
use spillwatch_detect::{Cause, Incident, Mark};

use super::columns::{Cell, Column, Columns, widen};
use super::trace::{Entry, Trace};
use super::what;
use crate::report::scale::{Scale, axis, left};
use crate::report::words::number;

/// The drawing's own units. The page stretches it to fit.
const WIDTH: f64 = 4000.0;
const HEIGHT: f64 = 200.0;
const PADDING: f64 = 12.0;
/// With more incidents than this, lines for their moments would hide the readings.
const MOST_MARKED: usize = 12;
/// Numbers closer together than this share of the width, in percent, would overlap on a phone.
const NUMBER_ROOM: f64 = 8.0;

pub struct Plot<'a> {
    pub trace: &'a Trace,
    pub columns: &'a Columns,
    pub scale: Scale,
    pub channels: Vec<usize>,
    pub entries: &'a [&'a Entry],
}

pub fn legend() -> Markup {
    html! {
        p.legend {
            @for line in ["reading", "baseline"] { span class={ "key line " (line) } { (line) } }
            span.key.band.spill { "spill, from onset to end" }
            @for moment in ["alarm", "name"] { span class={ "key moment " (moment) } { (moment) } }
            span.key.band.other { "fault or limit" }
            span.key.line.gap { "missing readings" }
        }
    }
}

pub fn kind(incident: &Incident) -> &'static str {
    if incident.cause == Cause::Spill { "spill" } else { "other" }
}

impl Plot<'_> {
    /// `section` and `name` together are unique in the page.
    pub fn draw(&self, section: &str, name: &str) -> Markup {
        let backdrop = format!("{section}-backdrop-{name}");
        let stretches = self.columns.stretches();
        html! {
            .plot {
                svg.hidden { defs { g id=(backdrop) { (self.backdrop()) } } }
                @if self.entries.len() > 1 { (self.numbers(section)) }
                @if self.channels.len() > 4 { (axis(&self.scale.ticks())) }
                @for &channel in &self.channels { (self.channel(channel, &stretches, &backdrop)) }
                (axis(&self.scale.ticks()))
            }
        }
    }

    /// What lies behind every channel.
    fn backdrop(&self) -> Markup {
        let upright = |x: f64| format!("M{x:.0} 0V{HEIGHT}");
        let grid: String =
            self.scale.ticks().iter().map(|t| upright(t.0 * WIDTH / 100.0)).collect();
        let moment = |mark: Mark| upright(self.x(mark.clock_ms));
        html! {
            path.grid d=(grid) {}
            @for Entry { incident, .. } in self.entries {
                @if incident.cause == Cause::Spill { (self.band(incident)) }
            }
            @for Entry { incident, .. } in self.entries.iter().filter(|_| self.entries.len() <= MOST_MARKED) {
                @if incident.cause == Cause::Spill { path.alarm d=(moment(incident.alarm)) {} }
                @if let Some(named) = incident.named { path.name d=(moment(named)) {} }
            }
        }
    }

    fn band(&self, incident: &Incident) -> Markup {
        let from = self.x(incident.onset.clock_ms);
        let to = incident.end.map_or(WIDTH, |end| self.x(end.clock_ms));
        html! { path class={ "band " (kind(incident)) } d=(format!("M{from:.0} 0H{to:.0}V{HEIGHT}H{from:.0}z")) {} }
    }

    /// Links to the table.
    fn numbers(&self, section: &str) -> Markup {
        let mut free_from = 0.0;
        let placed = self.entries.iter().filter_map(|Entry { incident, .. }| {
            let place = self.scale.place(incident.onset.clock_ms);
            (place >= free_from).then(|| {
                free_from = place + NUMBER_ROOM;
                (place, incident)
            })
        });
        html! {
            .numbers {
                @for (place, incident) in placed {
                    a class=(kind(incident)) href={ "#" (section) "-" (incident.number) } style=(left(place)) title=(what(incident)) {
                        (incident.number)
                    }
                }
            }
        }
    }

    fn channel(&self, channel: usize, stretches: &[&[Column]], backdrop: &str) -> Markup {
        let name = &self.trace.channels[channel];
        let cells = stretches.iter().copied().flatten().map(|column| column.cells[channel]);
        let range = cells.fold([f32::NAN; 2], |all, c| widen(widen(all, c.readings), c.baseline));
        let [low, high] = range.map(f64::from);
        let y = |value: f32| {
            let share = if high > low { (high - f64::from(value)) / (high - low) } else { 0.5 };
            PADDING + share * (HEIGHT - 2.0 * PADDING)
        };
        let line = |part: fn(Cell) -> [f32; 2]| {
            let point = |c: &Column| (self.x(c.clock_ms), part(c.cells[channel]).map(y));
            let has = |column: &Column| !part(column.cells[channel])[0].is_nan();
            let unbroken = stretches.iter().flat_map(|stretch| stretch.split(|c| !has(c)));
            unbroken.map(|columns| path(columns.iter().map(point))).collect::<String>()
        };
        let gaps: String = (self.columns.gaps(channel).into_iter())
            .map(|gap| format!("M{:.0} {HEIGHT}H{:.0}", self.x(gap.start), self.x(gap.end)))
            .collect();
        // Enough digits to tell the two ends apart.
        let digits = ((high.abs().max(low.abs()) / (high - low)).log10() as usize).min(4) + 3;
        let own = |incident: &&Incident| {
            incident.cause != Cause::Spill && incident.channels.contains(name)
        };
        html! {
            .channel {
                p { (name) @if low.is_nan() { span.quiet { " has no readings" } } }
                .range { @if !low.is_nan() { span { (number(high, digits)) } span { (number(low, digits)) } } }
                svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" role="img" aria-label=(name) {
                    use href={ "#" (backdrop) } {}
                    @for incident in self.entries.iter().map(|entry| &entry.incident).filter(own) { (self.band(incident)) }
                    path.baseline d=(line(|cell| cell.baseline)) {}
                    path.reading d=(line(|cell| cell.readings)) {}
                    path.gap d=(gaps) {}
                }
            }
        }
    }

    fn x(&self, clock_ms: u64) -> f64 {
        self.scale.place(clock_ms) * WIDTH / 100.0
    }
}

/// One line through both extremes of each column, the nearer one first. A lone point is a dot.
fn path(points: impl Iterator<Item = (f64, [f64; 2])>) -> String {
    let (mut path, mut last) = (String::new(), None::<f64>);
    for (x, extremes) in points {
        let [mut from, mut to] = extremes.map(f64::round);
        if last.is_some_and(|last| (last - to).abs() < (last - from).abs()) {
            (from, to) = (to, from);
        }
        let _ = write!(path, "{}{x:.0} {from}", if last.is_some() { 'L' } else { 'M' });
        if from != to || last.is_none() {
            let _ = write!(path, "V{to}");
        }
        last = Some(to);
    }
    path
}
