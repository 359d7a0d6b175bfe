//! Pushes and their trials.

use minisign::{KeyAlgorithm, KeyPair};
use spillwatch_engine::RemoteSettings;
use spillwatch_messages::push::{self, Kind, Order, Push, Receipt, State};
use spillwatch_messages::timestamp;
use spillwatch_simulator::site::Broker;

use super::cellular::{cellular, modem_site};
use super::*;

const CONFIG: &str = "spillwatch/test/push/config";

struct Operator(KeyPair);

impl Operator {
    /// Adds its key to the site's, and starts the site again.
    fn of(site: &mut Site) -> Self {
        let pair = KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519).unwrap();
        let mut keys = site.settings.remote.keys.clone();
        keys.push(pair.pk.to_base64().try_into().unwrap());
        site.settings.remote = RemoteSettings { keys, trial: 10 * MINUTE };
        site.trials.edit = Some(|toml, settings| {
            match toml {
                "keen" => settings.nodes[0].detection.sensitivity = 2.0,
                "thrifty" => settings.cellular.as_mut().unwrap().month.bytes = 1,
                _ => {}
            }
            Ok(())
        });
        restart(site);
        Self(pair)
    }

    fn seal(&self, serial: u64, order: Order) -> Vec<u8> {
        let push = Push { format: 1, site: "test".into(), serial, order };
        push.seal(|json| minisign::sign(None, &self.0.sk, json, None, None).map(String::from))
            .unwrap()
    }

    fn config(&self, serial: u64, toml: &str) -> Vec<u8> {
        self.seal(serial, Order::Config { toml: toml.into() })
    }
}

fn receipts(broker: &Broker) -> Vec<&Receipt> {
    broker
        .bodies()
        .filter_map(|it| if let Body::Receipt(it) = it { Some(it) } else { None })
        .collect()
}

fn states(broker: &Broker) -> Vec<State> {
    receipts(broker).iter().map(|receipt| receipt.state).collect()
}

fn last_word(site: &Site) -> String {
    receipts(&site.broker).last().unwrap().to_string()
}

fn dead_broker() -> Option<Broker> {
    let mut broker = Broker::default();
    broker.link = Link::Down;
    Some(broker)
}

#[test]
fn a_push_during_a_spill_is_applied_once_however_often_it_comes_and_the_incident_carries_on() {
    let mut site = site(&[HOUR..3 * HOUR]);
    let push = Operator::of(&mut site).config(5, "keen");
    site.run_for(HOUR + 10 * MINUTE);
    for delivery in 0..100 {
        site.broker.push(CONFIG, &push);
        site.run_for(MINUTE);
        if delivery % 30 == 1 {
            restart(&mut site);
        }
    }
    site.run_for(2 * HOUR);
    assert_eq!(
        (site.trials.started, states(&site.broker)),
        (1, vec![State::OnTrial, State::Applied])
    );
    assert_eq!((site.health().config.pushed, phases(&site)), (Some(5), vec![Phase::Closed]));
    assert_all_stored(&mut site, 0, "inlet");
}

#[test]
fn a_dead_broker_or_one_that_discards_ends_the_trial_and_is_given_nothing_to_lose() {
    let mut discarding = Broker::default();
    discarding.is_discarding = true;
    for (other, reason) in [(dead_broker(), "no route"), (Some(discarding), "access rules")] {
        let mut site = site(&[]);
        let push = Operator::of(&mut site).config(5, "move");
        site.trials.other_broker = other;
        site.broker.push(CONFIG, &push);
        site.run_for(9 * MINUTE);
        assert!(site.health().config.on_trial);
        site.run_for(70 * MINUTE);
        assert_eq!(states(&site.broker), [State::OnTrial, State::RolledBack]);
        assert!(last_word(&site).contains(reason), "{}", last_word(&site));
        assert_eq!((site.health().config.pushed, site.trials.started), (None, 1));
        let minutes = minutes_sent(&site);
        assert!(
            minutes.len() > 60
                && minutes
                    .iter()
                    .zip(0..)
                    .all(|(it, index)| it.time == timestamp(START_MS + index * 60_000))
        );
    }
}

#[test]
fn an_alert_does_not_sit_out_the_trial_of_a_dead_broker() {
    let mut site = site(&[HOUR..2 * HOUR]);
    let push = Operator::of(&mut site).config(5, "move");
    site.run_for(HOUR - MINUTE);
    site.trials.other_broker = dead_broker();
    site.broker.push(CONFIG, &push);
    site.run_for(2 * MINUTE);
    assert_eq!(phases(&site).len(), 1);
    assert!(last_word(&site).starts_with("rolled back: an alert could not wait"));
}

#[test]
fn a_power_cut_at_any_write_of_a_trial_ends_in_one_true_answer() {
    let mut answers = Vec::new();
    for writes in 0..40 {
        let mut site = site(&[]);
        let push = Operator::of(&mut site).config(5, "keen");
        site.run_for(MINUTE);
        site.disk.contents().writes_left = Some(writes);
        site.broker.push(CONFIG, &push);
        for _ in 0..20 {
            site.run_for(MINUTE);
            if !site.is_on() {
                site.power_on();
            }
        }
        let answer = *states(&site.broker).last().unwrap();
        let expected =
            if site.health().config.pushed.is_some() { State::Applied } else { State::RolledBack };
        assert_eq!((answer, site.trials.started <= 1), (expected, true), "after {writes} writes");
        answers.push(answer);
    }
    assert!(answers.contains(&State::Applied) && answers.contains(&State::RolledBack));
}

