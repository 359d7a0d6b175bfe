use spillwatch_engine::Event;

use super::*;

fn lines_site() -> Site {
    let mut settings = settings(&["tank"]);
    settings.nodes[0].kind = Kind::Lines { channels: vec!["pH".into(), "EC".into()], period: None };
    let mut site = Site::new(settings, Vec::new(), 1);
    site.bare_ports.insert(0);
    site.power_on();
    site
}

fn print(site: &mut Site, text: impl AsRef<[u8]>) {
    site.send(Event::Bytes { port: 0, bytes: text.as_ref().into() });
    site.run_for(SECOND);
}

fn readings(site: &mut Site) -> Vec<String> {
    flush(site);
    stored(site, "tank").iter().map(|sample| format!("{:?}", sample.readings)).collect()
}

#[test]
fn lines_are_read_as_boards_print_them_and_a_missing_reading_is_a_gap() {
    let mut site = lines_site();
    site.run_for(SECOND);
    for text in [
        "7.1,450\n",
        "pH,EC\r\n",
        " 7.2 , 451 ,\r\n",
        "ec=452,pH:7",
        ".3\r",
        "nan,453\n",
        "7.5,\n",
        "inf,ovf\n",
    ] {
        print(&mut site, text);
    }
    print(&mut site, b"\xff\x00boot\x92 mode:(3)\n1,2,3\n7.6\n");
    print(
        &mut site,
        "configsip: 0, SPIWP:0xee\nmode:DIO, clock div:1\nload:0x3fff0030,len:1344\nready,1\npH:1,pH:2\n",
    );
    let expected = [
        "[7.1, 450.0]",
        "[7.2, 451.0]",
        "[7.3, 452.0]",
        "[NaN, 453.0]",
        "[7.5, NaN]",
        "[NaN, NaN]",
    ];
    assert_eq!(readings(&mut site), expected);
    assert_eq!(stored(&site, "tank")[0].wall_ms, START_MS + 1000);
}

#[test]
fn the_end_of_a_line_that_was_under_way_or_too_long_is_no_sample() {
    let mut site = lines_site();
    print(&mut site, "1,450\n7.2,451\n");
    print(&mut site, format!("{}7.3,452\n7.4,453\n", " ".repeat(600)));
    assert_eq!(readings(&mut site), ["[7.2, 451.0]", "[7.4, 453.0]"]);
}

#[test]
fn lines_with_the_wrong_number_of_readings_are_reported_with_an_example() {
    let mut site = lines_site();
    (0..30).for_each(|_| print(&mut site, "7.1,450,19.5\n"));
    assert_eq!(
        site.health().nodes[0].problem.as_deref(),
        Some(r#"Lines like "7.1,450,19.5" are not readings of pH, EC."#)
    );
}

#[test]
fn a_spill_on_a_lines_node_stays_one_incident_across_a_restart() {
    let mut site = lines_site();
    for second in 0..4000 {
        if second == 2300 {
            restart(&mut site);
        }
        let level = if (2000..2600).contains(&second) { 1900 } else { 450 };
        print(&mut site, format!("7.{},{}\n", second * 7 % 3, level + second * 13 % 5));
    }
    assert_eq!(phases(&site), [Phase::Closed]);
}
