use spillwatch_simulator::modem::Sim;

use super::*;

const RIGHT: &str = "4711";

fn locked(tries: u8, configured: &str) -> Bench {
    let mut bench = Bench::on(|it| {
        (it.sim, it.pin_tries_left) = (Sim::Pin(RIGHT.into()), tries);
        // Among it is an SMS that reads "+CPIN: READY".
        it.chatter = true;
    });
    bench.restart(|setup| setup.pin = Some(configured.into()));
    bench
}

async fn attach_with_new_pin(bench: &mut Bench, pin: &str) -> Outcome {
    bench.restart(|setup| setup.pin = Some(pin.into()));
    bench.driver.perform(&Order { task: ATTACH, pin_is_new: true }).await
}

#[tokio::test]
async fn a_missing_sim_is_reported() {
    let mut bench = Bench::on(|it| it.sim = Sim::Absent);
    assert_fails(bench.perform(ATTACH).await, Fault::Sim, "there is no SIM");
}

#[tokio::test]
async fn the_pin_is_entered_only_when_the_sim_asks() {
    let mut bench = locked(3, RIGHT);
    for (remedy, entries) in [(Remedy::None, 1), (Remedy::None, 1), (Remedy::RadioReset, 2)] {
        bench.attach(remedy).await;
        assert_eq!(heard(&bench.modem, "AT+CPIN="), entries);
    }
}

#[tokio::test]
async fn a_wrong_pin_costs_one_try_and_a_corrected_one_gets_the_second() {
    let mut bench = locked(3, "9999");
    let reason = assert_fails(bench.perform(ATTACH).await, Fault::PinRefused, "correct `pin`");
    assert!(!reason.contains("9999"));
    bench.restart(|_| {});
    assert_fails(bench.perform(ATTACH).await, Fault::Sim, "already refused");
    assert_eq!(bench.modem.pin_tries_left(), 2);
    assert!(matches!(attach_with_new_pin(&mut bench, RIGHT).await, Outcome::Attached(_)));
    assert_eq!(bench.modem.pin_tries_left(), 3);
}

#[tokio::test]
async fn the_last_try_is_never_used() {
    let mut bench = locked(2, "9999");
    assert_fails(attach_with_new_pin(&mut bench, "8888").await, Fault::PinRefused, "in a phone");
    assert_fails(attach_with_new_pin(&mut bench, RIGHT).await, Fault::Sim, "one try left");
    assert_eq!(bench.modem.pin_tries_left(), 1);
}

#[tokio::test]
async fn nothing_is_entered_when_blocked_or_in_doubt() {
    let cases = [(0, true, RIGHT, "PUK"), (3, false, RIGHT, "how many"), (3, true, "4\"", "set")];
    for (tries, tells, pin, words) in cases {
        let mut bench = locked(tries, pin);
        bench.modem.change(|it| it.tells_pin_tries = tells);
        assert_fails(attach_with_new_pin(&mut bench, pin).await, Fault::Sim, words);
        assert_eq!(heard(&bench.modem, "AT+CPIN="), 0);
    }
}

#[tokio::test]
async fn the_simulated_sim_locks_on_a_less_careful_driver() {
    let bench = locked(3, RIGHT);
    let mut port = std::fs::File::options().write(true).open(&bench.setup.port).unwrap();
    while bench.modem.pin_tries_left() > 0 {
        std::io::Write::write_all(&mut port, b"AT+CPIN=\"0000\"\r").unwrap();
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    std::io::Write::write_all(&mut port, b"AT+CPIN=\"4711\"\r").unwrap();
    until(|| heard(&bench.modem, "AT+CPIN=\"4711\"") == 1).await;
    assert_eq!(bench.modem.pin_tries_left(), 0);
}
