//! All that the kernel and logind offer as files, against ordinary folders.

#![cfg(test)]

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use nix::sys::stat::Mode;
use nix::unistd::mkfifo;
use spillwatch_board::{Charge, Gauge, Output, Timer, logged_in};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

const SECOND: Duration = Duration::from_secs(1);

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), format!("{text}\n")).unwrap();
    }
    folder
}

fn text(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn supply(files: &[(&str, &str)]) -> Result<Charge, String> {
    Gauge::Kernel(folder(files).path().into()).read()
}

#[test]
fn a_supply_is_read_by_capacity_then_energy_then_charge() {
    let files = [
        ("capacity", "80"),
        ("energy_now", "30"),
        ("energy_full", "60"),
        ("charge_now", "5"),
        ("charge_full", "20"),
        ("voltage_now", "3750000"),
    ];
    for (first, percent) in [(0, 80.0), (1, 50.0), (2, 25.0)] {
        assert_eq!(supply(&files[first..]), Ok(Charge { percent, volts: Some(3.75) }));
    }
    assert_eq!(supply(&[("capacity", "103")]), Ok(Charge { percent: 100.0, volts: None }));
}

#[test]
fn a_supply_that_is_absent_or_does_not_know_is_not_empty() {
    assert!(supply(&[("present", "0"), ("capacity", "0")]).unwrap_err().contains("not present"));
    for files in [
        &[("online", "1")][..],
        &[("capacity", "-1")],
        &[("capacity", "")],
        &[("energy_now", "0"), ("energy_full", "0")],
    ] {
        assert!(supply(files).unwrap_err().contains("is it a battery"));
    }
    let missing = Gauge::Kernel(folder(&[]).path().join("BAT0"));
    assert!(missing.read().unwrap_err().contains("there is no power supply"));
}

#[test]
fn an_rtc_alarm_counts_from_the_rtcs_own_time_and_replaces_the_last() {
    let rtc = folder(&[("since_epoch", "1000"), ("wakealarm", "1800000000")]);
    let timer = Timer::Rtc(rtc.path().into());
    timer.started().unwrap();
    assert_eq!(text(&rtc, "wakealarm"), "1800000000\n");
    assert_eq!(timer.seconds(), Ok(1000));
    timer.arm(900 * SECOND).unwrap();
    assert_eq!(text(&rtc, "wakealarm"), "1900\n");
}

#[test]
fn a_sleep_lasts_from_a_minute_to_a_day() {
    let rtc = folder(&[("since_epoch", "0"), ("wakealarm", "")]);
    for (seconds, is_allowed) in [(59, false), (60, true), (86_400, true), (86_401, false)] {
        assert_eq!(Timer::Rtc(rtc.path().into()).arm(seconds * SECOND).is_ok(), is_allowed);
    }
}

#[test]
fn an_rtc_that_lacks_or_forgets_its_alarm_is_not_armed() {
    let rtc = folder(&[("since_epoch", "1000")]);
    let timer = Timer::Rtc(rtc.path().into());
    assert!(timer.started().unwrap_err().contains("has no wakealarm"));
    assert!(timer.arm(900 * SECOND).unwrap_err().contains("cannot write"));
    symlink("/dev/null", rtc.path().join("wakealarm")).unwrap();
    assert!(timer.arm(900 * SECOND).unwrap_err().contains("did not keep"));
}

#[test]
fn an_rtc_without_the_time_keeps_the_alarm_that_it_had() {
    let rtc = folder(&[("since_epoch", ""), ("wakealarm", "5")]);
    assert!(Timer::Rtc(rtc.path().into()).arm(900 * SECOND).unwrap_err().contains("hwclock"));
    assert_eq!(text(&rtc, "wakealarm"), "5\n");
}

#[test]
fn only_a_live_session_of_a_person_is_a_login() {
    for (class, state, is_login) in [
        ("user", "active", true),
        ("user", "online", true),
        ("user-early", "opening", true),
        ("user", "closing", false),
        ("background", "active", false),
        ("manager", "active", false),
        ("greeter", "active", false),
    ] {
        let record = format!("UID=1000\nREMOTE_USER=eve\nUSER=ada\nSTATE={state}\nCLASS={class}");
        let user = logged_in(folder(&[("7", &record)]).path());
        assert_eq!(user.as_deref(), is_login.then_some("ada"), "{class} {state}");
    }
}

#[test]
fn fifos_drafts_and_a_missing_folder_are_nobody() {
    let sessions = folder(&[(".#7a1b2c", "USER=ada\nSTATE=active\nCLASS=user")]);
    mkfifo(&sessions.path().join("7.ref"), Mode::S_IRWXU).unwrap();
    assert_eq!(logged_in(sessions.path()), None);
    assert_eq!(logged_in(&sessions.path().join("missing")), None);
}

#[tokio::test(start_paused = true)]
async fn an_output_is_high_for_as_long_as_its_pulse() {
    let pin = folder(&[("value", "0")]);
    let output = Output::File(pin.path().join("value"));
    let near_the_end = async {
        sleep(9 * SECOND).await;
        text(&pin, "value")
    };
    assert_eq!(tokio::join!(output.pulse(10 * SECOND), near_the_end), (Ok(()), "1\n".into()));
    assert_eq!(text(&pin, "value"), "0\n");
}

#[tokio::test(start_paused = true)]
async fn a_pulse_that_is_dropped_lets_go() {
    let pin = folder(&[("value", "")]);
    let output = Output::File(pin.path().join("value"));
    timeout(SECOND, output.pulse(10 * SECOND)).await.unwrap_err();
    assert_eq!(text(&pin, "value"), "0\n");
}

#[tokio::test]
async fn an_output_that_nobody_reads_is_named_and_does_not_block() {
    let pin = folder(&[]);
    let fifo = pin.path().join("trigger");
    mkfifo(&fifo, Mode::S_IRWXU).unwrap();
    assert!(Output::File(fifo).pulse(SECOND).await.unwrap_err().contains("trigger"));
}
