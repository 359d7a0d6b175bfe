//! SMS, when no link has delivered an alert.

use spillwatch_engine::{CellularSettings, SmsSettings};
use spillwatch_lorawan::Region;

use super::cellular::{cellular, modem_site};
use super::lorawan::{lora, lora_site};
use super::*;

const DUTY: &str = "+447700900001";
const SPARE: &str = "+447700900002";

fn with_sms() -> CellularSettings {
    let sms =
        SmsSettings { to: vec![DUTY.into(), SPARE.into()], after: 10 * MINUTE, most_a_day: 6 };
    CellularSettings { sms: Some(sms), ..cellular() }
}

fn offline(spills: &[Range<Duration>]) -> Site {
    let mut site = modem_site(with_sms(), spills);
    site.broker.link = Link::Down;
    site.power_on();
    site
}

fn times(site: &Site, number: &str) -> Vec<Duration> {
    site.modem.texts.iter().filter(|(_, to, _)| to == number).map(|(at, ..)| *at).collect()
}

#[test]
fn an_alert_that_no_link_delivers_is_texted_once_to_each_number_even_across_a_restart() {
    let mut site = offline(&[HOUR..2 * HOUR]);
    site.run_for(HOUR + 6 * MINUTE);
    restart(&mut site);
    site.run_for(4 * MINUTE);
    assert_eq!(site.modem.texts, []);
    site.run_for(3 * MINUTE);
    let incident = site.health().open_incidents[0].incident;
    let (_, number, text) = &site.modem.texts[0];
    assert_eq!(number, DUTY);
    assert_eq!(*text, format!("test: a spill, at inlet, 10 min ago. Incident {incident}"));
    restart(&mut site);
    site.run_for(DAY);
    assert_eq!((times(&site, DUTY).len(), times(&site, SPARE).len()), (1, 1));
    site.broker.link = Link::Up;
    site.run_for(HOUR);
    assert_eq!((phases(&site), notices(&site).contains(&"sms_sent")), (vec![Phase::Closed], true));
}

#[test]
fn an_alert_that_mqtt_or_lorawan_has_delivered_is_not_texted() {
    let spills = [HOUR..2 * HOUR];
    let mut by_mqtt = offline(&spills);
    by_mqtt.broker.link = Link::Up;
    let mut by_lorawan = lora_site(lora(Region::Eu868), during(&spills), 1);
    by_lorawan.settings.cellular = Some(with_sms());
    by_lorawan.power_on();
    for mut site in [by_mqtt, by_lorawan] {
        site.run_for(4 * HOUR);
        assert_eq!(site.modem.texts, []);
    }
}

#[test]
fn a_modem_with_no_broker_texts_when_the_radio_is_not_heard() {
    let mut site = lora_site(lora(Region::Eu868), during(&[HOUR..2 * HOUR]), 1);
    (site.settings.cellular, site.air) = (Some(with_sms()), None);
    site.power_on();
    site.run_for(4 * HOUR);
    assert!(site.modem.texts.len() == 2 && site.modem.time_on < MINUTE && !site.modem.is_on());
}

#[test]
fn a_storm_of_alerts_keeps_to_the_daily_limit_and_later_texts_count_the_rest() {
    let mut site = modem_site(with_sms(), &[]);
    site.boards = vec![board(1, every(HOUR))];
    (site.boards[0].port, site.broker.link) = (Some(0), Link::Down);
    site.power_on();
    for _ in 0..10 {
        site.run_for(5 * HOUR);
        restart(&mut site);
    }
    let times = times(&site, DUTY);
    assert!(
        times.len() > 10 && times.windows(7).all(|run| run[6] - run[0] > DAY - MINUTE),
        "{times:?}"
    );
    assert!(site.modem.texts.iter().any(|(.., text)| text.contains(" more.")));
}

#[test]
fn a_wrong_number_holds_up_no_other() {
    let mut site = offline(&[HOUR..2 * HOUR]);
    site.modem.wrong_numbers = vec![DUTY.into()];
    site.run_for(HOUR + 14 * MINUTE);
    assert_eq!(times(&site, SPARE).len(), 1);
    site.run_for(3 * DAY);
    let is_text =
        |order: &spillwatch_modem::Order| matches!(order.task, spillwatch_modem::Task::Text { .. });
    let last_try = site.modem.orders.iter().rfind(|(_, order)| is_text(order)).unwrap();
    assert!(last_try.0 < DAY + 2 * HOUR);
}
