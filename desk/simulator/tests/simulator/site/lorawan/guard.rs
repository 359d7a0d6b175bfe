//! Each known fault of the stack, and that it does not get past the guard.

use spillwatch_lorawan::{
    Answer, Channel, Exchange, Frame, Outcome, Owed, Radio, RadioError, Received, Session,
    airtime_us,
};

use super::*;

struct Device {
    plan: Plan,
    channel: Channel,
    session: Session,
    counter: u32,
    air: Air,
}

/// Hears this frame in every window.
struct Parrot(Vec<u8>);

impl Radio for Parrot {
    fn transmit(&mut self, _: Channel, _: i8, _: &[u8]) -> Result<(), RadioError> {
        Ok(())
    }

    fn receive(&mut self, _: Channel, _: Duration) -> Result<Option<Received>, RadioError> {
        Ok(Some(Received { frame: self.0.clone(), rssi_dbm: -100, snr_db: 0 }))
    }
}

fn join(plan: Plan, nonce: u16) -> Exchange {
    let channel = Channel {
        frequency_hz: plan.default_frequencies()[0],
        spreading_factor: 10,
        bandwidth_khz: 125,
    };
    Exchange { plan, channel, frame: Frame::Join { credentials: CREDENTIALS, nonce } }
}

#[track_caller]
fn answer(outcome: Outcome) -> Answer {
    let Outcome::Answer(answer) = outcome else { panic!("{outcome:?}") };
    *answer
}

impl Device {
    fn joined(plan: Plan, set_up: impl FnOnce(&mut Network)) -> Self {
        let (mut air, join) =
            (Air::new(Network::new(&plan, CREDENTIALS.app_key)), join(plan, 0x1234));
        air.snr_db = 0;
        set_up(&mut air.network);
        Self {
            plan,
            channel: join.channel,
            session: answer(join.perform(&mut air)).session,
            counter: 0,
            air,
        }
    }

    fn in_europe() -> Self {
        Self::joined(plan(Region::Eu868), |_| ())
    }

    fn exchange(&mut self, change: impl FnOnce(&mut spillwatch_lorawan::Uplink)) -> Exchange {
        let (session, counter, answers) = (self.session.clone(), self.counter, Owed::default());
        let mut uplink = spillwatch_lorawan::Uplink {
            session,
            counter,
            port: 1,
            payload: vec![9; 11],
            confirmed: true,
            answers,
            link_check: false,
        };
        change(&mut uplink);
        self.counter += 1;
        Exchange { plan: self.plan, channel: self.channel, frame: Frame::Uplink(uplink) }
    }

    #[track_caller]
    fn ask(&mut self, queued: Queued) -> Answer {
        self.air.network.queue.push_back(queued);
        let outcome = self.exchange(|_| ()).perform(&mut self.air);
        assert_eq!(self.air.network.violations, [""; 0]);
        let answer = answer(outcome);
        self.session = answer.session.clone();
        answer
    }

    fn hear(&mut self, frame: &[u8]) -> Outcome {
        self.exchange(|_| ()).perform(&mut Parrot(frame.into()))
    }
}

fn commands(mac_commands: &[u8]) -> Queued {
    Queued { mac_commands: mac_commands.into(), ..Queued::default() }
}

#[test]
fn airtime_is_as_the_formula_gives() {
    for (factor, bytes, expected) in [
        (7, 13, 46_336),
        (7, 255, 399_616),
        (10, 24, 370_688),
        (11, 24, 823_296),
        (12, 64, 2_793_472),
    ] {
        assert_eq!(airtime_us(factor, bytes), expected);
        assert!((seconds_on_air(factor, bytes) * 1e6 - f64::from(expected)).abs() < 1.0);
    }
}

