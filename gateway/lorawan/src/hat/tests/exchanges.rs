use super::*;
use crate::hat::board::Board;

fn every_rate() -> impl Iterator<Item = Channel> {
    (7..=12).flat_map(|sf| {
        [
            channel(867_900_000, sf, 125),
            channel(868_300_000, sf, 250),
            channel(923_300_000, sf, 500),
        ]
    })
}

#[test]
fn an_uplink_leaves_as_lorawan_wants_it_at_every_rate() {
    for bench in Bench::all() {
        let mut radio = bench.open().unwrap();
        for channel in every_rate() {
            let frame = vec![channel.spreading_factor; channel.bandwidth_khz.min(255).into()];
            radio.transmit(channel, 14, &frame).unwrap();
            let uplink = bench.world().air.uplinks.pop().unwrap();
            assert_eq!(
                (uplink.signal, uplink.power_dbm, uplink.frame),
                (Signal::uplink(channel), 14, frame)
            );
            assert!((uplink.end..uplink.end + SECOND / 100).contains(&bench.now()));
        }
    }
}

#[test]
fn power_is_cut_to_what_the_chip_can_give() {
    let asked = [-5, 2, 14, 16, 17, 20, 21, 22, 30];
    for (bench, given) in [
        (Bench::waveshare(), [0, 2, 14, 16, 17, 20, 20, 22, 22]),
        (Bench::dragino(), [2, 2, 14, 16, 17, 17, 17, 17, 17]),
        (Bench::sx1276_without_boost(), [0, 2, 14, 14, 14, 14, 14, 14, 14]),
    ] {
        let mut radio = bench.open().unwrap();
        for power in asked {
            radio.transmit(SF9, power, b"spill").unwrap();
        }
        assert_eq!(
            bench.world().air.uplinks.iter().map(|uplink| uplink.power_dbm).collect::<Vec<_>>(),
            given
        );
    }
}

#[test]
fn a_downlink_is_heard_at_every_rate_though_it_is_a_little_early_or_late() {
    for bench in Bench::all() {
        let mut radio = bench.open().unwrap();
        // A TCXO spends 10 ms of the margin warming up.
        let early = if bench.hat.tcxo().is_some() { 990 } else { 980 };
        for channel in every_rate() {
            for start in [early, 1000, 1020] {
                radio.transmit(SF9, 14, b"spill").unwrap();
                let expected = answer(&bench, channel, Duration::from_millis(start), 33);
                assert_eq!(
                    radio.receive(channel, SECOND),
                    Ok(expected),
                    "{channel:?} at {start} ms"
                );
            }
        }
    }
}

#[test]
fn a_downlink_is_heard_though_the_thread_wakes_late() {
    for bench in Bench::all() {
        let mut radio = after_an_uplink(&bench);
        let fastest = channel(923_300_000, 7, 500);
        let expected = answer(&bench, fastest, SECOND, 12);
        bench.world().oversleep = Duration::from_millis(10);
        assert_eq!(radio.receive(fastest, SECOND), Ok(expected));
    }
}

#[test]
fn an_empty_first_window_closes_in_time_for_the_longest_downlink_in_the_second() {
    for bench in Bench::all() {
        let mut radio = after_an_uplink(&bench);
        let expected = answer(&bench, RX2, 6 * SECOND, 255);
        assert_eq!(radio.receive(channel(868_100_000, 12, 125), 5 * SECOND), Ok(None));
        assert_eq!(radio.receive(RX2, 6 * SECOND), Ok(expected));
    }
}

#[test]
fn a_downlink_at_another_time_is_not_heard() {
    for bench in Bench::all() {
        let mut radio = after_an_uplink(&bench);
        answer(&bench, SF9, SECOND * 9 / 10, 12);
        answer(&bench, SF9, SECOND * 11 / 10, 12);
        assert_eq!(radio.receive(SF9, SECOND), Ok(None));
    }
}

#[test]
fn a_window_that_is_past_is_not_opened() {
    for bench in Bench::all() {
        let mut radio = after_an_uplink(&bench);
        let outlasts_the_second_window = answer(&bench, RX2, SECOND, 33);
        assert_eq!(radio.receive(RX2, SECOND), Ok(outlasts_the_second_window));
        let before = bench.now();
        assert_eq!(radio.receive(RX2, 2 * SECOND), Ok(None));
        assert_eq!((bench.now(), bench.world().air.windows.len()), (before, 1));
    }
}

#[test]
fn the_chip_sleeps_between_uses() {
    for bench in Bench::all() {
        let mut radio = bench.open().unwrap();
        assert_at_rest(&bench);
        radio.transmit(SF9, 14, b"spill").unwrap();
        assert_at_rest(&bench);
        assert_eq!(radio.receive(SF9, SECOND), Ok(None));
        assert_at_rest(&bench);
        let expected = answer(&bench, RX2, 2 * SECOND, 12);
        assert_eq!(radio.receive(RX2, 2 * SECOND), Ok(expected));
        assert_at_rest(&bench);
    }
}

#[test]
fn the_wait_for_a_window_does_not_poll() {
    for bench in Bench::all() {
        let mut radio = after_an_uplink(&bench);
        bench.world().sleeps = 0;
        assert_eq!(radio.receive(SF9, 15 * SECOND), Ok(None));
        assert!(bench.world().sleeps < 600);
    }
}
