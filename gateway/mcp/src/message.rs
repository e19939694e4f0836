//! Decodes a line of input into a JSON-RPC message, or into an error that says what is wrong with
//! it.

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, ProtocolVersion};
use serde_json::{Map, Value, json};

use crate::batch::request_id;

pub(crate) const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The replies to a batch are held in memory until the last one is ready.
const MAX_BATCH_MESSAGES: usize = 256;

/// The only revision of MCP that has batches.
const BATCH_REVISION: ProtocolVersion = ProtocolVersion::V_2025_03_26;

const EXAMPLE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;

/// The result of decoding one line.
#[derive(Debug)]
pub(crate) enum Decoded {
    /// The line is a valid message for the server.
    Message(Box<ClientJsonRpcMessage>),
    /// The line is an array of messages, whose replies must be sent as one array.
    Batch(Batch),
    /// The line is invalid, and must be answered with this error.
    Rejected(Value),
    /// The line gets no answer, because it is blank or JSON-RPC allows none.
    Ignored,
}

/// The decoded members of a JSON-RPC batch.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) messages: Vec<ClientJsonRpcMessage>,
    /// The errors for the members that are invalid.
    pub(crate) rejections: Vec<Value>,
}

/// Decodes the lines of one session, and checks that the `initialize` handshake comes first.
#[derive(Default)]
pub(crate) struct MessageDecoder {
    has_initialized: bool,
    accepts_batches: bool,
    /// Whether the server can send requests, which takes a handshake on this connection.
    awaits_responses: bool,
}

impl MessageDecoder {
    /// Creates a decoder that requires no handshake, for a transport whose requests are
    /// independent. As MCP prescribes, a request that names no `revision` is taken for 2025-03-26.
    pub(crate) fn without_handshake(revision: Option<&[u8]>) -> Self {
        let accepts_batches =
            revision.is_none_or(|revision| revision == BATCH_REVISION.as_str().as_bytes());
        Self { has_initialized: true, accepts_batches, awaits_responses: false }
    }

    pub(crate) fn decode(&mut self, line: &[u8]) -> Decoded {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Decoded::Ignored;
        }
        match serde_json::from_slice(line) {
            Ok(Value::Object(message)) => self.decode_object(message),
            Ok(Value::Array(members)) => self.decode_batch(members),
            Ok(_) => invalid(&Value::Null, "the message is not a JSON object"),
            Err(error) => {
                let text = format!(
                    "malformed JSON: {error}; send one message at a time, such as {EXAMPLE}"
                );
                reject(&Value::Null, ErrorCode::PARSE_ERROR, &text)
            }
        }
    }

    fn decode_batch(&mut self, members: Vec<Value>) -> Decoded {
        if !self.accepts_batches {
            return invalid(&Value::Null, &format!("batches need MCP revision {BATCH_REVISION}"));
        }
        if !(1..=MAX_BATCH_MESSAGES).contains(&members.len()) {
            let cause = format!("batches must have 1 to {MAX_BATCH_MESSAGES} messages");
            return invalid(&Value::Null, &cause);
        }
        let mut batch = Batch::default();
        for member in members {
            let is_taken = |id: &Value| {
                batch.messages.iter().filter_map(request_id).any(|taken| json!(taken) == *id)
            };
            let decoded = match member {
                _ if member["method"] == "initialize" => {
                    invalid(&member["id"], "`initialize` cannot be part of a batch")
                }
                _ if member.get("method").is_some() && is_taken(&member["id"]) => {
                    invalid(&member["id"], "two requests of the batch have this `id`")
                }
                Value::Object(message) => self.decode_object(message),
                _ => invalid(&Value::Null, "a member of the batch is not a JSON object"),
            };
            match decoded {
                Decoded::Message(message) => batch.messages.push(*message),
                Decoded::Rejected(error) => batch.rejections.push(error),
                Decoded::Batch(_) | Decoded::Ignored => {}
            }
        }
        Decoded::Batch(batch)
    }

    fn decode_object(&mut self, mut message: Map<String, Value>) -> Decoded {
        if !message.contains_key("method")
            && (message.contains_key("result") || message.contains_key("error"))
        {
            return match serde_json::from_value(Value::Object(message)) {
                Ok(response) if self.awaits_responses => Decoded::Message(Box::new(response)),
                _ => Decoded::Ignored,
            };
        }
        let id = match message.get("id") {
            None => Value::Null,
            Some(id) if id.is_string() || id.is_i64() => id.clone(),
            Some(_) => return invalid(&Value::Null, "`id` must be a string or an integer"),
        };
        if message.get("jsonrpc").and_then(Value::as_str) != Some("2.0") {
            return invalid(&id, "`jsonrpc` must be \"2.0\"");
        }
        let Some(method) = message.get("method").and_then(Value::as_str).map(str::to_owned) else {
            return invalid(&id, "`method` must be a string");
        };
        normalize_params(&mut message);
        // From protocol revision 2026-07-28, each request carries in `_meta` the information that
        // `initialize` used to send.
        let is_stateless =
            message.get("params").is_some_and(|params| params.get("_meta").is_some());

        let request = match serde_json::from_value(Value::Object(message)) {
            Ok(ClientJsonRpcMessage::Request(request)) => request,
            Ok(notification) if id.is_null() => return Decoded::Message(Box::new(notification)),
            Err(_) if id.is_null() => return Decoded::Ignored,
            _ => return invalid_params(&id, &method),
        };
        match &request.request {
            // The stateless revision has no `initialize` method, and rmcp replies with that error.
            ClientRequest::CustomRequest(_) if is_stateless && method == "initialize" => {}
            // rmcp parses a known method with invalid parameters as an unknown method.
            ClientRequest::CustomRequest(_) if example_params(&method).is_some() => {
                return invalid_params(&id, &method);
            }
            ClientRequest::InitializeRequest(handshake) => {
                self.has_initialized = true;
                self.awaits_responses = true;
                self.accepts_batches = handshake.params.protocol_version == BATCH_REVISION;
            }
            ClientRequest::PingRequest(_) => {}
            _ if self.has_initialized || is_stateless => {}
            _ => {
                let text = format!("`{method}` came before the handshake; send `initialize` first");
                return reject(&id, ErrorCode::INVALID_REQUEST, &text);
            }
        }
        Decoded::Message(Box::new(ClientJsonRpcMessage::Request(request)))
    }
}