#[test]
fn every_channel_rate_and_window_of_every_region_is_where_the_network_expects_it() {
    let plans = REGIONS
        .into_iter()
        .flat_map(|region| [true, false].map(|dwell_limit| Plan { dwell_limit, ..plan(region) }));
    for (plan, answers_in_rx2, offset) in
        plans.flat_map(|plan| [(plan, true, 0), (plan, false, 0), (plan, false, 3)])
    {
        let mut device = Device::joined(plan, |it| {
            (it.answers_in_rx2, it.rx1_offset) = (answers_in_rx2, offset)
        });
        let frequencies = device.session.frequencies(&plan);
        assert_eq!(
            frequencies.len(),
            [8, 8, 8, 3, 2][REGIONS.iter().position(|&it| it == plan.region).unwrap()]
        );
        for (frequency_hz, spreading_factor) in
            frequencies.into_iter().flat_map(|hz| plan.spreading_factors().map(move |it| (hz, it)))
        {
            device.channel = Channel { frequency_hz, spreading_factor, bandwidth_khz: 125 };
            let largest = device.exchange(|uplink| {
                uplink.payload = vec![1; plan.largest_payload(spreading_factor)]
            });
            let outcome = largest.perform(&mut device.air);
            assert!(
                matches!(&outcome, Outcome::Answer(it) if it.acknowledged),
                "{largest:?} {:?}",
                device.air.network.violations
            );
        }
    }
}

#[test]
fn the_nonce_is_our_counter_and_another_device_s_accept_changes_nothing() {
    let mut device = Device::in_europe();
    assert_eq!(device.air.network.nonces, [0x1234]);
    let request = device.air.sent[0].frame.clone();
    assert_eq!(request[9..17], CREDENTIALS.dev_eui.to_le_bytes());
    let mut other = Network::new(&device.plan, CREDENTIALS.app_key);
    let accept = other.hear(Duration::ZERO, device.channel, 0, &request).unwrap().frame;
    let stranger =
        Frame::Join { credentials: Credentials { app_key: Key([1; 16]), ..CREDENTIALS }, nonce: 1 };
    assert_eq!(
        Exchange { frame: stranger, ..join(device.plan, 1) }.perform(&mut Parrot(accept.clone())),
        Outcome::Silence
    );
    assert_eq!(device.hear(&accept), Outcome::Silence);
}

#[test]
fn only_the_ack_bit_acknowledges() {
    let mut device = Device::in_europe();
    let answer = device.ask(Queued {
        withholds_ack: true,
        data: Some((5, vec![1, 2])),
        ..Queued::default()
    });
    assert_eq!((answer.acknowledged, answer.data), (false, Some((5, vec![1, 2]))));
    assert!(device.ask(Queued::default()).acknowledged);
}

#[test]
fn no_downlink_is_believed_twice_not_even_the_first_and_the_counter_has_32_bits() {
    let mut device = Device::in_europe();
    let mut heard = Vec::new();
    for counter in [0, 5, 60_000, 65_535, 65_536, 70_000] {
        device.air.network.session.as_mut().unwrap().next_downlink = counter;
        heard.push(device.air.network.downlink(&Queued::default(), true).unwrap());
        device.session = answer(device.hear(heard.last().unwrap())).session;
        heard.iter().for_each(|replay| assert_eq!(device.hear(replay), Outcome::Silence));
    }
    device.ask(Queued::default());
    let echo = device.air.sent.last().unwrap().frame.clone();
    assert_eq!(device.hear(&echo), Outcome::Silence);
}

