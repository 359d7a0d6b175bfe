//! Channels over one stretch of time, with their baselines and incidents, as SVG.

use std::fmt::Write;

use maud::{Markup, html};

use crate::columns::{Cell, Column, Columns, widen};
use crate::scale::{Scale, axis, left};
use crate::words::number;

/// The drawing's own units. The page stretches it to fit.
const WIDTH: f64 = 4000.0;
const HEIGHT: f64 = 200.0;
const PADDING: f64 = 12.0;
/// With more incidents than this, lines for their moments would hide the readings.
const MOST_MARKED: usize = 12;
/// Numbers closer together than this share of the width, in percent, would overlap on a phone.
const NUMBER_ROOM: f64 = 8.0;

pub struct Plot<'a> {
    /// Of every channel of `columns`.
    pub names: &'a [String],
    pub columns: &'a Columns,
    pub scale: Scale,
    /// Those to draw.
    pub channels: Vec<usize>,
    pub bands: Vec<Band<'a>>,
    /// Each column's extremes are joined to the next one's, for readings that are themselves ranges.
    pub as_envelope: bool,
}

/// An incident, on the plot's clock.
pub struct Band<'a> {
    /// A spill lies behind every channel, and anything else behind its own `channels`.
    pub is_spill: bool,
    pub channels: &'a [String],
    pub onset_ms: u64,
    pub alarm_ms: Option<u64>,
    pub named_ms: Option<u64>,
    pub end_ms: Option<u64>,
    pub number: u64,
    pub title: String,
    pub href: String,
}

pub fn legend(with_baseline: bool) -> Markup {
    html! {
        p.legend {
            span.key.line.reading { "reading" }
            @if with_baseline { span.key.line.baseline { "baseline" } }
            span.key.band.spill { "spill, from onset to end" }
            @for moment in ["alarm", "name"] { span class={ "key moment " (moment) } { (moment) } }
            span.key.band.other { "fault or limit" }
            span.key.line.gap { "missing readings" }
        }
    }
}

/// The class that gives an incident its colour.
pub fn kind(is_spill: bool) -> &'static str {
    if is_spill { "spill" } else { "other" }
}

impl Plot<'_> {
    /// `name` is unique in the page.
    pub fn draw(&self, name: &str) -> Markup {
        let backdrop = format!("backdrop-{name}");
        let stretches = self.columns.stretches();
        html! {
            .plot {
                svg.hidden { defs { g id=(backdrop) { (self.backdrop()) } } }
                @if self.bands.len() > 1 { (self.numbers()) }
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
        let moment = |clock_ms: u64| upright(self.x(clock_ms));
        html! {
            path.grid d=(grid) {}
            @for band in self.bands.iter().filter(|band| band.is_spill) { (self.band(band)) }
            @for band in self.bands.iter().filter(|_| self.bands.len() <= MOST_MARKED) {
                @if let Some(ms) = band.alarm_ms.filter(|_| band.is_spill) { path.alarm d=(moment(ms)) {} }
                @if let Some(ms) = band.named_ms { path.name d=(moment(ms)) {} }
            }
        }
    }

    fn band(&self, band: &Band) -> Markup {
        let (from, to) = (self.x(band.onset_ms), band.end_ms.map_or(WIDTH, |ms| self.x(ms)));
        html! { path class={ "band " (kind(band.is_spill)) } d=(format!("M{from:.0} 0H{to:.0}V{HEIGHT}H{from:.0}z")) {} }
    }

    fn numbers(&self) -> Markup {
        let mut free_from = 0.0;
        let placed = self.bands.iter().filter_map(|band| {
            let place = self.scale.place(band.onset_ms);
            (place >= free_from).then(|| {
                free_from = place + NUMBER_ROOM;
                (place, band)
            })
        });
        html! {
            .numbers {
                @for (place, band) in placed {
                    a class=(kind(band.is_spill)) href=(band.href) style=(left(place)) title=(band.title) { (band.number) }
                }
            }
        }
    }

    fn channel(&self, channel: usize, stretches: &[&[Column]], backdrop: &str) -> Markup {
        let name = &self.names[channel];
        let cells = stretches.iter().copied().flatten().map(|column| column.cells[channel]);
        let range = cells.fold([f32::NAN; 2], |all, c| widen(widen(all, c.readings), c.baseline));
        let [low, high] = range.map(f64::from);
        let y = |value: f32| {
            let share = if high > low { (high - f64::from(value)) / (high - low) } else { 0.5 };
            PADDING + share * (HEIGHT - 2.0 * PADDING)
        };
        let line = |part: fn(Cell) -> [f32; 2], as_envelope: bool| {
            let point = |c: &Column| (self.x(c.clock_ms), part(c.cells[channel]).map(y));
            let has = |column: &Column| !part(column.cells[channel])[0].is_nan();
            let unbroken = stretches.iter().flat_map(|stretch| stretch.split(|c| !has(c)));
            let draw = if as_envelope { envelope } else { path };
            unbroken
                .map(|columns| draw(&Vec::from_iter(columns.iter().map(point))))
                .collect::<String>()
        };
        // A reading with a gap on either side would be too small to see.
        let lone = stretches
            .iter()
            .filter_map(|stretch| if let [column] = stretch { Some(column) } else { None });
        let lone = lone.filter(|column| !column.cells[channel].readings[0].is_nan());
        let lone: String = lone
            .map(|it| path(&[(self.x(it.clock_ms), it.cells[channel].readings.map(y))]))
            .collect();
        let gaps: String = (self.columns.gaps(channel).into_iter())
            .map(|gap| format!("M{:.0} {HEIGHT}H{:.0}", self.x(gap.start), self.x(gap.end)))
            .collect();
        // Enough digits to tell the two ends apart.
        let closeness = if high > low { high.abs().max(low.abs()) / (high - low) } else { 1.0 };
        let digits = (closeness.log10() as usize).min(4) + 3;
        let own = |band: &&Band| !band.is_spill && band.channels.contains(name);
        html! {
            .channel {
                p { (name) @if low.is_nan() { span.quiet { " has no readings" } } }
                .range { @if !low.is_nan() { span { (number(high, digits)) } span { (number(low, digits)) } } }
                svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" role="img" aria-label=(name) {
                    use href={ "#" (backdrop) } {}
                    @for band in self.bands.iter().filter(own) { (self.band(band)) }
                    path.baseline d=(line(|cell| cell.baseline, false)) {}
                    path.reading.envelope[self.as_envelope] d=(line(|cell| cell.readings, self.as_envelope)) {}
                    @if !lone.is_empty() { path.lone d=(lone) {} }
                    path.gap d=(gaps) {}
                }
            }
        }
    }

    fn x(&self, clock_ms: u64) -> f64 {
        self.scale.place(clock_ms) * WIDTH / 100.0
    }
}

/// Along the least of each column, and back along the greatest.
fn envelope(points: &[(f64, [f64; 2])]) -> String {
    let out = points.iter().map(|(x, [least, _])| (x, least));
    let back = points.iter().rev().map(|(x, [_, greatest])| (x, greatest));
    let mut path = String::from("M");
    for (x, y) in out.chain(back) {
        let _ = write!(path, "{} {} ", x.round() as i32, y.round() as i32);
    }
    path + "z"
}

/// One line through both extremes of each column, the nearer one first. A lone point is a dot.
fn path(points: &[(f64, [f64; 2])]) -> String {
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