/// Returns the error for a message that exceeds [`MAX_MESSAGE_BYTES`].
pub(crate) fn too_long() -> Decoded {
    let text =
        format!("the message is longer than {} MB; send less in one call", MAX_MESSAGE_BYTES >> 20);
    reject(&Value::Null, ErrorCode::INVALID_REQUEST, &text)
}

/// Normalises the `params` of a message. Some hosts send null for an absent value, or send the
/// arguments as a string of JSON.
fn normalize_params(message: &mut Map<String, Value>) {
    match message.get_mut("params") {
        Some(Value::Null) => drop(message.remove("params")),
        Some(Value::Object(params)) => {
            params.retain(|_, value| !value.is_null());
            if let Some(arguments) = params.get_mut("arguments")
                && let Some(Ok(parsed)) = arguments.as_str().map(serde_json::from_str)
            {
                *arguments = parsed;
            }
        }
        _ => {}
    }
}

/// Returns an example of valid `params` for a known method.
fn example_params(method: &str) -> Option<&'static str> {
    match method {
        "initialize" => Some(concat!(
            r#"{"protocolVersion":"2025-06-18","capabilities":{},"#,
            r#""clientInfo":{"name":"host","version":"1"}}"#
        )),
        "tools/call" => Some(r#"{"name":"xerj_search","arguments":{"index":"*"}}"#),
        "tools/list" | "ping" => Some("{}"),
        _ => None,
    }
}

fn invalid_params(id: &Value, method: &str) -> Decoded {
    let example = example_params(method).unwrap_or("{}");
    let text =
        format!("the `params` of `{method}` are malformed; send an object such as {example}");
    reject(id, ErrorCode::INVALID_PARAMS, &text)
}

fn invalid(id: &Value, cause: &str) -> Decoded {
    let text = format!("invalid JSON-RPC: {cause}; send one message at a time, such as {EXAMPLE}");
    reject(id, ErrorCode::INVALID_REQUEST, &text)
}

fn reject(id: &Value, code: ErrorCode, message: &str) -> Decoded {
    Decoded::Rejected(
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(line: &str) -> Decoded {
        MessageDecoder::without_handshake(None).decode(line.as_bytes())
    }

    #[test]
    fn the_error_for_a_malformed_line_names_its_cause() {
        for (line, id, code, cause) in [
            ("{not json", json!(null), -32700, "malformed JSON"),
            ("[]", json!(null), -32600, "batches"),
            ("7", json!(null), -32600, "not a JSON object"),
            (r#"{"id":1,"method":"ping"}"#, json!(1), -32600, "`jsonrpc`"),
            (r#"{"jsonrpc":"2.0","id":"a"}"#, json!("a"), -32600, "`method`"),
            (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, json!(null), -32600, "`id`"),
            (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call"}"#, json!(1), -32602, "`params`"),
            (
                r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":7}"#,
                json!(1),
                -32602,
                "clientInfo",
            ),
        ] {
            let Decoded::Rejected(reply) = decode(line) else { panic!("{line} was accepted") };
            assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{line}");
            assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
        }
    }

    #[test]
    fn common_deviations_from_the_protocol_are_accepted() {
        for line in [
            "\u{feff}{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\",\"params\":null}\r",
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call",
                "params":{"name":"a","arguments":null}}"#,
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call",
                "params":{"name":"a","arguments":"{}"}}"#,
            r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
        ] {
            assert!(matches!(decode(line), Decoded::Message(_)), "{line}");
        }
    }

    #[test]
    fn blank_lines_and_responses_get_no_answer() {
        assert!(matches!(decode(" \r"), Decoded::Ignored));
        assert!(matches!(decode(r#"{"jsonrpc":"2.0","id":1,"result":{}}"#), Decoded::Ignored));
    }

    #[test]
    fn the_handshake_comes_first() {
        let Decoded::Rejected(reply) = MessageDecoder::default().decode(EXAMPLE.as_bytes()) else {
            panic!()
        };
        assert!(reply.to_string().contains("send `initialize` first"));
    }
}
