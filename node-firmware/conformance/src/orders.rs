//! Orders, and the status that answers them.

use spillwatch_wire::{Address, GAP, Message, Orders, Status};

use crate::rig::{ADDRESS, Rig, SECOND, edited, encode};

#[test]
fn orders_are_echoed_each_time_they_come() {
    for mut rig in Rig::both_with(40, 1) {
        for id in [77, 77, 78] {
            rig.order(Orders { id, ..Orders::default() });
            assert_eq!(rig.listen().statuses, [Status { orders: id, ..Status::default() }]);
        }
    }
}

#[test]
fn an_ordered_period_holds_from_the_last_sample_until_zero_restores_the_nodes_own() {
    for mut rig in Rig::both_with(40, 1) {
        rig.order(Orders { period_ms: 2500, ..Orders::default() });
        rig.run(4500);
        rig.tell(Message::Greet);
        let heard = rig.listen();
        assert_eq!((heard.ticks(), heard.hellos), (vec![2500, 5000], vec![2500]));
        rig.order(Orders::default());
        rig.run(2000);
        assert_eq!(rig.listen().ticks(), [6000, 7000]);
    }
}

#[test]
fn orders_that_are_out_of_range_or_for_another_boot_are_not_taken() {
    let sound = Orders { id: 5, limits: [const { 0..=1 }; 16].into(), ..Orders::default() };
    let frame = |orders| encode(ADDRESS, Message::Orders(orders));
    let refused = [
        frame(Orders { period_ms: 9, ..sound.clone() }),
        frame(Orders { period_ms: 60_001, ..sound.clone() }),
        frame(Orders { sensitivity: 0, ..sound.clone() }),
        frame(Orders { maintenance_until: 1 << 40, ..sound.clone() }),
        encode(Address { boot: 1, ..ADDRESS }, Message::Orders(sound.clone())),
        edited(&frame(sound.clone()), |fields| {
            let limit_count = fields.len() - 16 * 4 - 1;
            fields[limit_count] = 17;
            fields.extend([0; 4]);
        }),
    ];
    for mut rig in Rig::both(40) {
        refused.iter().for_each(|frame| rig.node.receive(frame));
        assert_eq!(rig.status().orders, 0);
        for period_ms in [10, 60_000] {
            rig.order(Orders { id: period_ms, period_ms, ..sound.clone() });
            assert_eq!(rig.status().orders, period_ms);
        }
    }
}

#[test]
fn probe_errors_are_counted_and_their_samples_kept_as_gaps() {
    for mut rig in Rig::both_with(40, 1) {
        for code in [3, -300] {
            rig.node.probe_failed(code);
            rig.run_in(GAP, SECOND);
        }
        let heard = rig.listen();
        let status = Status { probe_errors: 2, last_probe_error: -300, ..Status::default() };
        assert_eq!(heard.statuses, [status]);
        assert_eq!(Vec::from_iter(heard.samples.iter().map(|it| it.counts[0])), [GAP, GAP]);
    }
}
