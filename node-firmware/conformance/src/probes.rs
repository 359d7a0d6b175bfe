//! The C probes give what the Rust ones give.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_node::Probe;
use spillwatch_node::probe::bench::{Bench, CYCLE};
use spillwatch_node::probe::scw::{Electrode, Library, Scw};
use spillwatch_wire::{Channel, GAP};

use crate::rig::c::{
    ADC, CProbe, LIBRARY, sw_analog_probe, sw_bench_probe, sw_ph_probe, sw_scw_probe,
};

fn assert_alike<P: Probe>(mut rust: P, c: &CProbe, samples: u32) {
    assert_eq!((c.channels(), c.is_simulated), (rust.channels(), P::SIMULATED));
    for sample in 0..samples {
        let mut counts = vec![GAP; rust.channels().len()];
        let result = rust.read(&mut counts);
        assert_eq!(c.read(), (counts, result), "sample {sample}");
    }
}

/// Each answer depends on what was asked, and on how many calls came before.
struct Flaky(StdRng);

impl Flaky {
    fn new() -> Self {
        Self(StdRng::seed_from_u64(1))
    }

    fn fail_one_in(&mut self, calls: u32) -> Result<(), i16> {
        if self.0.random_ratio(1, calls) { Err(self.0.random_range(-99..0)) } else { Ok(()) }
    }
}

impl Library for Flaky {
    fn start(&mut self) -> Result<(), i16> {
        self.fail_one_in(3)
    }

    fn measure(&mut self, electrode: Electrode, hertz: u32) -> Result<[i16; 2], i16> {
        self.fail_one_in(12)?;
        let count = (hertz as i16) ^ ((electrode as i16) << 12);
        Ok([count, !count].map(|part| if self.0.random_ratio(1, 10) { i16::MIN } else { part }))
    }
}

#[test]
fn the_bench_probes_give_the_same_channels_and_counts() {
    assert_alike(Bench::default(), &sw_bench_probe, 2 * CYCLE);
}

#[test]
fn the_scw_probes_make_the_same_measurements_and_recover_alike() {
    LIBRARY.set(Some(Box::new(Flaky::new())));
    assert_alike(Scw::new(Flaky::new()), &sw_scw_probe, 500);
}

fn read_at(probe: &CProbe, steps: u16) -> (i16, Result<(), i16>) {
    ADC.set(steps);
    let (counts, result) = probe.read();
    (counts[0], result)
}

#[test]
fn the_esp8266_analog_probe_reads_millivolts_until_it_is_calibrated() {
    assert_eq!(sw_analog_probe.channels(), [Channel { name: "A0", unit: "mV", scale: 0 }]);
    assert_eq!(read_at(&sw_analog_probe, 480), (1500, Ok(())));
    assert_eq!(sw_ph_probe.channels(), [Channel { name: "pH", unit: "pH", scale: -2 }]);
    // 1,000, 1,500 and 2,031 mV.
    let counts = [320, 480, 650].map(|steps| read_at(&sw_ph_probe, steps).0);
    assert_eq!(counts, [983, 700, 399]);
}

#[test]
fn a_saturated_adc_is_an_error_and_a_gap() {
    assert_eq!(read_at(&sw_analog_probe, 1023), (GAP, Err(1)));
}
