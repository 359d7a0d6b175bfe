//! Sleep, the battery, the sampler and the self-test, with plain files for the board.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde_json::Value;
use spillwatch_messages::Economy;

use crate::support::*;

const SYSTEM: &str = "system = { power_off_file = 'off', sessions = 'sessions' }";
const SLEEP: &str = "sleep = { timer = 'rtc', rtc = 'rtc', stay_up = '0 s' }";
const GAUGE: &str =
    "battery = { capacity = '60 Wh', board = 'pi-5', gauge = 'kernel', supply = 'bat' }";
const SHIPPED: &str = include_str!("../../configs/sleeping.toml");

fn with_board(config: &str) -> Bench {
    let bench = Bench::new(&format!("{NODE}\n{SYSTEM}\n{config}"));
    for (file, text) in [("rtc/since_epoch", "1000"), ("rtc/wakealarm", ""), ("bat/capacity", "80")]
    {
        bench.append(file, text);
    }
    bench
}

#[track_caller]
fn wait_for_power_off(bench: &Bench) {
    let asked = try_for_a_while(|| fs::remove_file(bench.path("off")).ok());
    assert!(asked.is_some(), "{}", stdout(&mut bench.gateway("status")));
}

#[test]
fn it_waits_for_a_logout_sets_the_alarm_and_takes_no_more_samples_until_its_next_start() {
    let bench = with_board(SLEEP);
    bench.append("sessions/3", "USER=pat\nCLASS=user\nSTATE=active\n");
    let node = bench.plug_in([], 20.0);
    let gateway = bench.start_gateway();
    bench.wait_until("it says why", |it| {
        it.power.awake_because.as_deref() == Some("pat is logged in")
    });
    gateway.stop();
    assert_eq!(
        bench.read("rtc/wakealarm").trim(),
        "4600",
        "a stop from outside also leaves an alarm"
    );

    fs::remove_file(bench.path("sessions/3")).unwrap();
    for rtc in [2000, 5600] {
        fs::write(bench.path("rtc/since_epoch"), rtc.to_string()).unwrap();
        let gateway = bench.start_gateway();
        wait_for_power_off(&bench);
        assert_eq!(bench.read("rtc/wakealarm").trim(), (rtc + 3600).to_string());
        try_for_a_while(|| (node.held() > 10).then_some(())).unwrap();
        gateway.stop();
        assert!(node.held() > 10);
    }
    assert_unbroken(&bench.export(""));
    assert!(!bench.read("gateway.log").contains("WARN"), "{}", bench.read("gateway.log"));
}

#[test]
fn without_a_timer_that_answers_it_stays_on_and_the_selftest_names_each_broken_part_of_the_board() {
    let bench = Bench::new(&format!(
        "{NODE}\n{SLEEP}\nsystem.power_off_file = 'no/off'\nsampler = {{ pin = 'no/pin', bottles = 1 }}"
    ));
    let (broker, _node) = (Broker::start(&bench, usize::MAX), bench.plug_in([], 20.0));
    let _gateway = bench.start_gateway();
    assert!(broker.wait_for_notice("sleep_failed").contains("no wake is confirmed"));
    let output = bench.gateway("selftest").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        ["timer", "power-off", "sampler"]
            .iter()
            .all(|name| text.contains(&format!("FAIL  {name}")))
            && text.contains("pass  mqtt")
            && !output.status.success(),
        "{text}"
    );
}

#[test]
fn a_sound_site_passes_its_selftest_with_no_daemon_running_and_is_not_powered_off_by_it() {
    let bench = with_board(&format!("{SLEEP}\n{GAUGE}\nclock.sync_file = 'rtc/since_epoch'"));
    let (broker, _node) = (Broker::start(&bench, usize::MAX), bench.plug_in([], 20.0));
    let checks = json_lines(&mut bench.gateway("selftest --json"));
    let names = Vec::from_iter(checks.iter().map(|check| check["name"].as_str().unwrap()));
    assert_eq!(
        names,
        ["node inlet", "config", "store", "clock", "battery", "mqtt", "timer", "power-off"]
    );
    assert!(incidents(&broker.messages())[0].is_test() && !bench.path("off").exists());
}

#[test]
fn an_empty_battery_sends_a_last_notice_and_powers_off_and_a_swap_starts_afresh() {
    let bench = with_board(&format!("{SLEEP}\n{GAUGE}"));
    fs::write(bench.path("bat/capacity"), "2").unwrap();
    bench.append("sessions/3", "USER=pat\nCLASS=user\nSTATE=active\n");
    let (broker, _node) = (Broker::start(&bench, usize::MAX), bench.plug_in([], 20.0));
    let gateway = bench.start_gateway();
    assert_eq!(
        broker.wait_for_notice("battery_empty"),
        "The battery is at 2%. The gateway shuts down."
    );
    gateway.stop();
    fs::remove_file(bench.path("sessions/3")).unwrap();
    let gateway = bench.start_gateway();
    wait_for_power_off(&bench);
    assert_eq!(bench.read("rtc/wakealarm").trim(), "87400");
    gateway.stop();

    fs::write(bench.path("bat/capacity"), "99").unwrap();
    bench.edit("stay_up = '0 s'", "stay_up = '5 min'");
    let _gateway = bench.start_gateway();
    stdout(&mut bench.gateway("swap battery"));
    let battery = bench.wait_until("it answers", |_| true).power.battery.unwrap();
    assert_eq!((battery.percent, battery.economy), (Some(99), Economy::Normal));
}

