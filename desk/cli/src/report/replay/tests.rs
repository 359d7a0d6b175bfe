use jiff::Timestamp;
use spillwatch_detect::{Finding, Phase};
use spillwatch_recordings::Row;

use super::columns::Columns;
use super::*;
use crate::report::scale::{Scale, Zero};

/// One channel at these seconds.
fn columns(seconds: impl Iterator<Item = u64>, reading: impl Fn(u64) -> f32) -> Columns {
    let mut columns = Columns::new(1000);
    seconds.for_each(|second| columns.push(1000 * second, &[reading(second)], &[f32::NAN]));
    columns
}

fn row(number: u64, readings: &[f32]) -> Row<'_> {
    let (time, label, node, clock_ms) = (None, None, None, 1000 * number);
    let (line, simulated, maintenance) = (number, false, false);
    Row { number, line, time, clock_ms, readings, label, node, simulated, maintenance }
}

fn spill(number: u64, at: u64, peak_strength: f32) -> Incident {
    let mark = |row: u64| Mark { row, clock_ms: 1000 * row };
    Incident {
        number,
        cause: Cause::Spill,
        onset: mark(at),
        alarm: mark(at),
        named: None,
        end: Some(mark(at + 10)),
        verdict: None,
        harmless: false,
        after_acid: false,
        peak_strength,
        channels: vec!["pH".into()],
        model: None,
    }
}

#[test]
fn a_spike_and_a_gap_of_one_sample_survive_among_many() {
    let reading = |second| match second {
        70_001 => 9.0,
        70_002 => -4.0,
        150_000 => f32::NAN,
        _ => 1.0,
    };
    let columns = columns(0..200_000, reading);
    let [stretch] = columns.stretches()[..] else { panic!("the rows have no pause") };
    assert!((500..=1000).contains(&stretch.len()));
    let extremes = stretch.iter().map(|column| column.cells[0].readings);
    assert_eq!(Vec::from_iter(extremes.filter(|&ends| ends != [1.0; 2])), [[-4.0, 9.0]]);
    let [gap] = &columns.gaps(0)[..] else { panic!("one reading is missing") };
    assert!(gap.contains(&150_000_000) && gap.end - gap.start < 400_000, "{gap:?}");
}

#[test]
fn a_pause_in_the_log_is_a_gap_and_the_usual_wait_for_a_sample_is_not() {
    let sparse = columns((0..600).step_by(60).chain((3000..3600).step_by(60)), |_| 1.0);
    assert_eq!(Vec::from_iter(sparse.stretches().iter().map(|each| each.len())), [10, 10]);
    assert_eq!(sparse.gaps(0), Vec::from_iter(Some(540_000..3_000_000)));
    assert_eq!(columns((0..50_000).chain(50_400..99_000), |_| 1.0).stretches().len(), 2);
    assert!((1..3000).step_by(97).all(|rows| columns(0..rows, |_| 1.0).gaps(0).is_empty()));
}

#[test]
fn a_line_is_not_drawn_across_missing_readings() {
    let mut trace = Trace::new("a.csv", &row(0, &[]), &["pH".into()], false);
    for (number, reading) in (0..).zip([7.0, 8.0, f32::NAN, 8.0, 7.0]) {
        trace.observe(&row(number, &[reading]), &[f32::NAN], &[]);
    }
    let page = replay(&[trace], &[]).into_string();
    assert!(page.contains(r#"class="reading" d="M0 188V188L1000 12M3000 12V12L4000 188""#));
    assert!(!page.contains("NaN"));
}

#[test]
fn a_page_of_countless_spills_stays_small_and_keeps_the_strongest() {
    let mut trace = Trace::new("a.csv", &row(0, &[]), &["pH".into()], false);
    for number in 0..60_000 {
        let at = number / 20 * 20;
        let spill = spill(at / 20, at, if at == 41_000 { 50.0 } else { 2.0 });
        let phase = [(0, Phase::Raised), (10, Phase::Closed)].into_iter();
        let phase = phase.filter(|&(after, _)| number == at + after);
        let findings = Vec::from_iter(phase.map(|(_, p)| Finding::Incident(p, spill.clone())));
        trace.observe(&row(number, &[(number % 20) as f32]), &[0.0], &findings);
    }
    assert_eq!((trace.entries.len(), trace.close_ups.len()), (300, 8));
    assert!(trace.entries.contains_key(&2050));
    let close_up = trace.close_ups[&2050].columns.scale(trace.zero);
    assert_eq!([close_up.from_ms, close_up.to_ms], [40_960_000, 41_050_000]);
    let page = replay(&[trace], &[]).into_string();
    assert!(page.contains("3,000 spills") && page.contains("Only the 300 strongest"));
    assert!(page.len() < 300_000, "{}", page.len());
}

#[test]
fn ticks_fall_on_round_wall_times() {
    let start: Timestamp = "2025-03-01T21:00:00Z".parse().unwrap();
    let scale = Scale { from_ms: 500, to_ms: 500 + 8 * 3_600_000, zero: Zero::Wall(start, 500) };
    let expected = [(12.5, "22:00"), (37.5, "2 Mar"), (62.5, "02:00"), (87.5, "04:00")];
    assert_eq!(scale.ticks(), expected.map(|(place, label)| (place, label.to_owned())));
}
