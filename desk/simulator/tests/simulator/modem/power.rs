use nix::sys::stat::Mode;
use tokio::time;

use super::*;

/// A modem that has been told to start, and stays at it until `finish_start`.
async fn starting() -> Bench {
    let mut bench = Bench::off(|it| it.start_delay = Duration::MAX);
    bench.abandon(ATTACH, PtyModem::is_key_pressed).await;
    until(|| !bench.modem.is_key_pressed()).await;
    assert!(bench.modem.is_on() && !bench.setup.port.exists());
    bench
}

async fn finish_start(modem: &PtyModem) {
    time::sleep(Duration::from_secs(1)).await;
    modem.change(|it| it.start_delay = Duration::ZERO);
}

#[tokio::test]
async fn a_slow_start_gets_one_press() {
    let mut bench = starting().await;
    let outcome = bench.perform_with(ATTACH, PtyModem::is_on, finish_start).await;
    assert!(matches!(outcome, Outcome::Attached(_)));
    assert_eq!(bench.modem.key_presses(), 1);
}

#[tokio::test]
async fn a_restarted_daemon_does_not_stop_a_starting_modem() {
    for remedy in [Remedy::None, Remedy::PowerCycle] {
        let mut bench = starting().await;
        bench.restart(|_| {});
        let outcome = bench.perform_with(Task::Attach(remedy), PtyModem::is_on, finish_start).await;
        assert!(matches!(outcome, Outcome::Attached(_)));
        assert_eq!(bench.modem.power_ups(), 1);
    }
}

#[tokio::test]
async fn power_off_waits_for_a_start_that_it_knows_of() {
    let mut bench = starting().await;
    let outcome = bench.perform_with(Task::PowerOff, PtyModem::is_on, finish_start).await;
    assert_eq!((outcome, bench.modem.is_on()), (Outcome::Off, false));
}

#[tokio::test]
async fn power_off_is_real_and_never_starts_the_modem() {
    let mut bench = Bench::on(|_| {});
    assert_eq!(bench.perform(Task::PowerOff).await, Outcome::Off);
    assert!(!bench.modem.is_on());
    bench.restart(|_| {});
    let at_once = time::timeout(Duration::ZERO, bench.perform(Task::PowerOff)).await;
    assert_eq!(at_once, Ok(Outcome::Off));
    bench.attach(Remedy::None).await;
    assert_eq!((bench.modem.key_presses(), bench.modem.power_ups()), (1, 1));
}

#[tokio::test]
async fn attach_follows_a_dropped_power_off_as_soon_as_the_modem_is_down() {
    let mut bench = Bench::on(|_| {});
    bench.abandon(Task::PowerOff, |modem| heard(modem, "AT+CPOF") == 1).await;
    time::timeout(Duration::from_secs(20), bench.attach(Remedy::None)).await.unwrap();
    assert_eq!(bench.modem.power_ups(), 1);
}

#[tokio::test]
async fn without_a_key_power_off_is_something_that_attach_can_undo() {
    let mut bench = Bench::on(|_| {});
    bench.restart(|setup| setup.power_key = None);
    bench.attach(Remedy::None).await;
    assert_eq!(bench.perform(Task::PowerOff).await, Outcome::Off);
    assert!(bench.modem.is_on() && !bench.modem.passes_data());
    bench.attach(Remedy::None).await;
    assert!(bench.modem.passes_data());
}

#[tokio::test]
async fn a_power_cycle_mends_what_a_radio_reset_does_not_with_or_without_a_key() {
    for has_key in [true, false] {
        let mut bench = Bench::on(|it| it.passes_nothing = true);
        bench.restart(|setup| drop(setup.power_key.take_if(|_| !has_key)));
        bench.attach(Remedy::RadioReset).await;
        assert_eq!((bench.modem.radio_resets(), bench.modem.passes_data()), (1, false));
        bench.attach(Remedy::PowerCycle).await;
        assert_eq!((bench.modem.power_ups(), bench.modem.passes_data()), (1, true));
        assert_eq!(heard(&bench.modem, "AT+CRESET"), usize::from(!has_key));
    }
}

#[tokio::test]
async fn the_key_mends_a_hang() {
    let mut bench = Bench::on(|_| {});
    bench.attach(Remedy::None).await;
    bench.modem.change(|it| it.hung = true);
    assert_fails(bench.perform(ATTACH).await, Fault::Silent, "no answer");
    bench.attach(Remedy::PowerCycle).await;
    assert_eq!((bench.modem.power_ups(), bench.modem.passes_data()), (1, true));
}

#[tokio::test]
async fn a_new_daemon_holds_the_key_of_a_mute_modem_only_after_the_time_of_a_start() {
    let mut bench = Bench::on(|it| it.hung = true);
    let asked_twice = |modem: &PtyModem| heard(modem, "AT") >= 2;
    let skip_the_wait = async |modem: &PtyModem| {
        assert_eq!(modem.key_presses(), 0);
        time::pause();
        time::advance(Duration::from_secs(30)).await;
        time::resume();
    };
    let outcome = bench.perform_with(Task::PowerOff, asked_twice, skip_the_wait).await;
    assert_eq!((outcome, bench.modem.is_on()), (Outcome::Off, false));
}

#[tokio::test]
async fn a_key_that_a_killed_daemon_left_down_is_released() {
    let mut bench = Bench::on(|_| {});
    std::fs::write(bench.setup.port.with_file_name("key"), "1\n").unwrap();
    until(|| bench.modem.is_key_pressed()).await;
    bench.perform(ATTACH).await;
    assert!(!bench.modem.is_key_pressed());
}

#[tokio::test]
async fn a_fifo_that_nobody_reads_is_reported_and_does_not_block() {
    let mut bench = Bench::off(|_| {});
    let key = bench.setup.port.with_file_name("unread");
    nix::unistd::mkfifo(&key, Mode::S_IRWXU).unwrap();
    bench.restart(|setup| setup.power_key = Some(PowerKey::File(key)));
    assert_fails(bench.perform(ATTACH).await, Fault::Silent, "cannot press the power key");
}
