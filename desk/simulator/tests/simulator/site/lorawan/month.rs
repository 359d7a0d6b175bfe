//! A month with three spills a day, 30% loss both ways in bursts, and an outage of three days.

use spillwatch_simulator::site::Bursts;

use super::*;

const OUTAGE: Range<Duration> = Duration::from_hours(12 * 24)..Duration::from_hours(15 * 24);

/// The share of first alerts outside the outage that arrive within five minutes of their alarm.
fn month(lora: LoraSettings, snr_db: i8, burst: Duration, seed: u64) -> f64 {
    let mut chance = StdRng::seed_from_u64(seed);
    let starts = Vec::from_iter(
        (0..90).map(|spill| 8 * HOUR * spill + HOUR + chance.random_range(0..3000) * 6 * SECOND),
    );
    let spills = starts.clone();
    let spilling = move |time: Duration| {
        spills
            .get(time.as_secs() as usize / 28_800)
            .is_some_and(|&start| (start..start + 20 * MINUTE).contains(&time))
    };
    let (region, factors) = (lora.plan.region, lora.spreading_factors.clone());
    let mut site = lora_site(lora, spilling, seed);
    let air = air(&mut site);
    (air.uplink, air.downlink, air.snr_db) =
        (Bursts::new(0.3, burst, seed), Bursts::new(0.3, burst, seed + 100), snr_db);
    site.power_on();
    for (until, outage) in [(OUTAGE.start, false), (OUTAGE.end, true), (31 * DAY, false)] {
        self::air(&mut site).outage = outage;
        site.run_for(until - site.now());
    }

    let mut arrivals = std::collections::BTreeMap::new();
    for (frame, alert) in alerts(&site) {
        arrivals.entry(alert.state.counter).or_insert(frame.at);
    }
    assert_eq!(
        arrivals.len(),
        starts.len(),
        "every incident is delivered in {region}, seed {seed}"
    );
    // The alarm comes with the third sample.
    let delays = starts
        .iter()
        .zip(arrivals.values())
        .filter(|(start, _)| !OUTAGE.contains(start))
        .map(|(&start, &at)| at - start - 2 * PERIOD);
    let mut delays = Vec::from_iter(delays);
    delays.sort_unstable();
    let in_time = delays.partition_point(|&delay| delay <= 5 * MINUTE) as f64 / delays.len() as f64;
    let ((airtime, downlinks), worst) =
        (assert_within_limits(&site), delays[delays.len() - 1].as_secs() / 60);
    println!(
        "{region} SF{factors:?} {burst:?}: {:.1}% in time, worst {worst} min; {airtime:.1} s and {downlinks} downlinks a day at most",
        in_time * 100.0
    );
    in_time
}

#[test]
fn in_each_region_no_limit_is_broken_every_incident_arrives_and_at_sf10_nineteen_in_twenty_within_five_minutes()
 {
    for (region, seed) in REGIONS.into_iter().zip(1..) {
        let at_sf10 = LoraSettings { spreading_factors: 10..=10, ..lora(region) };
        assert!(month(at_sf10, -5, MINUTE, seed) >= 0.95);
    }
}

#[test]
fn so_it_is_with_the_rate_left_free_at_the_slowest_rate_and_in_long_bursts_though_later() {
    assert!(month(lora(Region::Eu868), -5, MINUTE, 1) >= 0.95);
    month(LoraSettings { spreading_factors: 12..=12, ..lora(Region::Eu868) }, -19, MINUTE, 1);
    month(lora(Region::Us915), -5, 5 * MINUTE, 1);
}

/// The table in `docs/results.md`. `.ci/long` runs it.
#[test]
#[ignore = "it takes minutes"]
fn ten_months_of_each_kind() {
    let only = |region, factor| LoraSettings { spreading_factors: factor..=factor, ..lora(region) };
    let (europe, america) = (Region::Eu868, Region::Us915);
    let kinds = [
        (only(europe, 10), MINUTE),
        (only(america, 10), MINUTE),
        (lora(europe), MINUTE),
        (only(europe, 12), MINUTE),
        (only(europe, 10), 5 * MINUTE),
        (only(america, 10), 5 * MINUTE),
    ];
    std::thread::scope(|scope| {
        for (lora, burst) in kinds {
            scope.spawn(move || {
                let mean =
                    (11..21).map(|seed| month(lora.clone(), -5, burst, seed)).sum::<f64>() / 10.0;
                println!(
                    "Mean for {} SF{:?} {burst:?}: {mean:.3}",
                    lora.plan.region, lora.spreading_factors
                );
                assert!(mean >= 0.95 || burst > MINUTE || lora.spreading_factors == (12..=12));
            });
        }
    });
}
