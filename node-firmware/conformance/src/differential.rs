//! Whatever happens to them, the two nodes say the same bytes and pull the line at the same times.

use std::fmt::Debug;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_wire::{Address, GAP, Message, Orders};

use crate::rig::{ADDRESS, HOUR, Language, Node, edited, encode, identity, limit_orders};

struct Pair {
    nodes: [Box<dyn Node>; 2],
    seed: u64,
    chance: StdRng,
    channels: usize,
    now: u64,
    taken: u32,
    gateway_is_on: bool,
    frames: u32,
    pulls: u32,
}

impl Pair {
    fn new(seed: u64) -> Self {
        let mut chance = StdRng::seed_from_u64(seed);
        let (channels, capacity) = (chance.random_range(1..=16), chance.random_range(1..200));
        let name = "n".repeat(chance.random_range(1..70)).leak();
        let nodes = Language::BOTH.map(|it| it.start(identity(name, channels), capacity).unwrap());
        let now = if chance.random() { 0 } else { (1 << 32) - HOUR };
        Self {
            nodes,
            seed,
            chance,
            channels,
            now,
            taken: 0,
            gateway_is_on: true,
            frames: 0,
            pulls: 0,
        }
    }

    #[track_caller]
    fn agree<T: Debug + PartialEq>(&mut self, ask: impl Fn(&mut dyn Node) -> T) -> T {
        let [rust, c] = self.nodes.each_mut().map(|node| ask(node.as_mut()));
        assert_eq!(rust, c, "Rust and C, with seed {} at {} ms", self.seed, self.now);
        rust
    }

    fn step(&mut self) {
        let deadline = self.agree(|node| node.next_deadline());
        match self.chance.random_range(0..100) {
            0..50 => self.now = self.now.max(deadline),
            50..60 => self.now += self.chance.random_range(0..3000),
            60 => self.now += self.chance.random_range(0..2 * HOUR),
            61..64 => self.gateway_is_on ^= true,
            64 => {
                let code = self.chance.random();
                self.agree(|node| node.probe_failed(code));
            }
            65..80 => {
                let bytes = self.request();
                let bytes = self.maybe_damaged(bytes);
                self.agree(|node| node.receive(&bytes));
            }
            _ => {
                let now = self.now;
                self.frames += u32::from(self.agree(|node| node.poll_frame(now)).is_some());
            }
        }
        let (now, gateway_is_on) = (self.now, self.gateway_is_on);
        self.pulls += u32::from(self.agree(|node| node.wake_line(now, gateway_is_on)));
        if let Some(slot) = self.agree(|node| node.due_slot(now)) {
            let counts = Vec::from_iter((0..self.channels).map(|_| self.count()));
            self.agree(|node| node.record(slot, &counts));
            self.taken += 1;
        }
    }

    /// Even noise, which trips only limits. The watch for spills is where the nodes differ.
    fn count(&mut self) -> i16 {
        if self.chance.random_ratio(1, 30) { GAP } else { self.chance.random_range(-1000..=1000) }
    }

    fn request(&mut self) -> Vec<u8> {
        let sequence = (self.taken + 3).saturating_sub(self.chance.random_range(0..60));
        let message = match self.chance.random_range(0..10) {
            0 => Message::Greet,
            1 => Message::Unknown(self.chance.random_range(0x85..=0xff)),
            2 => Message::Orders(self.orders()),
            3..7 => Message::Resend { from: sequence },
            _ => Message::Stored { before: sequence },
        };
        encode(if self.chance.random_ratio(1, 10) { Address::default() } else { ADDRESS }, message)
    }

    fn orders(&mut self) -> Orders {
        let chance = &mut self.chance;
        let limits = (0..chance.random_range(0..=16))
            .map(|_| chance.random_range(-1100..-500)..=chance.random_range(500..1100))
            .collect();
        Orders {
            id: chance.random(),
            period_ms: [0, 9, 10, 1600, 60_000, 60_001][chance.random_range(0..6)],
            sensitivity: chance.random_ratio(9, 10).into(),
            rebaseline_after_s: chance.random(),
            maintenance_until: (self.now + HOUR).saturating_sub(chance.random_range(0..5 * HOUR)),
            wakes_a_day: [0, 1, 3, 8, 255][chance.random_range(0..5)],
            limits,
        }
    }

    fn maybe_damaged(&mut self, mut frame: Vec<u8>) -> Vec<u8> {
        let chance = &mut self.chance;
        let place = chance.random_range(0..frame.len());
        match chance.random_range(0..16) {
            0 => frame[place] = chance.random(),
            1 => frame.truncate(place),
            2 => frame = edited(&frame, |fields| fields.truncate(place)),
            3 => {
                let (length, filler) = (chance.random_range(1260..1300), chance.random_range(0..2));
                frame = edited(&frame, |fields| fields.resize(length, filler));
            }
            4 => frame.extend((0..chance.random_range(0..2000)).map(|_| chance.random::<u8>())),
            _ => {}
        }
        frame
    }
}

#[test]
fn random_requests_power_cuts_and_noise_get_the_same_bytes_and_pulses_from_both() {
    let (mut frames, mut pulls) = (0, 0);
    for seed in 0..40 {
        let mut pair = Pair::new(seed);
        pair.agree(|node| node.receive(&encode(ADDRESS, Message::Orders(limit_orders()))));
        (0..3000).for_each(|_| pair.step());
        (frames, pulls) = (frames + pair.frames, pulls + pair.pulls);
    }
    assert!(frames > 5000 && pulls > 1000, "only {frames} frames and {pulls} pulls were compared");
}

#[test]
fn frames_are_stuffed_alike_when_they_end_near_the_end_of_a_full_block() {
    for length in 200..=255 {
        let identity = identity("n".repeat(length).leak(), 1);
        let [rust, c] =
            Language::BOTH.map(|it| it.start(identity.clone(), 1).unwrap().poll_frame(0).unwrap());
        assert_eq!(c[..], rust[..], "with a name of {length} bytes");
    }
}
