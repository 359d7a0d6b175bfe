//! The self-test.

use spillwatch_engine::{CellularSettings, SmsSettings};
use spillwatch_lorawan::Region;
use spillwatch_messages::lorawan::{ALERT_PORT, Alert, Cause};
use spillwatch_modem::Fault;

use super::cellular::cellular;
use super::lorawan::{lora, lora_site};
use super::sleeping::{asleep, visit};
use super::*;

fn with_every_link() -> Site {
    let mut site = lora_site(lora(Region::Eu868), |_| false, 1);
    let sms = SmsSettings { to: vec!["+447700900001".into()], after: 10 * MINUTE, most_a_day: 6 };
    site.settings.uplink = settings(&[]).uplink;
    site.settings.cellular = Some(CellularSettings { sms: Some(sms), ..cellular() });
    site
}

/// The name and the detail of each check that failed, and the time that it all took.
fn failures(site: &mut Site) -> (Vec<(String, String)>, Duration) {
    let began = site.now();
    site.ask(|engine, now| engine.start_selftest(now, None));
    loop {
        if let Some(checks) = site.ask(|engine, _| engine.selftest_report().map(<[_]>::to_vec)) {
            assert_eq!(checks.len(), 7);
            let failed = checks.into_iter().filter(|check| !check.passed);
            return (failed.map(|check| (check.name, check.detail)).collect(), site.now() - began);
        }
        site.run_for(SECOND);
    }
}

#[test]
fn each_link_carries_the_test_alert_itself_and_it_is_marked_as_a_test() {
    let mut site = with_every_link();
    site.power_on();
    site.run_for(10 * MINUTE);
    let (failures, took) = failures(&mut site);
    assert!(failures.is_empty() && took < MINUTE, "{failures:?} {took:?}");
    site.run_for(HOUR);
    let uplinks = &site.air.as_ref().unwrap().network.uplinks;
    let alerts = Vec::from_iter(uplinks.iter().filter(|it| it.port == Some(ALERT_PORT)));
    assert_eq!(
        (alerts.len(), Alert::decode_all(&alerts[0].payload).unwrap()[0].state.cause),
        (1, Cause::Test)
    );
    assert!(matches!(&outcomes(&site)[..], [it] if it.is_test() && !it.urgent));
    assert!(matches!(&site.modem.texts[..], [(.., text)] if text.contains("only a test")));
    assert!(!site.modem.is_on());
}

#[test]
fn each_broken_part_fails_alone_with_advice_and_leaves_nothing_to_retry() {
    type Break = fn(&mut Site);
    let breaks: [(Break, &[&str]); 6] = [
        (|site| site.boards[0].hung = true, &["node inlet"]),
        (|site| site.boards[0].probe_error = Some(1), &["node inlet"]),
        (|site| site.clock_error_ms = Some(5000), &["clock"]),
        (|site| site.air.as_mut().unwrap().outage = true, &["lorawan"]),
        (|site| site.broker.link = Link::Down, &["mqtt"]),
        (|site| site.modem.fault = Some(Fault::Sim), &["mqtt", "sms"]),
    ];
    for (spoil, expected) in breaks {
        let mut site = with_every_link();
        site.power_on();
        site.run_for(10 * MINUTE);
        spoil(&mut site);
        let (failures, _) = failures(&mut site);
        assert_eq!(Vec::from_iter(failures.iter().map(|(name, _)| name)), expected);
        assert!(failures.iter().all(|(_, detail)| detail.contains(". Check ")), "{failures:?}");
        assert!(site.health().backlog.incidents <= site.health().open_incidents.len() as u64);
    }
}

#[test]
fn a_delayed_test_runs_after_a_sleep_and_reports_the_margins_upstream() {
    for (stays_logged_in, code, words) in [
        (false, "selftest_passed", "its timer woke it"),
        (true, "selftest_failed", "FAIL sleep: it stayed on: pat is logged in"),
    ] {
        let mut site = asleep(with_every_link());
        visit(&mut site);
        site.supply.user = Some("pat".into());
        site.ask(|engine, now| engine.start_selftest(now, Some(10 * MINUTE)));
        site.run_for(2 * MINUTE);
        site.supply.user.take_if(|_| !stays_logged_in);
        site.run_for(7 * MINUTE);
        assert_eq!(phases(&site), []);
        site.run_for(if stays_logged_in { 35 } else { 4 } * MINUTE);
        let report = site.broker.notices().find(|notice| notice.code == code).unwrap();
        for words in [words, "at a signal of -91 dBm", "dB to spare"] {
            assert!(report.text.contains(words), "{}", report.text);
        }
    }
}
