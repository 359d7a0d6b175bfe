//! Repeats a node's orders until it has confirmed them.

use std::time::Duration;

use spillwatch_wire::Orders;

/// The pause doubles from the first to the second, since some firmware takes no orders and never confirms them.
const PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_mins(5));

pub(super) struct Briefing {
    orders: Orders,
    /// The id of the orders that the node says it has.
    pub confirmed: u32,
    repeat_at: Duration,
    pause: Duration,
}

impl Briefing {
    pub fn new(orders: Orders) -> Self {
        Self { orders, confirmed: 0, repeat_at: Duration::ZERO, pause: Duration::ZERO }
    }

    /// Says whether they are new.
    pub fn update(&mut self, orders: Orders) -> bool {
        let are_new = orders != self.orders;
        if are_new {
            *self = Self::new(orders);
        }
        are_new
    }

    pub fn due(&mut self, uptime: Duration) -> Option<Orders> {
        if self.confirmed == self.orders.id || self.repeat_at > uptime {
            return None;
        }
        self.pause = (self.pause * 2).clamp(PAUSES.0, PAUSES.1);
        self.repeat_at = uptime + self.pause;
        Some(self.orders.clone())
    }
}
