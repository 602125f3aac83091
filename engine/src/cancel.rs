//! Asking a run to stop.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::Notify;

use crate::Fault;

/// Asks a run to stop before its next step. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    flag: Arc<AtomicBool>,
    was_set: Notify,
    parent: Option<Cancel>,
    children: Mutex<Vec<Weak<Shared>>>,
}

impl Cancel {
    /// Sets the flag.
    pub fn cancel(&self) {
        self.0.flag.store(true, Ordering::SeqCst);
        self.0.was_set.notify_waiters();
        let children = std::mem::take(&mut *self.0.children.lock().unwrap_or_else(PoisonError::into_inner));
        children.iter().filter_map(Weak::upgrade).for_each(|child| Self(child).cancel());
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        // A signal handler sets the parent's flag and nothing else, so the parent is asked too.
        if !self.0.flag.load(Ordering::SeqCst) && self.0.parent.as_ref().is_some_and(Self::is_cancelled) {
            self.cancel();
        }
        self.0.flag.load(Ordering::SeqCst)
    }

    /// Ends once [`cancel`](Self::cancel) is called. It works on any executor.
    pub async fn cancelled(&self) {
        // It hears every notice from the moment that it is made, so none is lost before the flag is read.
        let was_set = pin!(self.0.was_set.notified());
        if !self.is_cancelled() {
            was_set.await;
        }
    }

    /// A new flag that is set with this one. Setting the new one leaves this one as it is.
    #[must_use]
    pub fn child(&self) -> Self {
        let child = Self(Arc::new(Shared { parent: Some(self.clone()), ..Shared::default() }));
        let mut children = self.0.children.lock().unwrap_or_else(PoisonError::into_inner);
        children.retain(|earlier| earlier.strong_count() > 0);
        children.push(Arc::downgrade(&child.0));
        drop(children);
        if self.is_cancelled() {
            child.cancel();
        }
        child
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        if self.is_cancelled() { Err(Fault::cancelled()) } else { Ok(()) }
    }
}

/// The flag itself, for a signal handler or a sandbox. Setting it stops a run, but wakes nothing that awaits
/// [`Cancel::cancelled`] on this flag.
impl From<Cancel> for Arc<AtomicBool> {
    fn from(cancel: Cancel) -> Self {
        cancel.0.flag.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Waker};

    use super::*;

    #[test]
    fn cancelling_reaches_children_and_never_a_parent() {
        let parent = Cancel::default();
        let (first, second) = (parent.child(), parent.child());
        first.cancel();
        assert!(!parent.is_cancelled() && !second.is_cancelled());

        let grandchild = second.child();
        let (mut waiting, mut context) = (pin!(grandchild.cancelled()), Context::from_waker(Waker::noop()));
        assert!(waiting.as_mut().poll(&mut context).is_pending());
        parent.cancel();
        assert!(waiting.poll(&mut context).is_ready());
        assert!(Arc::<AtomicBool>::from(parent.child()).load(Ordering::SeqCst));
    }

    #[test]
    fn a_flag_that_a_signal_handler_sets_reaches_children() {
        let parent = Cancel::default();
        let child = parent.child();
        Arc::<AtomicBool>::from(parent).store(true, Ordering::SeqCst);
        assert!(child.is_cancelled());
    }
}
