//! What Claude Code 2.1.358, Codex 0.177.3 and aider 0.86.2 printed against `endpoint.py`, trimmed.

pub const CLAUDE_DONE: &str = r#"{"stop_reason":"end_turn","total_cost_usd":0.0016,"usage":{"input_tokens":200,"output_tokens":40},"modelUsage":{"claude-opus-5-6":{"inputTokens":200,"outputTokens":40,"cacheReadInputTokens":0,"cacheCreationInputTokens":0,"costUSD":0.0016,"contextWindow":1000000}},"permission_denials":[],"terminal_reason":"completed","is_error":false,"num_turns":2,"subtype":"success","api_error_status":null,"result":"{\"root_cause\": \"add subtracts\", \"fix_summary\": \"calc.py adds\"}","type":"result"}"#;
pub const CLAUDE_DENIED: &str = r#"{"total_cost_usd":0,"modelUsage":{},"terminal_reason":"api_error","is_error":true,"num_turns":1,"subtype":"success","api_error_status":401,"api_error_type":"authentication_error","result":"Failed to authenticate. API Error: 401 invalid API key","type":"result"}"#;
pub const CLAUDE_LIMITED: &str = r#"{"total_cost_usd":0,"modelUsage":{},"terminal_reason":"api_error","is_error":true,"num_turns":1,"subtype":"success","api_error_status":429,"api_error_type":"usage_limit_reached","result":"API Error: Request rejected (429) · You have reached your usage limit","type":"result"}"#;
pub const CLAUDE_OVER_BUDGET: &str = r#"{"stop_reason":"tool_use","total_cost_usd":0.0008,"usage":{"input_tokens":0,"output_tokens":0},"modelUsage":{"claude-opus-5-6":{"inputTokens":100,"outputTokens":20,"cacheReadInputTokens":0,"cacheCreationInputTokens":0,"costUSD":0.0008}},"terminal_reason":"budget_exhausted","is_error":true,"num_turns":1,"subtype":"error_max_budget_usd","errors":["Reached maximum budget ($0.00001)"],"type":"result"}"#;

/// `OUTPUT` stands for what its command printed.
pub const CODEX_DONE: &str = r#"{"type":"thread.started","thread_id":"01a2acc9-b7f1-7c70-a882-78ba837e7b29"}
{"type":"turn.started"}
{"type":"item.completed","item":{"id":"item_0","type":"command_execution","aggregated_output":"OUTPUT","exit_code":0,"status":"completed"}}
{"type":"item.completed","item":{"id":"item_1","type":"agent_message","text":"{\"root_cause\": \"add subtracts\", \"fix_summary\": \"calc.py adds\"}"}}
{"type":"turn.completed","usage":{"input_tokens":200,"cached_input_tokens":0,"cache_write_input_tokens":0,"output_tokens":40,"reasoning_output_tokens":0}}"#;
pub const CODEX_LIMITED: &str = r#"{"type":"thread.started","thread_id":"01a2acc9-cf8f-7e43-aa94-fa416ff2f3c8"}
{"type":"turn.started"}
{"type":"error","message":"You’ve hit your usage limit. Try again later."}
{"type":"turn.failed","error":{"message":"You’ve hit your usage limit. Try again later."}}"#;

pub const AIDER_DONE: &str = r#"Aider v0.86.2
Main model: openai/gpt-4o with diff edit format

calc.py
{"root_cause": "add subtracts", "fix_summary": "calc.py adds"}

Tokens: 100 sent, 20 received. Cost: $0.00045 message, $0.00045 session.
Applied edit to calc.py"#;
pub const AIDER_DENIED: &str = "Aider v0.86.2
litellm.AuthenticationError: AuthenticationError: OpenAIException - invalid API key
The API provider is not able to authenticate you. Check your API key.";
pub const AIDER_LOG: &str = r#"{"event": "launched", "properties": {}}
{"event": "message_send_starting", "properties": {}}
{"event": "message_send", "properties": {"edit_format": "diff", "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120, "cost": 0.00045, "total_cost": 0.00045}}
{"event": "exit", "properties": {"reason": "Completed --message-file"}}"#;
