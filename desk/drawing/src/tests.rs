use jiff::Timestamp;

use crate::columns::{Cell, Columns};
use crate::scale::{Scale, Zero};

/// One channel at these seconds.
fn columns(seconds: impl Iterator<Item = u64>, reading: impl Fn(u64) -> f32) -> Columns {
    let mut columns = Columns::new(1000);
    seconds.for_each(|second| columns.push(1000 * second, &[reading(second)], &[f32::NAN]));
    columns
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
fn where_the_pace_is_known_only_a_late_sample_makes_a_gap() {
    let mut columns = Columns::new(1000);
    let (dense, sparse) = ((0..900).map(|it| (it, 2)), (15..60).map(|it| (60 * it, 90)));
    for (second, patience) in dense.chain(sparse).filter(|(it, _)| ![401, 402, 1800].contains(it)) {
        let cells = [Cell::of([1.0, 2.0], f32::NAN)].into_iter();
        columns.push_cells(1000 * second, Some(1000 * (second + patience)), cells);
    }
    let [brief, minute] = &columns.gaps(0)[..] else { panic!("{:?}", columns.gaps(0)) };
    assert!(brief.contains(&401_000) && brief.end - brief.start < 9000, "{brief:?}");
    assert_eq!(*minute, 1_740_000..1_860_000);
}

#[test]
fn ticks_fall_on_round_wall_times() {
    let start: Timestamp = "2025-03-01T21:00:00Z".parse().unwrap();
    let scale = Scale { from_ms: 500, to_ms: 500 + 8 * 3_600_000, zero: Zero::Wall(start, 500) };
    let expected = [(12.5, "22:00"), (37.5, "2 Mar"), (62.5, "02:00"), (87.5, "04:00")];
    assert_eq!(scale.ticks(), expected.map(|(place, label)| (place, label.to_owned())));
}
