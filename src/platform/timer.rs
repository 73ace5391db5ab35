//! Threads that act when a time has come. Native code never looks at a clock, so something has to stop it.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

#[derive(Default)]
struct Schedule {
    deadline: Option<Instant>,
    /// When the thread will look again without being told to.
    next_look: Option<Instant>,
    is_over: bool,
}

#[derive(Default)]
struct Shared {
    schedule: Mutex<Schedule>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Schedule> {
        self.schedule.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(&self, action: impl Fn()) {
        let mut schedule = self.lock();
        while !schedule.is_over {
            let now = Instant::now();
            if schedule.deadline.take_if(|deadline| *deadline <= now).is_some() {
                action();
            }
            schedule.next_look = schedule.deadline;
            schedule = match schedule.deadline {
                Some(deadline) => {
                    let woken = self.changed.wait_timeout(schedule, deadline - now);
                    woken.unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.changed.wait(schedule).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }
}

/// Runs an action when its deadline passes.
pub struct Timer {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Timer {
    pub fn new(action: impl Fn() + Send + 'static) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let watched = shared.clone();
        let builder = thread::Builder::new().name("cauda timer".into()).stack_size(64 << 10);
        Ok(Timer { thread: Some(builder.spawn(move || watched.watch(action))?), shared })
    }

    /// Once this returns, the earlier deadline can no longer run the action. A later deadline
    /// does not wake the thread, so a stream of short evaluations makes no system calls.
    pub fn set(&self, deadline: Option<Instant>) {
        let mut schedule = self.shared.lock();
        schedule.deadline = deadline;
        if deadline.is_some_and(|deadline| schedule.next_look.is_none_or(|look| deadline < look)) {
            schedule.next_look = deadline;
            self.shared.changed.notify_one();
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.shared.lock().is_over = true;
        self.shared.changed.notify_one();
        self.thread.take().map(JoinHandle::join);
    }
}

/// Runs an action again and again, until it is dropped.
pub struct Ticker {
    _running: mpsc::Sender<()>,
}

impl Ticker {
    /// `period` is given how long it has been ticking.
    pub fn every(period: fn(Duration) -> Duration, action: impl Fn() + Send + 'static) -> io::Result<Self> {
        let (running, ended) = mpsc::channel();
        thread::Builder::new().name("cauda ticker".into()).spawn(move || {
            let start = Instant::now();
            while ended.recv_timeout(period(start.elapsed())) == Err(RecvTimeoutError::Timeout) {
                action();
            }
        })?;
        Ok(Ticker { _running: running })
    }
}

/// The turn of a target that has no threads or signals, where it returns true to interrupt the program.
#[inline(always)]
pub fn poll() -> bool {
    false
}
