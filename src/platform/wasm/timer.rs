//! Timers without threads: the running program looks at the clock in `poll`.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::{Rc, Weak};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::clock::Instant;

/// Every primitive polls, and reading the clock leaves the module.
const POLLS_PER_READING: u32 = 1024;
/// Asking the host costs more again, since it may suspend the module.
const ASK_EVERY: Duration = Duration::from_millis(5);

struct Alarm {
    deadline: Cell<Option<Instant>>,
    action: Box<dyn Fn()>,
}

static POLLS: AtomicU32 = AtomicU32::new(0);
thread_local! {
    static ALARMS: RefCell<Vec<Weak<Alarm>>> = const { RefCell::new(Vec::new()) };
    static LAST_ASKED: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub struct Timer(Rc<Alarm>);

impl Timer {
    pub fn new(action: impl Fn() + Send + 'static) -> io::Result<Self> {
        let alarm = Rc::new(Alarm { deadline: Cell::new(None), action: Box::new(action) });
        ALARMS.with_borrow_mut(|alarms| {
            alarms.retain(|alarm| alarm.strong_count() > 0);
            alarms.push(Rc::downgrade(&alarm));
        });
        Ok(Timer(alarm))
    }

    pub fn set(&self, deadline: Option<Instant>) {
        self.0.deadline.set(deadline);
    }
}

/// Only the profiler has one, and a page has no profiler.
pub struct Ticker;

impl Ticker {
    pub fn every(_period: fn(Duration) -> Duration, _action: impl Fn() + Send + 'static) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Runs the actions that are due, and says whether the host wants the program interrupted.
#[inline(always)]
pub fn poll() -> bool {
    POLLS.fetch_add(1, Relaxed).is_multiple_of(POLLS_PER_READING) && ring_and_ask_host()
}

#[cold]
#[inline(never)]
fn ring_and_ask_host() -> bool {
    let now = Instant::now();
    ALARMS.with_borrow(|alarms| {
        for alarm in alarms.iter().filter_map(Weak::upgrade) {
            if alarm.deadline.get().is_some_and(|deadline| deadline <= now) {
                alarm.deadline.set(None);
                (alarm.action)();
            }
        }
    });
    if LAST_ASKED.get().is_some_and(|asked| now - asked < ASK_EVERY) {
        return false;
    }
    LAST_ASKED.set(Some(now));
    super::host::should_stop()
}
