use jiff::Timestamp;
use spillwatch_simulator::modem::{NetworkTime, Service};

use super::*;

fn login(password: &str) -> Option<(String, String)> {
    Some(("meter".into(), password.into()))
}

#[tokio::test]
async fn attaching_reports_the_network_and_its_time_through_any_chatter() {
    let time = NetworkTime { ahead_ms: 86_400_000, zone_quarters: -14 };
    let mut bench = Bench::off(|it| (it.chatter, it.network_time) = (true, Some(time)));
    let tomorrow = || Timestamp::now().as_millisecond() + time.ahead_ms;
    let earliest = tomorrow() - 1000;
    let network = bench.attach(Remedy::None).await;
    assert!((earliest..=tomorrow()).contains(&network.time_ms.unwrap()));
    assert_eq!(network.operator.as_deref(), Some("Simulated, Ltd"));
    assert_eq!((network.signal_dbm, network.roaming), (Some(-79), false));
    assert_eq!(heard(&bench.modem, "AT+CNMI=2,0,"), 1);

    let path = bench.modem.data_path();
    assert!(path.passes_data());
    drop(bench);
    assert!(!path.passes_data());
}

#[tokio::test]
async fn a_network_that_tells_no_time_gives_none() {
    let mut bench = Bench::on(|it| it.network_time = None);
    assert_eq!(bench.attach(Remedy::None).await.time_ms, None);
}

#[tokio::test]
async fn attaching_again_disturbs_nothing() {
    let mut bench = Bench::on(|it| (it.apn, it.login) = (Some("iot".into()), login("a,b")));
    bench.restart(|setup| (setup.apn, setup.login) = (Some("iot".into()), login("a,b")));
    bench.attach(Remedy::None).await;
    let changes = ["AT+CFUN=", "AT+CGDCONT=", "AT+CGAUTH=", "AT+CGACT="];
    let before = changes.map(|change| heard(&bench.modem, change));
    bench.restart(|_| {});
    bench.attach(Remedy::None).await;
    assert_eq!(changes.map(|change| heard(&bench.modem, change)), before);
    assert!(bench.modem.passes_data());
    assert_eq!(bench.modem.key_presses(), 0);
}

#[tokio::test]
async fn a_wrong_login_is_reported_without_its_password_and_can_be_corrected() {
    let mut bench = Bench::on(|it| (it.lte, it.login) = (false, login("sesame")));
    bench.restart(|setup| setup.login = login("barley"));
    let reason = assert_fails(bench.perform(ATTACH).await, Fault::Network, "check the APN");
    assert!(!reason.contains("barley") && !bench.modem.passes_data());
    bench.restart(|setup| setup.login = login("sesame"));
    bench.attach(Remedy::None).await;
    assert!(bench.modem.passes_data());
}

#[tokio::test]
async fn values_that_could_break_out_never_reach_the_modem() {
    let mut bench = Bench::on(|_| {});
    for (apn, login) in [(Some("a\"\rAT+CPOF".into()), None), (None, login("a\"b"))] {
        bench.restart(|setup| (setup.apn, setup.login) = (apn, login));
        assert_fails(bench.perform(ATTACH).await, Fault::Network, "not fit");
    }
    let text = Task::Text { number: "112\"\rAT+CPOF".into(), text: "spill".into() };
    assert_fails(bench.perform(text).await, Fault::Network, "not a phone number");
    assert_eq!(heard(&bench.modem, "AT"), 0);
}

#[tokio::test]
async fn a_search_and_a_brief_denial_are_waited_out() {
    for service in [Service::Searching, Service::Denied] {
        let mut bench = Bench::on(|it| it.service = service);
        let asked = |modem: &PtyModem| heard(modem, "AT+CGREG?") > 0;
        let find = async |modem: &PtyModem| modem.change(|it| it.service = Service::Home);
        assert!(matches!(bench.perform_with(ATTACH, asked, find).await, Outcome::Attached(_)));
    }
}

#[tokio::test]
async fn a_lasting_denial_is_reported() {
    let mut bench = Bench::on(|it| (it.service, it.chatter) = (Service::Denied, true));
    assert_fails(bench.perform(ATTACH).await, Fault::Network, "denies registration");
}

#[tokio::test]
async fn data_roams_only_when_allowed() {
    let mut bench = Bench::on(|it| it.service = Service::Roaming);
    assert_fails(bench.perform(ATTACH).await, Fault::Network, "roaming");
    assert!(!bench.modem.passes_data());
    bench.restart(|setup| setup.roaming = true);
    assert!(bench.attach(Remedy::None).await.roaming && bench.modem.passes_data());
}

#[tokio::test]
async fn a_port_that_vanishes_fails_the_order_and_serves_again_when_it_is_back() {
    let mut bench = Bench::on(|it| it.service = Service::Searching);
    let searching = |modem: &PtyModem| heard(modem, "AT+CEREG?") > 0;
    let outcome = bench.perform_with(ATTACH, searching, async |modem| modem.unplug()).await;
    assert_fails(outcome, Fault::Silent, "vanished");
    bench.modem.change(|it| it.service = Service::Home);
    bench.modem.plug_in();
    bench.attach(Remedy::None).await;
    assert_eq!(bench.modem.power_ups(), 0);
}
