use super::*;
use crate::readings::{Layer, Node, Point, around, overview};

fn ms(time: Timestamp) -> i64 {
    time.as_millisecond()
}

fn points(rig: &Rig, from: Timestamp, length: Duration) -> Vec<Point> {
    let node = Node::open(&rig.db, "s0", "inlet").unwrap();
    overview(&node, &(ms(from)..ms(from + length)), HOUR).unwrap()
}

/// The minutes from `from` at which readings resume.
fn gaps(points: &[Point], from: Timestamp) -> Vec<i64> {
    let late = points.windows(2).filter(|pair| pair[1].time_ms > pair[0].until_ms);
    late.map(|pair| (pair[1].time_ms - ms(from)) / 60_000).collect()
}

#[test]
fn samples_come_back_exactly_and_once_however_often_they_were_sent() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [raised, ..] = gateway.spill(rig.now, "AMMONIA");
    let mut sent = gateway.samples(rig.now, 3000, Some(raised.incident));
    sent.samples[5].readings[..3].copy_from_slice(&[None, Some(1e-30), Some(7.21)]);
    let message = gateway.message(Body::Samples(sent.clone()));
    let (feed, json) = (Feed::Gateways { prefix: "spillwatch".into() }, message.to_json());
    (0..2).for_each(|_| rig.deliver(&feed, &(message.topic("spillwatch"), json.clone()), false));
    let again = gateway.samples(rig.now + 16 * SECOND, 100, None);
    rig.by_mqtt(&mut gateway, Body::Samples(again));
    rig.alert(&mut gateway, &raised);

    let expected = Vec::from_iter(sent.samples.iter().map(|it| (ms(it.time), it.readings.clone())));
    let by_time =
        Node::open(&rig.db, "s0", "inlet").unwrap().between(Layer::Samples, &(0..1 << 50)).unwrap();
    for found in [by_time, around(&rig.db, &rig.incident()).unwrap().1] {
        let readings =
            |values: &[f32]| Vec::from_iter(values.iter().map(|it| (!it.is_nan()).then_some(*it)));
        assert!(
            found.iter().map(|it| (it.time_ms, readings(&it.values))).eq(expected.iter().cloned())
        );
    }
}

#[test]
fn a_gap_is_a_gap_at_every_grain_and_a_change_of_grain_is_none() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let start = rig.now;
    for hour in (0..240).filter(|hour| !(100..103).contains(hour)) {
        let mut summaries = gateway.summaries(start + hour * HOUR, 60);
        summaries.minutes.retain(|it| it.time != start + 30 * MINUTE);
        rig.by_mqtt(&mut gateway, Body::Summaries(summaries));
    }
    let mut samples = gateway.samples(start + 610 * SECOND, 400, None);
    samples.samples.drain(100..102);
    samples.samples[200].readings[0] = Some(9999.0);
    rig.by_mqtt(&mut gateway, Body::Samples(samples));

    for (from, length, count, expected) in [
        (start, 2 * HOUR, 398 + 120 - 1 - 11, vec![12, 31]),
        (start + 90 * HOUR, DAY, 21 * 60, vec![103 * 60]),
        (start, 30 * DAY, 237, vec![103 * 60]),
    ] {
        let points = points(&rig, from, length);
        assert_eq!((points.len(), gaps(&points, start)), (count, expected));
        assert_eq!(points.iter().any(|it| it.greatest[0] == 9999.0), from == start);
    }
}

#[test]
fn a_change_of_channels_keeps_each_reading_under_its_own_name() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    for (names, values) in [(["pH", "EC"], [7.0, 450.0]), (["EC", "ORP"], [460.0, -20.0])] {
        let mut samples = gateway.samples(rig.now, 1, None);
        (samples.channels, samples.samples[0].readings) =
            (names.map(String::from).into(), values.map(Some).into());
        rig.by_mqtt(&mut gateway, Body::Samples(samples));
        rig.pass(16 * SECOND);
    }
    assert_eq!(Node::open(&rig.db, "s0", "inlet").unwrap().channels, ["EC", "ORP", "pH"]);
    let values = Vec::from_iter(
        points(&rig, rig.now - HOUR, DAY).iter().map(|it| format!("{:?}", it.least)),
    );
    assert_eq!(values, ["[450.0, NaN, 7.0]", "[460.0, -20.0, NaN]"]);
}

#[test]
fn samples_go_after_their_time_and_those_of_incidents_and_the_hours_stay_as_history() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    (rig.rules.keep.samples, rig.rules.keep.history) = (Span(DAY), Span(3 * DAY));
    let (start, [raised, ..]) = (rig.now, gateway.spill(rig.now, "AMMONIA"));
    rig.alert(&mut gateway, &raised);
    for body in [
        Body::Samples(gateway.samples(start, 100, Some(raised.incident))),
        Body::Samples(gateway.samples(start + HOUR, 100, None)),
        Body::Summaries(gateway.summaries(start + 2 * HOUR, 60)),
    ] {
        rig.by_mqtt(&mut gateway, body);
    }
    for (days, count) in [(1, 260), (1, 102), (2, 0)] {
        rig.now += days * DAY;
        rig.pass(Duration::ZERO);
        assert_eq!(points(&rig, start, DAY).len(), count);
    }
    assert_eq!(rig.incidents().len(), 1);
}
