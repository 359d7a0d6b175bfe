//! Noise, and frames that are not as they should be.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_wire::Message;

use crate::rig::{ADDRESS, Heard, Rig, edited, encode, limit_orders};

fn stored(before: u32) -> Vec<u8> {
    encode(ADDRESS, Message::Stored { before })
}

#[test]
fn finds_a_frame_after_any_noise_and_in_any_pieces() {
    for mut rig in Rig::both_with(100, 100) {
        let mut chance = StdRng::seed_from_u64(1);
        for before in 1..100 {
            // Half of it has no zero, for up to three times the longest frame.
            let (least, length) = (chance.random_range(0..2), chance.random_range(0..4000));
            let mut bytes = Vec::from_iter((0..length).map(|_| chance.random_range(least..=255)));
            bytes.extend(stored(before));
            bytes.chunks(chance.random_range(1..40)).for_each(|piece| rig.node.receive(piece));
            assert_eq!(rig.backlog().oldest, Some(before));
        }
    }
}

#[test]
fn a_frame_with_any_bit_flipped_is_dropped() {
    for mut rig in Rig::both_with(40, 30) {
        for bit in 8..8 * (stored(10).len() - 1) {
            let mut frame = stored(10);
            frame[bit / 8] ^= 1 << (bit % 8);
            rig.node.receive(&frame);
        }
        assert_eq!(rig.backlog().oldest, Some(0));
    }
}

#[test]
fn frames_that_are_cut_short_or_of_another_version_or_type_are_skipped() {
    for mut rig in Rig::both_with(40, 30) {
        let requests =
            [Message::Greet, Message::Resend { from: 0 }, Message::Orders(limit_orders())];
        for frame in requests.map(|it| encode(ADDRESS, it)).into_iter().chain([stored(10)]) {
            // Two zeros, a block's length and the checksum are no fields.
            for length in 0..frame.len() - 7 {
                rig.node.receive(&edited(&frame, |fields| fields.truncate(length)));
            }
            rig.node.receive(&edited(&frame, |fields| fields[0] = 2));
            for kind in [0x01, 0x02, 0x03, 0x85] {
                rig.node.receive(&edited(&frame, |fields| fields[1] = kind));
            }
        }
        assert_eq!(rig.listen(), Heard::default());
        assert_eq!(rig.backlog().oldest, Some(0));
    }
}

#[test]
fn fields_from_a_later_release_are_skipped_up_to_the_longest_frame() {
    for mut rig in Rig::both_with(40, 30) {
        rig.node.receive(&edited(&stored(10), |fields| fields.resize(1276, 0xaa)));
        rig.node.receive(&edited(&stored(20), |fields| fields.resize(1300, 0xaa)));
        assert_eq!(rig.backlog().oldest, Some(10));
    }
}
