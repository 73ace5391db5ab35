//! A thread that does work for another, in the order in which it is given.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

/// It ends once this has been dropped and its work is done.
pub struct Worker<In, Out>(Sender<(In, Sender<Out>)>);

/// A result to come. Dropping it does not wait.
pub struct Promise<Out>(Receiver<Out>);

impl<In: Send + 'static, Out: Send + 'static> Worker<In, Out> {
    /// `None` if there is no processor for it, or the system refuses.
    pub fn start(
        name: &str,
        stack_bytes: usize,
        mut work: impl FnMut(In) -> Out + Send + 'static,
    ) -> Option<Self> {
        thread::available_parallelism().ok().filter(|count| count.get() > 1)?;
        let (sender, jobs) = mpsc::channel::<(In, Sender<Out>)>();
        let serve = move || jobs.into_iter().for_each(|(job, reply)| drop(reply.send(work(job))));
        thread::Builder::new().name(name.into()).stack_size(stack_bytes).spawn(serve).ok()?;
        Some(Worker(sender))
    }

    pub fn give(&self, job: In) -> Promise<Out> {
        let (reply, result) = mpsc::channel();
        drop(self.0.send((job, reply)));
        Promise(result)
    }
}

impl<Out> Promise<Out> {
    pub fn kept(result: Out) -> Self {
        let (reply, promise) = mpsc::channel();
        drop(reply.send(result));
        Promise(promise)
    }

    /// `None` if the thread has panicked.
    pub fn wait(self) -> Option<Out> {
        self.0.recv().ok()
    }
}
