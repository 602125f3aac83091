//! What a repairer's tokens cost.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Cost;

/// What Anthropic and OpenAI charge for writing to the cache, as a multiple of the price of input.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// Dollars for a million tokens. It counts where a repairer reports tokens and no dollars.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a price such as {input: 3, output: 15}")]
#[non_exhaustive]
pub struct Price {
    /// Tokens in.
    pub input: f64,
    /// Tokens out, with reasoning.
    pub output: f64,
    /// Tokens read from the provider's cache; as `input` if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<f64>,
    /// Tokens written to it; a quarter more than `input` if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
}

impl Price {
    /// So many dollars for a million tokens in, and for a million out.
    pub fn new(input: f64, output: f64) -> Self {
        Self { input, output, cache_read: None, cache_write: None }
    }

    /// The dollars for so many tokens of each kind. `input` leaves out those of the cache.
    pub fn of(&self, input: u64, output: u64, cache_read: u64, cache_write: u64) -> f64 {
        let tokens = [input, output, cache_read, cache_write];
        self.rates().into_iter().zip(tokens).map(|(rate, tokens)| rate * tokens as f64 / 1e6).sum()
    }

    /// `cost`, with dollars for its tokens if it has none.
    pub fn applied_to(&self, cost: Cost) -> Cost {
        if cost.unpriced_tokens() > 0 {
            Cost::new(cost.tokens, Some(self.of_total(cost.tokens)))
        } else {
            cost
        }
    }

    /// The dollars for tokens whose kinds are not known, at the higher of `input` and `output`.
    fn of_total(&self, tokens: u64) -> f64 {
        (self.input.max(self.output) * tokens as f64 / 1e6).min(f64::MAX)
    }

    pub(super) fn is_valid(&self) -> bool {
        self.rates().iter().all(|rate| rate.is_finite() && *rate >= 0.0)
    }

    fn rates(&self) -> [f64; 4] {
        let cache_write = self.cache_write.unwrap_or(self.input * CACHE_WRITE_FACTOR);
        [self.input, self.output, self.cache_read.unwrap_or(self.input), cache_write]
    }
}

/// Reads `INPUT/OUTPUT[/CACHE_READ[/CACHE_WRITE]]`, or one figure for input and output.
impl FromStr for Price {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let figure = |part: &str| part.trim().trim_start_matches('$').parse().ok();
        let figures: Option<Vec<f64>> = text.split('/').map(figure).collect();
        let price = match *figures.unwrap_or_default() {
            [both] => Some(Self::new(both, both)),
            [input, output, ref cache @ ..] if cache.len() <= 2 => Some(Self {
                input,
                output,
                cache_read: cache.first().copied(),
                cache_write: cache.get(1).copied(),
            }),
            _ => None,
        };
        price.filter(Self::is_valid).ok_or("expected dollars for a million tokens in and out, such as 3/15")
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${} in and ${} out", self.input, self.output)?;
        for (rate, kind) in [(self.cache_read, "read from"), (self.cache_write, "written to")] {
            rate.map_or(Ok(()), |rate| write!(f, ", ${rate} {kind} the cache"))?;
        }
        Ok(())
    }
}
