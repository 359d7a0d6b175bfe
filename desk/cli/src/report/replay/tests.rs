use spillwatch_detect::{Finding, Phase};
use spillwatch_recordings::Row;

use super::*;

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
