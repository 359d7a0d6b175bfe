use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use spillwatch_fleet::Register;
use spillwatch_simulator::{Substance, write_campaign};

use crate::support::*;

const SITES: &str = include_str!("../../configs/sites.csv");

fn provision(bench: &Bench, sites: impl AsRef<[u8]>) -> std::process::Command {
    fs::write(bench.path("sites.csv"), sites).unwrap();
    bench.desk("provision sites.csv")
}

fn register(bench: &Bench) -> Register {
    Register::read(&bench.path("fleet/register.toml")).unwrap()
}

/// Each is checked to be its owner's alone.
fn files(bench: &Bench) -> BTreeMap<PathBuf, Vec<u8>> {
    let all = walkdir::WalkDir::new(bench.path("fleet")).into_iter().map(Result::unwrap);
    all.inspect(|it| assert_eq!(it.metadata().unwrap().permissions().mode() & 0o77, 0, "{it:?}"))
        .filter_map(|it| Some((it.path().to_owned(), fs::read(it.path()).ok()?)))
        .collect()
}

#[test]
fn each_site_gets_a_sound_configuration_and_keys_that_a_second_run_keeps() {
    let bench = Bench::new("");
    assert!(stdout(&mut provision(&bench, SITES)).contains("3 sites to fleet: 3 with new keys"));
    for site in ["mill-lane-2", "ford-road", "plant-inlet"] {
        let check = format!("check --config fleet/sites/{site}/gateway.toml");
        stdout(&mut bench.command(env!("CARGO_BIN_EXE_spillwatch-gateway"), &check));
    }
    let key = bench.read("fleet/sites/mill-lane-2/lorawan-key");
    let row =
        format!("70B3D57ED0000001;0000000000000000;mill-lane-2;MAC_V1_0_4;RP002_V1_0_3;{key}");
    assert!(bench.read("fleet/things-stack.csv").contains(&row));
    assert!(
        bench.read("fleet/chirpstack.jsonl").contains(&format!("\"nwkKey\":\"{}\"", key.trim()))
    );
    assert_ne!(key, bench.read("fleet/sites/ford-road/lorawan-key"));
    let links = Vec::from_iter(
        register(&bench).sites.into_values().map(|it| (it.mqtt, it.dev_eui.is_some())),
    );
    assert_eq!(links, [(false, true), (true, true), (true, false)]);

    let before = files(&bench);
    fs::set_permissions(bench.path("fleet/station.password"), fs::Permissions::from_mode(0o644))
        .unwrap();
    assert!(stdout(&mut provision(&bench, SITES)).contains("0 with new keys"));
    assert!(files(&bench) == before);
}

#[test]
fn codes_and_euis_outlive_changes_of_the_list_and_a_site_that_leaves_loses_its_login() {
    let bench = Bench::new("");
    stdout(&mut provision(&bench, "site,nodes\na,inlet outlet\nb,"));
    let first = register(&bench);
    stdout(&mut provision(&bench, "site,nodes\na,tank outlet"));
    assert_eq!(
        register(&bench).sites["a"].nodes,
        [("outlet".into(), 2), ("tank".into(), 3)].into()
    );
    let config: toml::Table = bench.read("fleet/sites/a/gateway.toml").parse().unwrap();
    assert!(
        config["nodes"]["outlet"]["port"].to_string().contains("0:1.2:1.0"),
        "it has not moved"
    );
    assert!(!bench.read("fleet/mosquitto/spillwatch.passwords").contains("\nb:"));
    stdout(&mut provision(&bench, "site,nodes\nb,\na,inlet outlet"));
    assert_eq!(toml::to_string(&register(&bench)), toml::to_string(&first));
}

