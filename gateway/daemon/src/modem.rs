//! The task on which the modem's driver carries out one order at a time.

use spillwatch_modem::{Modem, Order, Outcome, Setup, Task};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;

/// Dropping it abandons the order that is under way.
pub struct Worker {
    pub setup: Setup,
    may_be_on: bool,
    orders: UnboundedSender<Order>,
    outcomes: UnboundedReceiver<Outcome>,
    task: JoinHandle<()>,
}

impl Worker {
    pub fn start(setup: Setup) -> Self {
        let ((orders, mut queue), (report, outcomes)) = (unbounded_channel(), unbounded_channel());
        let mut modem = Modem::new(setup.clone());
        let task = tokio::spawn(async move {
            while let Some(order) = queue.recv().await {
                let _ = report.send(modem.perform(&order).await);
            }
        });
        Self { setup, may_be_on: true, orders, outcomes, task }
    }

    /// If the task is gone, the engine's own deadline notices.
    pub fn perform(&mut self, order: Order) {
        self.may_be_on = true;
        let _ = self.orders.send(order);
    }

    pub async fn next_outcome(&mut self) -> Option<Outcome> {
        let outcome = self.outcomes.recv().await?;
        self.may_be_on = outcome != Outcome::Off;
        Some(outcome)
    }

    /// Left on, it would draw more than all the rest.
    pub async fn switch_off(mut self) {
        self.task.abort();
        let _ = (&mut self.task).await;
        if self.may_be_on {
            Modem::new(self.setup.clone())
                .perform(&Order { task: Task::PowerOff, pin_is_new: false })
                .await;
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.task.abort();
    }
}
