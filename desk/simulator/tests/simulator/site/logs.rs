//! Followed logs that state their own times.

use spillwatch_engine::{Event, LogBatch, LogRow};

use super::*;

/// Writes a row every two seconds, dated by a clock that is `lag_ms` behind. Each hour has a file of its own.
fn log_for(site: &mut Site, time: Duration, lag_ms: i64, level: f32) {
    for _ in 0..time.as_secs() / 2 {
        let now_ms = site.now().as_millis() as i64;
        let (file, ticks) = ((now_ms / 3_600_000) as u32, now_ms % 3_600_000);
        let (wall_ms, readings) =
            (Some(START_MS + now_ms - lag_ms), vec![level + (now_ms % 7) as f32]);
        let rows =
            vec![LogRow { number: ticks as u32 / 2000, ticks: ticks as u64, wall_ms, readings }];
        let (channels, zero_wall_ms) = (vec!["EC".into()], START_MS + now_ms - ticks);
        let batch = LogBatch {
            file,
            channels,
            simulated: false,
            zero_wall_ms,
            rows,
            bookmark: true.into(),
        };
        site.send(Event::Log { node: 0, batch });
        site.run_for(PERIOD);
    }
}

#[test]
fn maintenance_covers_the_rows_that_come_next_and_new_files_leave_no_gap_whatever_the_log_s_clock_says()
 {
    for lag_ms in [0, 5 * 3_600_000, -2 * 3_600_000] {
        let mut settings = settings(&["probe"]);
        settings.nodes[0].kind = Kind::Follow;
        let mut site = Site::new(settings, Vec::new(), 1);
        site.power_on();
        log_for(&mut site, 50 * MINUTE, lag_ms, 450.0);
        site.ask(|engine, now| engine.set_maintenance(now, None, 20 * MINUTE));
        log_for(&mut site, 15 * MINUTE, lag_ms, 2000.0);
        log_for(&mut site, HOUR, lag_ms, 450.0);
        flush(&mut site);
        assert_eq!((phases(&site), notices(&site)), (vec![], vec!["maintenance"]));
        let stored = stored(&site, "probe");
        assert_eq!(stored.iter().position(|sample| sample.origin.maintenance), Some(1500));
        assert_eq!(stored.iter().filter(|sample| sample.origin.maintenance).count(), 600);
        assert!(
            stored
                .iter()
                .zip(0..)
                .all(|(sample, row)| sample.wall_ms == START_MS + row * 2000 - lag_ms)
        );
    }
}
