//! A node keeps a sample until the gateway has it on disk.

use spillwatch_wire::{Address, Message};

use crate::rig::{ADDRESS, Heard, Language, Rig, SECOND, encode, identity};

#[test]
fn says_hello_at_boot_and_when_greeted_and_sends_each_sample_once() {
    for mut rig in Rig::both(40) {
        rig.run(SECOND);
        let heard = rig.listen();
        assert_eq!((heard.hellos.len(), heard.statuses.len(), heard.sequences()), (1, 1, vec![0]));
        rig.node.receive(&encode(Address::default(), Message::Greet));
        let heard = rig.listen();
        assert_eq!((heard.hellos.len(), heard.statuses.len(), heard.sequences()), (1, 1, vec![]));
    }
}

#[test]
fn keeps_samples_until_they_are_stored() {
    for mut rig in Rig::both_with(40, 30) {
        rig.tell(Message::Stored { before: 10 });
        rig.tell(Message::Stored { before: 5 });
        assert_eq!(rig.backlog().sequences(), Vec::from_iter(10..30));
        rig.tell(Message::Resend { from: 25 });
        assert_eq!(rig.listen().sequences(), Vec::from_iter(25..30));
    }
}

#[test]
fn requests_for_another_board_or_boot_or_for_samples_never_taken_change_nothing() {
    for mut rig in Rig::both_with(40, 30) {
        for address in [Address { boot: 1, ..ADDRESS }, Address { board: 1, ..ADDRESS }] {
            rig.node.receive(&encode(address, Message::Stored { before: 10 }));
            rig.node.receive(&encode(address, Message::Resend { from: 0 }));
        }
        rig.tell(Message::Stored { before: 31 });
        rig.tell(Message::Resend { from: 99 });
        rig.run(SECOND);
        assert_eq!(rig.listen().sequences(), [30]);
        assert_eq!(rig.backlog().sequences(), Vec::from_iter(0..31));
    }
}

#[test]
fn a_full_backlog_keeps_the_newest_and_says_exactly_where_they_begin() {
    for mut rig in Rig::both_with(40, 95) {
        let heard = rig.backlog();
        assert_eq!((heard.oldest, heard.sequences()), (Some(55), Vec::from_iter(55..95)));
        assert_eq!(heard.ticks(), Vec::from_iter((55..95).map(|second| second * SECOND)));
    }
}

#[test]
fn is_silent_while_the_gateway_is_off_and_then_waits_to_be_asked() {
    for mut rig in Rig::both(40) {
        rig.switch(false);
        rig.run(20 * SECOND);
        assert_eq!(rig.listen(), Heard::default());
        rig.switch(true);
        let heard = rig.listen();
        assert_eq!((heard.hellos.len(), heard.sequences()), (1, vec![]));
        assert_eq!(rig.backlog().sequences(), Vec::from_iter(0..20));
    }
}

#[test]
fn channel_names_too_long_for_a_frame_are_refused_at_the_start() {
    for language in Language::BOTH {
        let starts = |length, channels| {
            language.start(identity("x".repeat(length).leak(), channels), 40).is_some()
        };
        assert!(starts(72, 16) && !starts(73, 16), "{language:?}");
        assert!(starts(255, 1) && !starts(256, 1), "{language:?}");
    }
}
