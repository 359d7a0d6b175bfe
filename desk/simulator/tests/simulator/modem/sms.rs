use spillwatch_simulator::modem::{Service, Sms};

use super::*;

const NUMBER: &str = "+15550123";

fn text(text: &str) -> Task {
    Task::Text { number: NUMBER.into(), text: text.into() }
}

fn only(text: &str) -> [(String, String); 1] {
    [(NUMBER.into(), text.into())]
}

#[tokio::test]
async fn an_sms_starts_the_modem_and_needs_neither_data_nor_leave_to_roam() {
    let mut bench = Bench::off(|it| {
        (it.chatter, it.service, it.apn) = (true, Service::Roaming, Some("other".into()));
    });
    assert_eq!(bench.perform(text("inlet: AMMONIA, 93%")).await, Outcome::Texted);
    assert_eq!(bench.modem.texts(), only("inlet: AMMONIA, 93%"));
    assert!(!bench.modem.passes_data());
}

#[tokio::test]
async fn a_text_is_made_plain_and_short_and_cannot_break_out() {
    let mut bench = Bench::on(|_| {});
    let unruly = format!("a\x1a\rAT+CPOF\r\x1b\"b_c\" [5 µS] @$é{}", "x".repeat(200));
    assert_eq!(bench.perform(text(&unruly)).await, Outcome::Texted);
    assert_eq!(bench.modem.texts(), only(&format!("{:x<160}", "a  AT+CPOF  b-c (5 uS) ???")));
    assert_eq!(heard(&bench.modem, "AT+CPOF"), 0);
}

#[tokio::test]
async fn a_refused_sms_is_told_from_an_unconfirmed_one() {
    let mut bench = Bench::on(|it| (it.sms, it.chatter) = (Sms::Refused, true));
    assert_fails(bench.perform(text("one")).await, Fault::Network, "refuses the SMS");
    bench.modem.change(|it| it.sms = Sms::Unconfirmed);
    assert_fails(bench.perform(text("two")).await, Fault::Unconfirmed, "did not confirm");
    assert_eq!(bench.modem.texts(), only("two"));
}

#[tokio::test]
async fn without_a_prompt_the_sms_is_cancelled_and_no_text_is_written() {
    let mut bench = Bench::on(|it| (it.sms, it.chatter) = (Sms::PromptLost, true));
    assert_fails(bench.perform(text("spill")).await, Fault::Silent, "AT+CMGS");
    // A modem that still waited for the text would not take this for a command.
    std::fs::write(&bench.setup.port, "ATI\r").unwrap();
    until(|| heard(&bench.modem, "ATI") == 1).await;
    assert_eq!(bench.modem.texts(), []);
}

#[tokio::test]
async fn an_order_dropped_at_the_prompt_does_not_spoil_the_next() {
    let mut bench = Bench::on(|it| it.sms = Sms::PromptLost);
    bench.abandon(text("one"), |modem| heard(modem, "AT+CMGS") == 1).await;
    bench.modem.change(|it| it.sms = Sms::Sent);
    assert_eq!(bench.perform(text("two")).await, Outcome::Texted);
    assert_eq!(bench.modem.texts(), only("two"));
}
