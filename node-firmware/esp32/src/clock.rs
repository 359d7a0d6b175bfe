//! The node's time, and the two ways to pass it.
//!
//! The crystal stops in light sleep. esp-hal then counts with the RTC's RC oscillator, at a rate that it measures only
//! at boot. That rate moves with temperature, so this module keeps measuring it and corrects each sleep.

use core::cell::RefCell;

use critical_section::{CriticalSection, Mutex};
use esp_hal::Blocking;
use esp_hal::peripherals::{LPWR, TIMG1};
use esp_hal::rtc_cntl::Rtc;
use esp_hal::rtc_cntl::sleep::{LowPower, RtcSleepConfig};
use esp_hal::time::{Duration, Instant};
use esp_hal::timer::OneShotTimer;
use esp_hal::timer::timg::TimerGroup;

/// One cycle of the oscillator, about 7 µs, is 70 ppm of this.
const COMPARISON: Duration = Duration::from_millis(100);
const RATE_LASTS: Duration = Duration::from_minutes(5);
/// The ESP32 sleeps through an alarm that rings while it is falling asleep.
const SHORTEST_SLEEP: Duration = Duration::from_millis(5);

static ALARM: Mutex<RefCell<Option<OneShotTimer<'static, Blocking>>>> =
    Mutex::new(RefCell::new(None));

pub struct Clock {
    pub rtc: Rtc<'static>,
    power: LowPower<'static>,
    rate: Option<Rate>,
    /// What esp-hal's clock has lost in all sleeps so far.
    lost_us: i64,
}

/// One stretch of time, as each oscillator counted it.
#[derive(Clone, Copy)]
struct Rate {
    crystal_us: u64,
    rc_us: u64,
    measured: Instant,
}

impl Clock {
    pub fn new(rtc: Rtc<'static>, timers: TIMG1<'static>, power: LPWR<'static>) -> Self {
        let mut alarm = OneShotTimer::new(TimerGroup::new(timers).timer0);
        critical_section::with(|section| {
            alarm.set_interrupt_handler(silence_alarm);
            alarm.listen();
            ALARM.replace(section, Some(alarm));
        });
        Self { rtc, power: LowPower::new(power), rate: None, lost_us: 0 }
    }

    /// Since the boot, sleep included.
    pub fn micros(&self) -> u64 {
        Instant::now().duration_since_epoch().as_micros().saturating_add_signed(self.lost_us)
    }

    /// Halts the CPU for `span`, or until an interrupt is pending. Clocks and peripherals go on.
    pub fn idle(&mut self, span: Duration, section: CriticalSection<'_>) {
        let (began, rc_began) = (Instant::now(), self.rtc.time_since_power_up());
        if let Some(alarm) = ALARM.borrow_ref_mut(section).as_mut() {
            alarm.schedule(span).expect("the timer counts far beyond the longest wait");
        }
        esp_hal::interrupt::wait_for_interrupt();
        let (ended, rc_ended) = (Instant::now(), self.rtc.time_since_power_up());
        if ended - began >= COMPARISON {
            let (crystal_us, rc_us) =
                ((ended - began).as_micros(), (rc_ended - rc_began).as_micros());
            self.rate = Some(Rate { crystal_us, rc_us, measured: ended });
        }
    }

    /// Light sleep for `span`, or until a pin that listens ends it. Where the rate is stale, this idles just long
    /// enough to measure it.
    pub fn sleep(&mut self, span: Duration, section: CriticalSection<'_>) {
        let rate =
            self.rate.filter(|it| span >= SHORTEST_SLEEP && it.measured.elapsed() < RATE_LASTS);
        let Some(Rate { crystal_us, rc_us, .. }) = rate else {
            return self.idle(span.min(COMPARISON), section);
        };
        let began = Instant::now();
        let rc_span = Duration::from_micros(span.as_micros() * rc_us / crystal_us);
        self.power.set_wakeup_deadline(began + rc_span);
        self.power.sleep_light(RtcSleepConfig::default());
        let counted_us = began.elapsed().as_micros();
        self.lost_us += (counted_us * crystal_us / rc_us).cast_signed() - counted_us.cast_signed();
    }
}

#[esp_hal::handler]
fn silence_alarm() {
    critical_section::with(|section| {
        if let Some(alarm) = ALARM.borrow_ref_mut(section).as_mut() {
            alarm.clear_interrupt();
        }
    });
}
