use std::path::Path;

use super::*;
use crate::Config;

#[test]
fn the_example_is_valid_with_every_line_in_force() {
    let example = include_str!("../../../../configs/station.toml");
    let is_setting = |line: &&str| !line.starts_with(' ') && !line.is_empty();
    let lines =
        example.lines().map(|line| line.strip_prefix('#').filter(is_setting).unwrap_or(line));
    let config =
        Config::parse(Path::new("/etc/station.toml"), &Vec::from_iter(lines).join("\n")).unwrap();
    assert_eq!((config.database(), config.webhooks.len()), ("/etc/station.db".into(), 1));
    assert!(Config::parse(Path::new("a"), example).unwrap().web.listen.ip().is_loopback());
}

#[test]
fn a_mistake_is_refused_by_its_key_and_no_secret_is_repeated() {
    let email = "email = { server = 'mail', from = 'a@b.org', to = ['c@d.org'], username = 'a', password = 'hush' }";
    for (text, problem) in [
        ("web.listen = '0.0.0.0:80'", "web.listen: others can reach 0.0.0.0"),
        ("web.listen = '[::]:80'", "web.listen: others can reach"),
        ("web.url = 'https://spills.example.org'", "web.url: others can reach"),
        ("web.key_file = 'a'", "set both certificate_file and key_file"),
        ("notices.wait_for_nam = '1 min'", "Did you mean `wait_for_name`"),
        ("notices.repeat_every = 5", "5 has no unit"),
        ("keep.samples = '20 years'", "keep.history: expected a time from 20years"),
        ("keep.samples = '3 m'", "keep.samples: expected a time from 1day"),
        ("web.listen = '8640'", "such as \"127.0.0.1:8640\""),
        ("web.logins.a = 'Cargo.toml'", "that is the name of a file"),
        ("time_zone = 'Rome'", "time_zone: expected a name"),
        ("webhooks.a = { url = 'http://a', secret = 987654 }", "webhooks.a.secret: expected text"),
        ("web.logins = 'hush'", "web.logins: expected"),
        (&email.replace(" }", ", security = 'none' }"), "in the clear"),
        (&email.replace("'mail'", "'mail:25'"), "The port goes in `port`"),
        (&email.replace("c@d.org", "nobody"), "email.to"),
    ] {
        let error =
            Config::parse(Path::new("a"), &format!("mqtt.broker = 'b'\n{text}")).err().unwrap();
        let error = format!("{error:#}");
        assert!(
            error.contains(problem) && !error.contains("hush") && !error.contains("987654"),
            "{error}"
        );
    }
}

#[test]
fn a_database_of_a_later_version_or_another_program_is_left_alone() {
    let mut rig = Rig::new(0);
    rig.db.pragma_update(None, "user_version", 99).unwrap();
    assert!(
        crate::store::migrate(&mut rig.db).unwrap_err().to_string().contains("format version 99")
    );
    let mut other = Connection::open_in_memory().unwrap();
    other.execute_batch("CREATE TABLE recipes (name)").unwrap();
    assert!(crate::store::migrate(&mut other).unwrap_err().to_string().contains("another program"));
}
