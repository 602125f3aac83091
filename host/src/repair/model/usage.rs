//! What one reply cost.

use mendgate_engine::{Cost, Price};
use serde_json::Value;

use super::provider::Protocol;

/// For a server that reports no usage, which would otherwise be bounded by nothing.
const BYTES_A_TOKEN: usize = 4;

#[derive(Debug, Default, PartialEq)]
struct Tokens {
    /// Without those of the cache.
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
}

/// `sent` and `received` are the sizes of the request and the reply, in bytes.
pub(super) fn cost(
    protocol: Protocol,
    usage: &Value,
    price: Option<Price>,
    sent: usize,
    received: usize,
) -> Cost {
    let mut tokens = Tokens::reported(protocol, usage);
    if tokens == Tokens::default() {
        [tokens.input, tokens.output] = [sent, received].map(|bytes| (bytes / BYTES_A_TOKEN) as u64);
    }
    let Tokens { input, output, cache_read, cache_write } = tokens;
    let (billed, priced) =
        (billed(usage), price.map(|price| price.of(input, output, cache_read, cache_write)));
    let all = [input, output, cache_read, cache_write].into_iter().fold(0, u64::saturating_add);
    Cost::new(all, billed.filter(|usd| *usd > 0.0).or(priced).or(billed))
}

/// What a router says that it charged. With the user's own key for the provider, that is only the router's fee.
fn billed(usage: &Value) -> Option<f64> {
    let upstream =
        usage["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| usage["is_byok"] == true);
    Some(usage["cost"].as_f64()? + upstream.unwrap_or(0.0))
}

impl Tokens {
    fn reported(protocol: Protocol, usage: &Value) -> Self {
        let figure = |places: &[&str]| places.iter().find_map(|at| usage.pointer(at)?.as_u64()).unwrap_or(0);
        let input = figure(&["/prompt_tokens", "/input_tokens"]);
        let output = figure(&["/completion_tokens", "/output_tokens"]);
        let cache_read = figure(&[
            "/cache_read_input_tokens",
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
            "/prompt_cache_hit_tokens",
            "/cached_tokens",
        ]);
        let cache_write = figure(&[
            "/cache_creation_input_tokens",
            "/prompt_tokens_details/cache_write_tokens",
            "/input_tokens_details/cache_write_tokens",
        ]);
        // Only Anthropic counts the cache's tokens apart from the input.
        if protocol == Protocol::Messages {
            return Self { input, output, cache_read, cache_write };
        }
        Self {
            input: input.saturating_sub(cache_read).saturating_sub(cache_write),
            // Gemini has its reasoning in the total alone.
            output: output.max(figure(&["/total_tokens"]).saturating_sub(input)),
            cache_read,
            cache_write,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Protocol::{Chat, Messages, Responses};
    use super::*;

    #[test]
    fn each_kind_of_token_is_counted_once() {
        let cache = json!({"cached_tokens": 60, "cache_write_tokens": 30});
        for (protocol, usage) in [
            (Chat, json!({"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": cache})),
            (
                Chat,
                json!({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 120, "prompt_tokens_details": cache}),
            ),
            (
                Chat,
                json!({"prompt_tokens": 100, "completion_tokens": 20, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}),
            ),
            (
                Responses,
                json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120, "input_tokens_details": cache}),
            ),
            (
                Messages,
                json!({"input_tokens": 10, "output_tokens": 20, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}),
            ),
        ] {
            let expected = Tokens { input: 10, output: 20, cache_read: 60, cache_write: 30 };
            assert_eq!(Tokens::reported(protocol, &usage), expected, "{usage}");
        }
    }

    #[test]
    fn the_servers_dollars_come_before_a_price() {
        let usd = |usage: Value| cost(Chat, &usage, Some(Price::new(1e6, 2e6)), 40, 4).usd;
        let upstream = json!({"upstream_inference_cost": 2.0});
        assert_eq!(usd(json!({"cost": 0.5, "cost_details": upstream})), Some(0.5));
        assert_eq!(usd(json!({"cost": 0.5, "cost_details": upstream, "is_byok": true})), Some(2.5));
        assert_eq!(usd(json!({"cost": -1, "prompt_tokens": 3})), Some(3.0));
        assert_eq!(usd(Value::Null), Some(12.0));
    }
}
