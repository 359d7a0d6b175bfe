use super::fake::sx1262::{HEADER_ERROR, PREAMBLE_DETECTED, TIMEOUT};
use super::fake::{Line, Trouble};
use super::*;
use crate::RadioError;
use crate::hat::board::Board;

#[track_caller]
fn assert_fails<T>(
    bench: &Bench,
    within: Duration,
    words: &str,
    call: impl FnOnce() -> Result<T, RadioError>,
) {
    let before = bench.now();
    let RadioError(message) = call().err().expect("it should fail");
    assert!(message.contains(words), "{message}");
    assert!(bench.now() - before < within, "it took {:?}", bench.now() - before);
}

#[test]
fn an_absent_chip_is_noticed_on_opening_and_later() {
    for byte in [0x00, 0xFF] {
        for bench in Bench::all() {
            let mut radio = after_an_uplink(&bench);
            bench.world().trouble = Some(Trouble::Absent(byte));
            let words = format!("no {} answers", bench.hat.chip);
            assert_fails(&bench, SECOND, &words, || radio.receive(SF9, SECOND));
            assert_fails(&bench, SECOND, &words, || radio.transmit(SF9, 14, b"spill"));
            assert_fails(&bench, SECOND, &words, || bench.open());
        }
    }
}

#[test]
fn a_stuck_busy_pin_ends_every_call() {
    let bench = Bench::waveshare();
    let mut radio = after_an_uplink(&bench);
    bench.world().trouble = Some(Trouble::Stuck(Line::Busy, true));
    assert_fails(&bench, 2 * SECOND, "stays busy", || radio.receive(SF9, SECOND));
    assert_fails(&bench, SECOND, "stays busy", || radio.transmit(SF9, 14, b"spill"));
    assert_fails(&bench, SECOND, "stays busy", || bench.open());
}

#[test]
fn a_transmitter_that_never_finishes_is_stopped() {
    for bench in Bench::all() {
        let mut radio = bench.open().unwrap();
        bench.world().trouble = Some(Trouble::Hung);
        assert_fails(&bench, SECOND / 2, "never said", || radio.transmit(SF9, 14, b"spill"));
        assert_at_rest(&bench);
    }
}

#[test]
fn a_window_that_never_closes_is_given_up() {
    for bench in Bench::all() {
        let mut radio = after_an_uplink(&bench);
        bench.world().trouble = Some(Trouble::Hung);
        assert_fails(&bench, 3 * SECOND, "never said", || radio.receive(SF9, SECOND));
        assert_at_rest(&bench);
    }
}

#[test]
fn an_interrupt_pin_that_is_not_connected_is_reported() {
    for (bench, line) in [(Bench::waveshare(), Line::Dio1), (Bench::dragino(), Line::Dio0)] {
        bench.world().trouble = Some(Trouble::Stuck(line, false));
        assert_fails(&bench, SECOND, "dio pins", || bench.open()?.transmit(SF9, 14, b"spill"));
    }
    let bench = Bench::dragino();
    bench.world().trouble = Some(Trouble::Stuck(Line::Dio1, false));
    let mut radio = after_an_uplink(&bench);
    assert_fails(&bench, 3 * SECOND, "dio pins", || radio.receive(SF9, SECOND));
}

#[test]
fn an_interrupt_pin_that_is_stuck_high_does_not_outlast_the_deadline() {
    for bench in Bench::all() {
        let mut radio = bench.open().unwrap();
        bench.world().trouble = Some(Trouble::Stuck(Line::Dio1, true));
        bench.world().air.endless = true;
        assert_fails(&bench, SECOND / 2, "never said", || radio.transmit(SF9, 14, b"spill"));
    }
}

#[test]
fn opening_resets_a_chip_that_was_left_hung() {
    for bench in Bench::all() {
        drop(after_an_uplink(&bench));
        bench.world().trouble = Some(Trouble::Crashed);
        let mut radio = after_an_uplink(&bench);
        let expected = answer(&bench, SF9, SECOND, 12);
        assert_eq!(radio.receive(SF9, SECOND), Ok(expected));
    }
}

#[test]
fn noise_in_an_sx1262s_window_does_not_cost_the_next() {
    let ms = Duration::from_millis;
    for noise in [
        vec![(ms(40), PREAMBLE_DETECTED | TIMEOUT)],
        vec![(ms(40), PREAMBLE_DETECTED), (ms(80), TIMEOUT)],
        vec![(ms(40), PREAMBLE_DETECTED), (ms(90), HEADER_ERROR)],
    ] {
        let bench = Bench::waveshare();
        let mut radio = after_an_uplink(&bench);
        bench.world().air.noise = noise;
        let expected = answer(&bench, RX2, 2 * SECOND, 12);
        assert_eq!(radio.receive(SF9, SECOND), Ok(None));
        assert_eq!(radio.receive(RX2, 2 * SECOND), Ok(expected));
    }
}

#[test]
fn a_preamble_that_nothing_follows_is_an_empty_window() {
    let bench = Bench::waveshare();
    let mut radio = after_an_uplink(&bench);
    bench.world().air.noise = vec![(SECOND / 25, PREAMBLE_DETECTED)];
    assert_eq!(radio.receive(SF9, SECOND), Ok(None));
    assert_at_rest(&bench);
}

#[test]
fn a_failed_transfer_releases_the_chip_select() {
    let bench = Bench::waveshare();
    bench.world().trouble = Some(Trouble::BusFails);
    assert_fails(&bench, SECOND, "SPI transfer", || bench.open());
    assert!(bench.world().outputs[&21]);
}

#[test]
fn what_lora_cannot_do_is_refused() {
    for bench in Bench::all() {
        let mut radio = bench.open().unwrap();
        assert_fails(&bench, SECOND, "must follow an uplink", || radio.receive(SF9, SECOND));
        assert_fails(&bench, SECOND, "no SF6 at 125 kHz", || {
            radio.transmit(channel(868_100_000, 6, 125), 14, b"spill")
        });
        assert_fails(&bench, SECOND, "256 bytes", || radio.transmit(SF9, 14, &[0; 256]));
        assert!(bench.world().air.uplinks.is_empty());
    }
}