#[test]
fn the_template_and_a_sites_own_file_set_the_pace_the_model_and_the_broker() {
    let bench = Bench::new("");
    stdout(&mut provision(&bench, "site\na\nb"));
    let taught = ["ammonia", "nelsen"].map(|name| Substance::named(name).unwrap());
    write_campaign(&bench.path("runs"), &taught, 3, 1).unwrap();
    stdout(&mut bench.desk("train runs --out fleet/site.model"));
    let template = include_str!("../../configs/sleeping.toml")
        .replace("broker.example.org", "sewers.example.org");
    fs::write(
        bench.path("fleet/template.toml"),
        format!("detection.model = 'site.model'\n{template}"),
    )
    .unwrap();
    bench.append("fleet/sites/b/own.toml", "modem.connect_every = '2 h'");
    stdout(&mut bench.desk("provision sites.csv"));

    let Register { substances, sites } = register(&bench);
    assert_eq!(substances["AMMONIA"], 31252);
    let minutes = |span: Option<spillwatch_daemon::Span>| span.unwrap().0.as_secs() / 60;
    let paces = Vec::from_iter(
        sites.values().map(|it| (minutes(it.health_every), minutes(it.heartbeat_every))),
    );
    assert_eq!(paces, [(1440, 90), (120, 90)]);
    assert_eq!(
        fs::read(bench.path("fleet/sites/b/site.model")).unwrap(),
        fs::read(bench.path("fleet/site.model")).unwrap()
    );
    assert!(bench.read("fleet/station.toml").contains("sewers.example.org"));
}

#[test]
fn what_someone_has_edited_is_never_written_over() {
    let bench = Bench::new("");
    stdout(&mut provision(&bench, "site\na"));
    bench.append("fleet/station.toml", "# mine");
    stdout(&mut provision(&bench, "site\na\nb"));
    assert!(bench.read("fleet/station.toml").ends_with("# mine"));
    bench.append("fleet/sites/b/gateway.toml", "[store]\ncap = '2 GB'");
    let before = files(&bench);
    assert!(
        refusal(&mut provision(&bench, "site\na\nc\nb"))
            .contains("sites/b/gateway.toml has been edited")
    );
    assert!(files(&bench) == before);
}

#[test]
fn a_list_as_a_spreadsheet_saves_it_gives_the_same_register() {
    let clean = "site,address,latitude,longitude,nodes,dev_eui\na,\"Rue d'Été, 2\",41.5,-0.25,in out,70B3D57ED0000001\n";
    let saved = "Manholes, 2027;;\r\n\r\n;Site Name;Notes;LAT;Long.;Address;Nodes;Dev EUI\r\n;;;;\r\n\
                 ; a ;deep;41,5;0,25° W;Rue d'Été, 2;in, out;70:b3:d5:7e:d0:00:00:01\r\n;;;;\r\n";
    let wide = Vec::from_iter(
        format!("\u{feff}{}", saved.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes),
    );
    let [clean, saved, wide] = [clean.as_bytes(), saved.as_bytes(), &wide].map(|sites| {
        let bench = Bench::new("");
        stdout(&mut provision(&bench, sites));
        bench.read("fleet/register.toml")
    });
    assert!(clean.contains("longitude = -0.25") && clean == saved && clean == wide, "{saved}");
}

#[test]
fn a_mistake_is_named_by_its_line_and_nothing_is_written() {
    for (sites, problem) in [
        (&b"manhole\na"[..], "no row is a header with a column `site`"),
        (b"site\n\n\nMill Lane", "sites.csv:4: Mill Lane: a name has up to 48"),
        (b"site\n../a", "a name has up to 48"),
        (b"site\na\nA", "sites.csv:3: a is on line 2 too"),
        (b"site\nstation", "the broker's own logins"),
        (b"site,address\na,2, Mill Lane", "sites.csv:2: it has more cells than the header"),
        (b"site,address\na,\"Mill Lane\nb,Ford Road", "a quote"),
        (b"site,address\na,Rue d'\xc9t\xe9", "not text in UTF-8"),
        (b"site,latitude,longitude\na,91,0", "latitude: expected decimal degrees"),
        (
            "site,latitude,longitude\na,91,0\nb,41,13°5".as_bytes(),
            "sites.csv:3: longitude: expected",
        ),
        (b"site,latitude\na,41", "both latitude and longitude"),
        (b"site,dev_eui\na,7.03E+15", "dev_eui: expected 16 hexadecimal"),
        (
            b"site,dev_eui\na,70B3D57ED0000001\nb,70b3d57ed0000001",
            "sites.csv:3: DevEUI 70B3D57ED0000001 is on line 2",
        ),
        (b"site,links\na,wifi", "expected mqtt, lorawan or both"),
        (b"site,nodes\na,in.", "sites.csv:2: nodes: in.: a name has"),
        (b"site,nodes\na,in in", "in is there twice"),
    ] {
        let bench = Bench::new("");
        let error = refusal(&mut provision(&bench, sites));
        assert!(error.contains(problem) && !bench.path("fleet").exists(), "{problem}: {error}");
    }
}
