//! Nobody changed the project while the gates ran.

use super::{Answer, Conclusion};
use crate::proof::{Case, Need};
use crate::text::name_some;
use crate::{Outcome, Status, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    Ok(objection(case)?.map_or_else(Conclusion::nothing_found, |outcome| Answer::Voids(outcome).into()))
}

pub(super) fn objection(case: &Case<'_>) -> Result<Option<Outcome>, Need> {
    let moved = case.moved()?;
    Ok((!moved.is_empty()).then(|| {
        let message = format!(
            "{} changed while the gates ran, so their results are void; start a new run",
            name_some(moved)
        );
        Outcome::because(Status::Error, codes::PROJECT_MOVED, message)
    }))
}