#[test]
fn a_push_waits_for_the_modem_and_is_settled_within_that_connection() {
    for (toml, other, answer) in [
        ("keen", None, "applied"),
        ("thrifty", None, "rolled back: the month's cellular budget is spent under it"),
        ("move", dead_broker(), "rolled back: the broker was not reached: no route"),
    ] {
        let mut site = modem_site(cellular(), &[]);
        let push = Operator::of(&mut site).config(5, toml);
        site.run_for(HOUR);
        site.trials.other_broker = other;
        site.broker.push(CONFIG, &push);
        site.run_for(5 * HOUR);
        assert_eq!(states(&site.broker), []);
        site.run_for(15 * MINUTE);
        assert_eq!((last_word(&site).as_str(), site.modem.is_on()), (answer, false));
    }
}

#[test]
fn a_model_file_is_downloaded_once_and_only_the_signed_one_is_taken() {
    let mut site = modem_site(cellular(), &[]);
    let operator = Operator::of(&mut site);
    let file = vec![7; 500_000];
    let order = |serial, file| {
        operator.seal(serial, Order::Model { node: None, sha256: push::sha256(file) })
    };
    site.broker.push(&push::model_file_topic("spillwatch", "test"), &file);
    for (serial, signed, answer) in
        [(1, &file[1..], "not the one that was signed"), (2, &file, "not a spillwatch model")]
    {
        site.broker.push(&Kind::Model.topic("spillwatch", "test"), &order(serial, signed));
        site.run_for(DAY);
        assert!(last_word(&site).contains(answer), "{}", last_word(&site));
    }
    assert_eq!(site.broker.downloads.iter().filter(|&&bytes| bytes == file.len()).count(), 2);
}

#[test]
fn an_oversized_message_is_reported_and_stops_neither_the_data_nor_the_next_push() {
    for mut site in [site(&[]), modem_site(cellular(), &[])] {
        let push = Operator::of(&mut site).config(5, "keen");
        site.broker.push(CONFIG, &vec![0; 2 << 20]);
        site.run_for(DAY + HOUR);
        assert!(minutes_sent(&site).len() >= 24 * 60 && notices(&site).contains(&"push_oversized"));
        site.broker.push(CONFIG, &push);
        site.run_for(6 * HOUR);
        assert_eq!(last_word(&site), "applied");
    }
}

#[test]
fn a_spare_key_works_and_removing_a_stolen_one_frees_the_serial_numbers_that_it_used() {
    let mut site = site(&[]);
    let (stolen, spare) = (Operator::of(&mut site), Operator::of(&mut site));
    site.broker.push(CONFIG, &stolen.config(u64::MAX, ""));
    site.run_for(MINUTE);
    site.broker.push(CONFIG, &spare.config(6, ""));
    site.run_for(MINUTE);
    assert!(last_word(&site).starts_with("refused: it is not newer"));
    assert_eq!(receipts(&site.broker).last().unwrap().last_serial, Some(u64::MAX));
    site.settings.remote.keys.remove(0);
    site.settings.config.pushed = None;
    restart(&mut site);
    site.broker.push(CONFIG, &spare.config(7, ""));
    site.run_for(MINUTE);
    assert_eq!(last_word(&site), "applied");
}

#[test]
fn a_flood_of_forgeries_gets_thirty_answers_an_hour_and_a_true_push_is_still_taken() {
    let mut site = site(&[]);
    let push = Operator::of(&mut site).config(5, "keen");
    for forgery in 0..1000 {
        site.broker.push(CONFIG, format!("forgery {forgery}").as_bytes());
        site.run_for(SECOND);
    }
    assert_eq!(states(&site.broker), [State::Refused; 30]);
    site.broker.push(CONFIG, &push);
    site.run_for(MINUTE);
    assert_eq!(last_word(&site), "applied");
}

#[test]
fn with_no_key_the_gateway_does_not_even_listen() {
    let mut site = site(&[]);
    site.broker.push(CONFIG, b"anything");
    site.run_for(HOUR);
    assert_eq!((states(&site.broker), site.broker.downloads.contains(&8)), (vec![], false));
}

#[test]
fn the_samples_of_a_past_range_are_sent_on_request_across_slices() {
    let mut site = site(&[]);
    site.settings.cap_bytes = 1 << 20;
    let operator = Operator::of(&mut site);
    site.run_for(DAY);
    let hour = |hours: i64| timestamp(START_MS + hours * 3_600_000);
    let mut ask = |serial, node: &str, to| {
        let order = Order::Samples { node: Some(node.into()), from: hour(2), to };
        site.broker.push(&Kind::Samples.topic("spillwatch", "test"), &operator.seal(serial, order));
        site.run_for(MINUTE);
        last_word(&site)
    };
    assert_eq!(ask(1, "outlet", hour(20)), "refused: there is no node `outlet`, only inlet");
    assert_eq!(ask(2, "inlet", hour(200)), "refused: the range must run forward, for 168h at most");
    assert_eq!(ask(3, "inlet", hour(20)), "applied: 32400 samples are queued");
    let wanted = stored(&site, "inlet")
        .into_iter()
        .filter(|it| (hour(2)..hour(20)).contains(&timestamp(it.wall_ms)));
    assert_eq!(sequences_sent(&site, false), Vec::from_iter(wanted.map(|it| it.sequence)));
}

#[test]
fn a_gateway_that_sleeps_stays_on_through_a_trial_and_its_rollback() {
    for (other, answer) in [(None, "applied"), (dead_broker(), "rolled back: the broker was not")] {
        let mut site = modem_site(cellular(), &[]);
        let push = Operator::of(&mut site).config(5, "keen");
        site.cut_power();
        let mut site = super::sleeping::asleep(site);
        site.trials.other_broker = other;
        site.broker.push(CONFIG, &push);
        site.run_for(6 * HOUR + 30 * MINUTE);
        assert!(last_word(&site).starts_with(answer) && !site.has_power(), "{}", last_word(&site));
    }
}
