use super::WittyPi;
use super::fake::Fake;

const NOON: &str = "2027-03-15T12:00:00";

fn attach(fake: Fake) -> Result<WittyPi<Fake>, String> {
    WittyPi::identify(fake, |fake| {
        fake.is_system_up = true;
        Ok(())
    })
}

fn witty_pi(time: &str) -> WittyPi<Fake> {
    attach(Fake::at(time)).unwrap()
}

fn wake(witty: &mut WittyPi<Fake>, after: i64) -> String {
    witty.arm(after).unwrap();
    witty.chip.sleep().expect("it never woke").to_string()
}

#[test]
fn it_wakes_on_time_across_the_ends_of_days_months_and_years() {
    for (now, after, then) in [
        ("2027-03-19T09:58:59", 60, "2027-03-19T09:59:59"),
        ("2027-04-30T23:50:00", 900, "2027-05-01T00:05:00"),
        ("2027-02-28T18:00:00", 86_400, "2027-03-01T18:00:00"),
        ("2028-02-28T18:00:00", 86_400, "2028-02-29T18:00:00"),
        ("2027-12-31T23:59:00", 60, "2028-01-01T00:00:00"),
    ] {
        assert_eq!(wake(&mut witty_pi(now), after), then);
    }
}

#[test]
fn no_alarm_is_set_for_the_last_second_of_a_month() {
    assert_eq!(wake(&mut witty_pi("2027-06-30T23:58:59"), 60), "2027-07-01T00:00:00");
}

#[test]
fn a_spent_alarm_is_replaced() {
    let mut witty = witty_pi(NOON);
    witty.chip.registers[27..31].copy_from_slice(&[0x30, 0x05, 0x12, 0x15]);
    witty.chip.registers[9] = 1;
    assert_eq!(wake(&mut witty, 600), "2027-03-15T12:10:00");
}

#[test]
fn a_start_signals_and_clears_all_but_the_wake_alarm() {
    let mut witty = witty_pi(NOON);
    witty.chip.registers[27..41].fill(1);
    witty.chip.registers[55] = 0xc0;
    witty.started().unwrap();

    assert!(witty.chip.is_system_up);
    assert_eq!(witty.chip.registers[27..41], [1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0]);
    assert_eq!(witty.chip.registers[55], 0x80);
}

#[test]
fn a_clock_without_the_time_gives_no_count_and_is_restarted_for_an_alarm() {
    let (power_lost, stopped, twelve_hour) = ((58, 0x80), (54, 0x20), (54, 0x02));
    let (no_month, not_bcd) = ((63, 0), (59, 0x1a));
    for (register, value) in [power_lost, stopped, twelve_hour, no_month, not_bcd] {
        let mut witty = witty_pi(NOON);
        witty.chip.registers[register] = value;
        assert!(witty.seconds().unwrap_err().contains("lost the time"));
        assert!(wake(&mut witty, 3600).starts_with("2000-01-01T01:00:0"));
    }
}

#[test]
fn a_carry_in_the_middle_of_a_reading_does_not_tear_it() {
    let before = witty_pi("2027-12-31T23:59:59").seconds().unwrap();
    for reads_to_go in 1..=20 {
        let mut witty = witty_pi("2027-12-31T23:59:59");
        witty.chip.reads = witty.chip.reads_a_second - reads_to_go;
        assert!((0..=1).contains(&(witty.seconds().unwrap() - before)));
        assert_eq!(witty.seconds(), Ok(before + 1));
    }
}

#[test]
fn a_dead_crystal_fails_the_alarm_though_no_flag_says_so() {
    let mut witty = witty_pi(NOON);
    witty.chip.reads_a_second = usize::MAX;
    assert!(witty.arm(600).unwrap_err().contains("stands still"));
}

#[test]
fn a_register_that_does_not_change_fails_the_alarm() {
    for (register, value, cause) in [
        (30, 0x01, "wake alarm"),
        (35, 0x15, "shutdown alarm"),
        (9, 1, "spent"),
        (54, 0x20, "lost the time"),
    ] {
        let mut witty = witty_pi(NOON);
        witty.chip.registers[usize::from(register)] = value;
        witty.chip.stuck = Some(register);
        assert!(witty.arm(600).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn another_chip_is_refused_but_a_wiped_id_is_not() {
    for (id, is_accepted) in [(0x51, false), (0xff, false), (0, true)] {
        let mut fake = Fake::at(NOON);
        fake.registers[0] = id;
        assert_eq!(attach(fake).is_ok(), is_accepted, "{id}");
    }
}
