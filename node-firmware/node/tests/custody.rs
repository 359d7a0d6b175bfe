#![cfg(test)]

use spillwatch_node::{Identity, Node};
use spillwatch_wire::{Address, Channel, Deframer, Error, Frame, Message, Samples};

const ADDRESS: Address = Address { board: 1, boot: 2 };
const CAPACITY: usize = 40;
const MEMORY: usize = CAPACITY * Samples::record_size(1);

fn identity(name: &str, channels: usize) -> Identity<'_> {
    let channels = std::iter::repeat_n(Channel { name, unit: "", scale: 0 }, channels).collect();
    Identity {
        address: ADDRESS,
        period_ms: 1000,
        simulated: true,
        firmware: "test",
        reset: Default::default(),
        channels,
    }
}

/// A node whose samples count up from zero, all of them already sent once.
fn node_with(memory: &mut [u8], samples: i16) -> Node<'_> {
    let mut node = Node::new(identity("pH", 1), memory).unwrap();
    (0..samples).for_each(|count| node.record(count as u64, &[count]));
    sent(&mut node);
    node
}

fn tell(node: &mut Node<'_>, address: Address, message: Message<'_>) {
    node.receive(&Frame { address, message }.encode().unwrap());
}

/// How many hellos the node has to send, and the counts of its samples.
fn sent(node: &mut Node<'_>) -> (usize, Vec<i16>) {
    let (mut hellos, mut counts) = (0, Vec::new());
    while let Some(bytes) = node.poll_frame(1000) {
        match Deframer::default().next(&mut &bytes[..]).unwrap().unwrap().message {
            Message::Hello(_) => hellos += 1,
            Message::Samples(samples) => counts.extend(samples.iter().map(|sample| {
                assert_eq!(sample.sequence, sample.counts[0] as u32);
                sample.counts[0]
            })),
            Message::Status(_) => {}
            other => panic!("a node does not send {other:?}"),
        }
    }
    (hellos, counts)
}

#[test]
fn says_hello_at_boot_and_when_greeted_and_sends_each_sample_once() {
    let mut memory = [0; MEMORY];
    let mut node = Node::new(identity("pH", 1), &mut memory[..]).unwrap();
    node.record(0, &[0]);
    assert_eq!(sent(&mut node), (1, vec![0]));
    tell(&mut node, Address::default(), Message::Greet);
    assert_eq!(sent(&mut node), (1, vec![]));
}

#[test]
fn keeps_samples_until_they_are_stored() {
    let mut memory = [0; MEMORY];
    let mut node = node_with(&mut memory, 30);
    tell(&mut node, ADDRESS, Message::Stored { before: 10 });
    tell(&mut node, ADDRESS, Message::Resend { from: 0 });
    assert_eq!(sent(&mut node).1, Vec::from_iter(10..30));
}

#[test]
fn an_acknowledgement_for_another_boot_or_for_samples_never_taken_releases_nothing() {
    let mut memory = [0; MEMORY];
    let mut node = node_with(&mut memory, 30);
    tell(&mut node, Address { boot: 1, ..ADDRESS }, Message::Stored { before: 10 });
    tell(&mut node, ADDRESS, Message::Stored { before: 31 });
    tell(&mut node, ADDRESS, Message::Resend { from: 99 });
    assert_eq!((node.held(), sent(&mut node).1), (30, vec![]));
}

#[test]
fn a_full_backlog_keeps_the_newest() {
    let mut memory = [0; MEMORY];
    let mut node = node_with(&mut memory, 95);
    tell(&mut node, ADDRESS, Message::Resend { from: 0 });
    assert_eq!(sent(&mut node).1, Vec::from_iter(55..95));
}

#[test]
fn channel_names_too_long_for_a_frame_are_refused_at_the_start() {
    let name = "x".repeat(100);
    assert_eq!(Node::new(identity(&name, 16), &mut [0; MEMORY]).err(), Some(Error::TooLong));
}
