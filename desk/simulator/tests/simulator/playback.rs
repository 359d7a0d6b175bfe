use std::fs;
use std::path::PathBuf;

use spillwatch_recordings::Options;
use spillwatch_simulator::{Playback, Source};
use tempfile::TempDir;

use crate::readings;

fn log(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path
}

fn play(text: &str) -> Result<Playback, String> {
    let folder = TempDir::new().unwrap();
    let played = Playback::of_log(&log(&folder, "log.csv", text), &Options::default());
    played.map_err(|error| error.to_string())
}

#[test]
fn a_log_plays_at_its_own_period_with_its_digits_and_its_gaps() {
    let mut playback = play(
        "time,pH,flow\n2026-03-01 00:00:00,7.251,120000\n2026-03-01 00:05:00,,-340560\n\
         2026-03-01 00:10:00,6.9,3\n2026-03-01 09:00:00,7.0,0\n",
    )
    .unwrap();
    assert_eq!(playback.period_ms(), 300_000);
    let scales: Vec<_> = playback.channels().iter().map(|channel| channel.scale).collect();
    assert_eq!(scales, [-3, 2]);
    assert_eq!(
        format!("{:?}", readings(&mut playback, 9)),
        "[[7.251, 120000.0], [NaN, -340600.0], [6.9, 0.0], [7.0, 0.0]]"
    );
}

#[test]
fn a_log_that_no_node_could_send_is_refused_with_the_cause() {
    let names: Vec<_> = (0..17).map(|channel| format!("c{channel}")).collect();
    let wide = format!("{}\n{}\n", names.join(","), ["1.5"; 17].join(","));
    assert!(play(&wide).err().unwrap().contains("--channels"));
    assert!(play("a,b\n1,2e20\n2,3\n").err().unwrap().contains("b reaches 2e20"));
}

#[test]
fn runs_are_set_into_water_with_no_step_at_any_join() {
    let folder = TempDir::new().unwrap();
    let table = |header: &str, rows: usize, row: &dyn Fn(usize) -> String| {
        (0..rows).fold(format!("{header}\n"), |text, number| text + &row(number) + "\n")
    };
    // Short, drifting water, and a run that starts off zero and has its columns the other way round.
    let water = log(&folder, "water.csv", &table("a,b", 250, &|row| format!("{row},-{row}")));
    let run = log(&folder, "run.csv", &table("b,a", 300, &|row| format!("90,{}", 10 * row)));
    let mut playback =
        Playback::of_relative_runs(&water, 600, &[run.clone(), run], &Options::default()).unwrap();
    assert_eq!(playback.spills(), [600..900, 2100..2400]);

    let rows = readings(&mut playback, usize::MAX);
    assert_eq!(rows.len(), 3600);
    let rest = &rows[599];
    assert_eq!([rows[899][0] - rest[0], (rows[899][1] - rest[1]).round()], [2990.0, 90.0]);
    for join in [600, 900, 1500, 2100, 2400, 3000] {
        assert!(
            rows[join].iter().zip(&rows[join - 1]).all(|(a, b)| (a - b).abs() <= 1.0),
            "{join}"
        );
    }
    assert_eq!(&rows[3599], rest);
    assert!(rows.iter().flatten().all(|&reading| reading > 0.0));
}
