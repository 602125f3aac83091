//! No handoff policy objects to the diff that is on offer.

use super::Conclusion;
use crate::proof::{Case, Need};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    Ok(Conclusion::asks(case.triggers_of(case.offered()?)?.to_vec()))
}