#[test]
fn what_the_region_or_the_stack_cannot_take_is_refused_before_the_air() {
    let mut device = Device::in_europe();
    let channel = device.channel;
    let mut exchanges = vec![
        device.exchange(|uplink| uplink.payload = vec![0; 52]),
        device.exchange(|uplink| (uplink.payload, uplink.link_check) = (vec![0; 51], true)),
        device.exchange(|uplink| uplink.port = 0),
        device.exchange(|uplink| uplink.answers.mask_answers = 8),
        Exchange {
            channel: Channel { spreading_factor: 7, ..channel },
            ..device.exchange(|uplink| uplink.payload = vec![0; 243])
        },
        Exchange { channel: Channel { spreading_factor: 6, ..channel }, ..device.exchange(|_| ()) },
        Exchange {
            channel: Channel { frequency_hz: 868_900_000, ..channel },
            ..device.exchange(|_| ())
        },
    ];
    for (region, spreading_factor, bandwidth_khz) in
        [(Region::Us915, 8, 500), (Region::As923, 11, 125)]
    {
        let join = join(plan(region), 1);
        exchanges.push(Exchange {
            channel: Channel { spreading_factor, bandwidth_khz, ..join.channel },
            ..join
        });
    }
    for exchange in exchanges {
        assert!(
            matches!(exchange.perform(&mut device.air), Outcome::Failed { sent: false, .. }),
            "{exchange:?}"
        );
    }
    assert_eq!(device.air.sent.len(), 1);
}

#[test]
fn mac_commands_that_would_panic_or_hang_the_stack_cost_not_even_the_acknowledgement() {
    let mask = |low: u8| [0x03, 0xff, low, 0, 0];
    let eight_masks = Queued { data: Some((0, mask(7).repeat(8))), ..Queued::default() };
    for queued in [commands(&mask(7)[..4]), commands(&mask(0)), commands(&[0x7f, 1]), eight_masks] {
        let mut device = Device::in_europe();
        assert!(device.ask(queued).acknowledged);
        assert!(!device.session.frequencies(&device.plan).is_empty());
        let owed = device.session.owed;
        assert!(
            answer(device.exchange(|uplink| uplink.answers = owed).perform(&mut device.air))
                .acknowledged
        );
    }
}

#[test]
fn a_channel_mask_and_a_new_delay_are_obeyed_and_the_delay_is_answered_until_the_next_downlink() {
    let mut device = Device::joined(plan(Region::Us915), |_| ());
    device.ask(commands(&[0x03, 0xff, 0, 0, 0x70, 0x03, 0xff, 0, 0x03, 0, 0x06, 0x08, 2]));
    assert_eq!(device.session.frequencies(&device.plan), [903_900_000, 904_100_000]);
    device.air.network.rx_delay_s = 2;
    for expected in [&[0x03, 7, 0x03, 7, 0x08][..], &[0x08]] {
        let answers = device.session.owed.take(11);
        let exchange = device
            .exchange(|it| (it.answers, it.payload, it.confirmed) = (answers, Vec::new(), false));
        assert_eq!(exchange.perform(&mut device.air), Outcome::Silence);
        assert_eq!(device.air.network.uplinks.last().unwrap().mac_commands, expected);
    }
    assert_eq!(device.ask(Queued::default()).session.owed, Owed::default());
}

#[test]
fn a_link_check_gives_the_network_s_own_margin() {
    let mut device = Device::in_europe();
    device.air.snr_db = -3;
    let check = device.exchange(|uplink| (uplink.link_check, uplink.confirmed) = (true, false));
    assert_eq!(answer(check.perform(&mut device.air)).margin_db, 12.0);
    assert_eq!(device.air.network.uplinks[0].payload, [9; 11]);
}

#[test]
fn nothing_that_comes_in_a_window_does_harm() {
    let (mut device, mut chance) = (Device::in_europe(), StdRng::seed_from_u64(1));
    for _ in 0..2000 {
        let mut bytes = |most| {
            Vec::from_iter((0..chance.random_range(0..most)).map(|_| chance.random_range(0..10)))
        };
        let queued =
            Queued { data: Some((bytes(2).len() as u8, bytes(40))), ..commands(&bytes(15)) };
        let mut frame = device.air.network.downlink(&queued, true).unwrap_or_default();
        if !frame.is_empty() {
            assert!(answer(device.hear(&frame)).acknowledged);
            frame.truncate(chance.random_range(0..frame.len()));
        }
        assert_eq!(device.hear(&frame), Outcome::Silence);
        assert_eq!(join(device.plan, 1).perform(&mut Parrot(frame)), Outcome::Silence);
    }
}