#[test]
fn a_spill_pulses_the_sampler_offline_and_the_count_outlives_a_kill() {
    let bench = Bench::new(&format!(
        "{NODE}\nsampler = {{ pin = './pin', bottles = 5, wait = '0 s', pulse = '50 ms' }}"
    ));
    nix::unistd::mkfifo(&bench.path("pin"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let mut pin = fs::File::options().read(true).write(true).open(bench.path("pin")).unwrap();
    let _node = bench.plug_in([20], 1000.0);
    let gateway = bench.start_gateway();
    bench.wait_until("a bottle is taken", |health| health.power.bottles_left == Some(4));
    let mut levels = [0; 6];
    std::io::Read::read_exact(&mut pin, &mut levels).unwrap();
    assert_eq!(&levels, b"0\n1\n0\n");
    drop(gateway);
    let _gateway = bench.start_gateway();
    assert!(stdout(&mut bench.gateway("status")).contains("4 bottles left"));
    stdout(&mut bench.gateway("swap bottles"));
    assert!(stdout(&mut bench.gateway("status")).contains("5 bottles left"));
}

#[test]
fn systemd_hears_that_it_is_ready_and_its_watchdog_is_fed_only_while_the_gateway_turns() {
    let bench = Bench::new(NODE);
    let systemd = UnixDatagram::bind(bench.path("notify")).unwrap();
    let mut run = bench.command("sh", "-c");
    run.arg("WATCHDOG_PID=$$ exec \"$0\" run --config gateway.toml")
        .arg(env!("CARGO_BIN_EXE_spillwatch-gateway"));
    let gateway = bench.spawn(
        run.env("NOTIFY_SOCKET", bench.path("notify")).env("WATCHDOG_USEC", "200000"),
        "log",
    );
    let next = |seconds| {
        let mut message = [0; 64];
        systemd.set_read_timeout(Some(Duration::from_secs(seconds))).unwrap();
        systemd
            .recv(&mut message)
            .ok()
            .map(|length| String::from_utf8_lossy(&message[..length]).trim().to_owned())
    };
    assert_eq!(
        [next(60), next(60), next(60)].map(Option::unwrap),
        ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]
    );
    gateway.signal(Signal::SIGSTOP);
    let began = Instant::now();
    while next(1).is_some() {
        assert!(began.elapsed() < Duration::from_secs(30));
    }
}

fn life(config: &str, options: &str) -> Value {
    let bench = Bench::new("");
    bench.append("site.toml", config);
    json_lines(&mut bench.desk(format!("battery site.toml --json --days 6 {options}").trim()))
        .remove(0)
}

#[test]
fn the_shipped_config_is_calculated_to_last_two_weeks_with_one_probe_and_one_with_three() {
    let node =
        |code| format!("\n[nodes.n{code}]\ncode = {code}\nkind = 'serial'\nport = 'tty{code}'");
    for (config, days) in
        [(SHIPPED.into(), 14.0), (format!("{SHIPPED}{}{}", node(2), node(3)), 7.0)]
    {
        let report = life(&config, "");
        assert!(
            report["days"].as_f64().unwrap() >= days
                && report["trip_to_alert_s"][1].as_f64().unwrap() < 120.0,
            "{report}"
        );
        assert_eq!((&report["alerts"], &report["samples_lost"]), (&6.into(), &0.into()));
    }
}

#[test]
fn an_always_on_site_lasts_as_long_as_plain_arithmetic_says() {
    let config = "site = 'a'\nnodes.a = { kind = 'follow', folder = 'logs' }";
    let figures = "--set conversion=0.5 --set node.vendor_watts=0.25 --set node.adapter_watts=0 --set boards.pi-4.idle_watts=1";
    let report = life(config, &format!("--board pi-4 --capacity 120Wh {figures}"));
    assert!((report["days"].as_f64().unwrap() - 2.0).abs() < 1e-9, "{report}");
}

#[test]
fn a_reload_that_takes_sleep_away_after_a_power_off_that_never_came_takes_samples_again() {
    let bench = with_board(SLEEP);
    let node = bench.plug_in([], 20.0);
    let _gateway = bench.start_gateway();
    wait_for_power_off(&bench);
    bench.edit(SLEEP, "");
    stdout(&mut bench.gateway("reload"));
    let taken = node.taken();
    bench.wait_until("samples come", |health| health.nodes[0].samples > taken + 5);
}

#[test]
fn after_a_stop_from_outside_the_timers_wake_is_known_for_one_and_a_late_start_is_reported() {
    let bench = with_board("sleep = { timer = 'rtc', rtc = 'rtc' }");
    let (broker, _node) = (Broker::start(&bench, usize::MAX), bench.plug_in([], 20.0));
    let wake = |late_s: u64| {
        let alarm: u64 = bench.read("rtc/wakealarm").trim().parse().unwrap();
        fs::write(bench.path("rtc/since_epoch"), (alarm + late_s).to_string()).unwrap();
        bench.start_gateway()
    };
    bench.start_gateway().stop();
    let gateway = wake(20);
    wait_for_power_off(&bench);
    gateway.stop();
    let _gateway = wake(300);
    assert!(broker.wait_for_notice("woke_late").contains("5 min after its alarm"));
    let reason = bench.wait_until("it answers", |_| true).power.awake_because;
    assert_eq!(reason.unwrap(), "someone may want to log in");
}
