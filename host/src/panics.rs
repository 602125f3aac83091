//! Turning the panic of a part that an embedder brought into a fault of its run.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mendgate_engine::{Fault, codes};

pub(crate) fn panic_fault(who: &str, panic: &(dyn Any + Send)) -> Fault {
    let said = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
    let said = said.map(|said| format!(" ({said})")).unwrap_or_default();
    Fault::new(codes::PANIC, format!("{who} panicked{said}; the run can be resumed"))
}

pub(crate) fn catching<T>(who: &str, work: impl FnOnce() -> T) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| panic_fault(who, &*panic))
}
