use serde_json::json;
use spillwatch_simulator::{Substance, write_campaign};

use super::webdriver::Browser;
use super::*;

const NOTE: &str = "<img src=x onerror=alert(1)> Crew sent.";

#[test]
fn a_spill_goes_from_a_simulated_node_to_an_acknowledged_incident_and_a_training_run() {
    let bench = Bench::new("");
    let taught = ["ammonia", "nelsen"].map(|name| Substance::named(name).unwrap());
    write_campaign(&bench.path("runs"), &taught, 5, 1).unwrap();
    bench.append(
        "fleet/sites/mill/own.toml",
        format!("nodes.inlet = {{ kind = 'serial', port = {:?} }}", bench.path("tty")),
    );
    stdout(&mut bench.desk("train runs --out fleet/site.model"));
    let template = "data_dir = 'data'\ndetection.model = 'site.model'\nstore.commit_every = '1 s'";
    let logins = "[web.logins]\nduty = 'correct-horse-battery'";
    let _fleet =
        Fleet::provision(&bench, "site,address,links\nmill,2 Mill Lane,mqtt\n", template, logins);
    let station = Station::start(&bench, CONFIG);
    try_for_a_while(|| (bench.read("station.log").matches(" works").count() == 2).then_some(()))
        .unwrap();

    let browser = Browser::start(&bench);
    browser.open(&station.url.replace("//", "//duty:correct-horse-battery@"));
    browser.see("h1", "Nothing needs attention");
    browser.evaluate("window.isSamePage = true");
    let _node = bench.plug_in([15], 300.0);
    let run = "run --config fleet/sites/mill/gateway.toml";
    let _gateway = bench
        .spawn(&mut bench.command(env!("CARGO_BIN_EXE_spillwatch-gateway"), run), "gateway.log");
    browser.see("#attention", "AMMONIA");
    browser.see("#attention", "2 Mill Lane");
    browser.see("#sites", "1 of 1");
    assert_eq!(
        browser.evaluate("[window.isSamePage, document.title]"),
        json!([true, "(1) Fleet · spillwatch"])
    );

    browser.click("#attention li a");
    browser.type_into("textarea", NOTE);
    browser.see("#arrivals", "Over: AMMONIA");
    browser.see("#verdict .figures", "Runner-up\nNELSEN");
    browser.see("#readings", "The baseline is the median of the 25 samples");
    assert_eq!(browser.evaluate("document.querySelectorAll('path.baseline[d^=M]').length"), 10);
    browser.click("form.stack button");
    browser.see("#written", NOTE);
    browser.click("#verdict button");
    browser.see("#verdict", "acknowledged by duty");
    browser.type_into("[name=lab_result]", "Ammonium hydroxide\n");
    browser.click("a[href$='run.csv']");
    let download = "downloads/Ammonium_hydroxide_1.csv";
    try_for_a_while(|| bench.path(download).exists().then_some(())).unwrap();
    assert_eq!(bench.name_learned(download), "Ammonium hydroxide");

    browser.click("#verdict a[href^='/sites/']");
    browser.see("#readings", "OFFCHIP_GOLD_200Hz_IN-PHASE");
    let shown_ms = || {
        browser.evaluate(
            "[...document.querySelectorAll('.zoom')].map(it => it.dataset.to - it.dataset.from)[0]",
        )
    };
    browser.drag(".zoom .channel svg", 100);
    try_for_a_while(|| {
        browser.evaluate("location.search").as_str()?.contains("from=").then_some(())
    })
    .unwrap();
    let tenth = shown_ms().as_f64().unwrap();
    browser.drag(".zoom .channel svg", 100);
    let part = try_for_a_while(|| shown_ms().as_f64().filter(|ms| *ms != tenth)).unwrap();
    assert!((0.08..0.11).contains(&(part / tenth)), "{part} of {tenth}");
    browser.click("form.inline button");
    browser.see("#state", "Nobody is notified until");

    browser.become_a_phone();
    for path in ["/sites/mill", "/incidents/1", "/incidents", "/"] {
        browser.open(&format!("{}{path}", station.url));
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 360, "{path}");
    }
    browser.see("h1", "Nothing needs attention");
    assert_eq!(browser.complaints(), json!([]));

    // The browser has the login by now, and would send it along for any page.
    let form = format!(
        "<form method=post action='{}/incidents/1'><button name=note value=forged>",
        station.url
    );
    browser.open(&format!("data:text/html,{form}"));
    browser.click("button");
    browser.see("main", "another site's page cannot change anything");

    browser.open(&station.url);
    station.process.stop();
    browser.see("#offline", "The station does not answer");
}
