//! What takes minutes or exact timing, on a paused clock. The simulator's tests cover the rest.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio::time::{Instant, sleep};

use super::at::{At, EVENTUALLY, PROMPTLY};
use super::radio::{self, LONGEST_SEARCH, Purpose};
use super::{Modem, Setup, sim, sms};
use crate::{Fault, Order, Outcome, Remedy, Task};

/// A modem that answers each command in turn, after a delay, as the script says.
fn scripted(script: impl Fn(&str) -> (Duration, &'static str) + Send + 'static) -> At {
    let (near, mut far) = duplex(4096);
    tokio::spawn(async move {
        let mut command = String::new();
        while let Ok(byte) = far.read_u8().await {
            command.push(byte.into());
            if matches!(byte, b'\r' | 0x1a) {
                let (delay, reply) = script(std::mem::take(&mut command).trim());
                sleep(delay).await;
                let reply = format!("\r\n{}\r\n", reply.replace('\n', "\r\n"));
                far.write_all(reply.as_bytes()).await.unwrap();
            }
        }
    });
    At::new(near)
}

fn answering(script: fn(&str) -> &'static str) -> At {
    scripted(move |command| (Duration::ZERO, script(command)))
}

#[tokio::test(start_paused = true)]
async fn a_late_reply_is_not_taken_for_the_next() {
    let mut at = scripted(|command| match command {
        "AT+CGACT=1,1" => (PROMPTLY + Duration::from_secs(3), "OK"),
        "AT+CMEE?" => (Duration::from_millis(300), "+CMEE: 2\nOK"),
        "AT+NONSENSE" => (Duration::ZERO, "ERROR"),
        "\x1b" => (Duration::ZERO, ""),
        _ => (Duration::from_millis(100), "OK"),
    });
    assert_eq!(at.require("AT+CGACT=1,1").await.unwrap_err().fault, Fault::Silent);
    assert_eq!([at.greet().await, at.greet().await], [Ok(false), Ok(true)]);
    assert_eq!(at.require("AT+NONSENSE").await.unwrap_err().fault, Fault::Network);
}

#[tokio::test(start_paused = true)]
async fn a_search_ends_and_news_of_a_cell_is_not_taken_for_service() {
    let mut at = answering(|_| "+CEREG: 1\n+CEREG: 2,2\n+CEREG: 2,0001,00000005,7\nOK");
    let began = Instant::now();
    let failure = radio::register(&mut at, Purpose::Data).await.unwrap_err();
    assert_eq!(failure, Fault::Network.because("no network was found: check the antenna"));
    assert_eq!(began.elapsed().as_secs(), LONGEST_SEARCH.as_secs());
}

#[tokio::test(start_paused = true)]
async fn voice_service_is_enough_for_an_sms_only() {
    let mut at = answering(|command| match command {
        "AT+CREG?" => "+CREG: 0,1\nOK",
        _ => "+CGREG: 0,3\nOK",
    });
    assert_eq!(radio::register(&mut at, Purpose::Sms).await, Ok(false));
    assert!(radio::register(&mut at, Purpose::Data).await.unwrap_err().reason.contains("denies"));
}

#[tokio::test(start_paused = true)]
async fn an_sms_that_meets_silence_is_unconfirmed() {
    let mut at = answering(|command| match command {
        "AT+CMGS=\"112\"" => "> ",
        "spill\x1a" => "",
        _ => "OK",
    });
    let began = Instant::now();
    assert_eq!(sms::send(&mut at, "112", "spill").await.unwrap_err().fault, Fault::Unconfirmed);
    assert!(began.elapsed() >= EVENTUALLY);
}

#[tokio::test(start_paused = true)]
async fn a_pin_that_meets_silence_stays_out_of_the_reason() {
    let mut at = answering(|command| match command {
        "AT+CPIN?" => "+CPIN: SIM PIN\nOK",
        "AT+SPIC" => "+SPIC: 3,10,3,10\nOK",
        _ => "",
    });
    let failure = sim::open(&mut at, Some("4711"), false).await.unwrap_err();
    assert_eq!(failure, Fault::Silent.because("the modem does not answer AT+CPIN"));
}

#[tokio::test(start_paused = true)]
async fn a_port_that_reads_empty_has_vanished() {
    let mut at = At::new(tokio::io::empty());
    assert_eq!(at.greet().await, Err(Fault::Silent.because("the modem's port has vanished")));
}

#[tokio::test(start_paused = true)]
async fn a_modem_that_never_appears_is_given_up_on_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let key = tempfile::NamedTempFile::new_in(&folder).unwrap();
    for power_key in [None, Some(super::PowerKey::File(key.path().into()))] {
        let port = folder.path().join("port");
        let (pin, apn, login) = (None, None, None);
        let setup = Setup { port, baud: 115_200, power_key, pin, apn, login, roaming: false };
        let order = Order { task: Task::Attach(Remedy::PowerCycle), pin_is_new: false };
        // Spawning it shows that the future is `Send`.
        let outcome = tokio::spawn(async move { Modem::new(setup).perform(&order).await });
        let Outcome::Failed(failure) = outcome.await.unwrap() else { panic!("it did not fail") };
        assert_eq!(failure.fault, Fault::Silent);
        assert!(failure.reason.ends_with("port does not exist"), "{}", failure.reason);
    }
    assert_eq!(std::fs::read_to_string(key.path()).unwrap(), "0\n");
}
